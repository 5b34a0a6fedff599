"""The rehearsal: its cost and progress, and what visitors get once an answer is approved or declined."""

import re
import tomllib

import pytest

from cloneapp.answering.events import Turn
from cloneapp.owner import rehearsal
from cloneapp.store import questions, rehearsals
from tests.fakes import Reply, numbered_lines
from tests.support import HTMX, KAFKA, PERSONA, api_events, ask, field, run
from tests.teaching import Owner, suggestions, text_of

PAGE, FILE, ABOUT, POST = "/owner/rehearsal", "content/rehearsal/en.toml", "content/persona/en.md", "posts/en/kafka.md"
WHY, WHERE, FAILED = "Why did you pick Kafka?", "Where are you based?", "Tell me about a project that failed."
REPLAY = "I picked Kafka because it can replay events"


def write_reply(request):
    asked = request["messages"][-1]["content"]
    replies = {WHY: f"{REPLAY} [1].", WHERE: "My location is Leeds, UK [0]."}
    return replies.get(asked, "[[DEFLECT]] I can't find that in what I have written.")


@pytest.fixture
def few_questions(monkeypatch):
    usual = {"recruiters": [WHERE], "stories": [FAILED], "readers": [WHY]}
    monkeypatch.setattr(rehearsal, "_read_usual_questions", lambda: {"en": usual})


@pytest.fixture
def owner(site, claude, make_client, few_questions):
    claude.script = [Reply([write_reply])]
    return Owner(make_client())


@pytest.fixture
def approving(owner):
    """An owner who has approved both answers."""
    owner.rehearse()
    for question in (WHY, WHERE):
        owner.do(owner.card(question), "Approve")
    return owner


def writer_of(owner, question, **options):
    return ask(owner.client.clone, question, **options).writer


@pytest.mark.parametrize("locale", ["en", "fr", "ja"])
def test_about_forty_questions_are_asked_with_no_key(sample, make_client, locale):
    owner = Owner(make_client(default_locale=locale))
    assert "This is free" in text_of(owner.open(PAGE))
    owner.rehearse()
    page = owner.open(PAGE)
    assert 40 <= len(page.find_class("rehearsed")) <= 45
    assert len(page.xpath("//button[.='Approve']")) >= 15


def test_the_cost_comes_first_counts_against_the_month_and_no_visitor_is_counted(site, database, claude, make_client):
    claude.counts_tokens = True
    owner = Owner(make_client())
    clone = owner.client.clone
    estimate = float(re.search(r"about \$([\d.]+\d)", text_of(owner.open(PAGE)))[1])
    assert claude.requests == []
    owner.rehearse()
    assert clone.budget.spent_this_month() / 1e6 == pytest.approx(sum(claude.charged), abs=0.001)
    assert sum(claude.charged) <= estimate
    assert clone.budget.spent_today() == 0
    assert questions.search(clone.store, "", "", limit=10, offset=0) == []


def test_a_reload_a_second_tab_and_a_restart_ask_nothing_twice(owner, claude, make_client):
    page = owner.open(PAGE)
    owner.do(page, "Rehearse")
    owner.step()
    owner.do(page, "Rehearse")
    restarted = Owner(make_client())
    assert "1 of 3 done" in text_of(restarted.open(PAGE))
    assert rehearsals.claim_next(owner.client.clone.store, "en", 60)  # as another tab does
    restarted.step()
    assert "load delay" in restarted.step()
    assert len(claude.answers) == 2


def test_what_was_rehearsed_with_no_key_is_due_again_once_there_is_one(owner, make_client):
    Owner(make_client(anthropic_api_key="")).rehearse()
    assert "3 questions to ask" in text_of(owner.open(PAGE))
    assert "Every question has been asked" in owner.rehearse()


def test_it_stops_and_says_why_when_the_month_is_spent(site, claude, make_client, few_questions):
    owner = Owner(make_client(monthly_budget_usd=0.01))
    assert "the monthly budget cannot cover" in owner.rehearse()
    assert claude.requests == []
    assert "3 questions to ask" in text_of(owner.open(PAGE))


def test_a_card_shows_the_evidence_and_what_was_left_out(owner, claude):
    claude.says(f"{REPLAY} [1]. I worked at Google [0].")
    claude.lies = {"Google"}
    owner.rehearse()
    card = owner.card(WHY)
    assert "Why we picked Kafka › Replay" in text_of(card.find_class("evidence")[0])
    assert "We moved 12,000 events" in text_of(card.find_class("evidence")[0])
    assert "Google" in text_of(card.find_class("flag")[0])
    owner.do(card, "Approve")
    assert "Google" not in ask(owner.client.clone, WHY).text


@pytest.mark.parametrize("settings", [{}, {"anthropic_api_key": ""}, {"monthly_budget_usd": 0}])
def test_an_approved_answer_is_served_for_free_with_its_citations(approving, claude, make_client, settings):
    claude.requests.clear()
    client = make_client(**settings)
    for _ in range(12):  # more than the limit on paid questions
        page = client.post("/en/ask", data={"question": "why did you pick kafka"}, headers=HTMX).text
    assert REPLAY in page
    assert 'href="/en/posts/kafka#replay"' in page
    assert "We moved 12,000 events" in page
    assert api_events(client, WHY)[-1]["writer"] == "approved"
    assert claude.requests == []


def test_later_in_a_conversation_it_is_served_only_when_tapped(approving, claude):
    history = field(approving.client.post("/en/ask", data={"question": WHERE}).text, "history")
    claude.requests.clear()
    assert REPLAY in approving.client.post("/en/ask", data={"preset": WHY, "history": history}).text
    assert claude.requests == []
    assert writer_of(approving, WHY, history=(Turn(WHERE, "Leeds."),)) == "claude"


def test_approved_questions_become_the_suggestions(approving):
    assert suggestions(approving.client.get("/en/about").text)[:2] == [WHY, WHERE]


def test_a_deflection_cannot_be_approved_and_goes_to_the_interview(owner):
    owner.rehearse()
    assert owner.card(FAILED).xpath(".//button[.='Approve']") == []
    clone = owner.client.clone
    (card,) = (card for card in rehearsal.list_cards(clone, "en", clone.library.index()) if card.question == FAILED)
    assert owner.client.post(f"{PAGE}/approve", data=owner.csrf | {"covers": card.ticket}).status_code == 400
    assert "It had no answer in the rehearsal" in text_of(owner.card(FAILED, "/owner/interview"))


def test_an_answer_that_was_cut_short_cannot_be_approved(owner, claude):
    claude.says(f"{REPLAY} [1]. And", then="max_tokens")
    owner.rehearse()
    assert "It was cut short" in text_of(owner.card(WHY))
    assert owner.card(WHY).xpath(".//button[.='Approve']") == []


@pytest.mark.parametrize(
    ("path", "text", "sent_back"),
    [
        (ABOUT, f"{PERSONA}- I like tea.\n", [WHY, WHERE]),
        ("content/persona/fr.md", "Je suis Ada, et je vis à Lyon.", [WHY, WHERE]),
        (POST, f"{KAFKA}\n## Later\n\nWe dropped it.", [WHY]),
        ("content/answers/en.md", "## Do you still like Kafka?\n\nNo.", [WHY]),
        ("content/answers/en.md", "## Which city do you live in? {# only when asked #}\n\nYork.", [WHERE]),
        ("content/answers/en.md", "## Do you swim?\n\nDaily.", []),
        ("posts/en/owls.md", "# Owls\n\nI like owls a great deal, and I watch them at night.", []),
    ],
)
def test_a_change_sends_back_the_answers_that_it_touches(site, approving, path, text, sent_back):
    site.write(path, text)
    approving.client.clone.library.refresh()
    assert [question for question in (WHY, WHERE) if writer_of(approving, question) != "approved"] == sent_back
    assert [question for question in (WHY, WHERE) if approving.state(question) == "Check again"] == sent_back
    assert (WHY in suggestions(approving.client.get("/en/about").text)) == (WHY not in sent_back)


def test_several_are_approved_again_at_once_and_for_free(site, approving, claude):
    site.write(ABOUT, f"{PERSONA}- I like tea.\n")
    claude.requests.clear()
    approving.do(approving.open(PAGE), "Approve the ticked")
    assert [writer_of(approving, question) for question in (WHY, WHERE)] == ["approved", "approved"]
    assert claude.requests == []


def test_an_answer_that_rests_on_the_list_of_posts_can_be_approved_again(site, owner, claude):
    def name_the_listed_line(material):
        lines = numbered_lines(claude.checks[-1])
        listed = next(number for number, text in lines.items() if text.startswith("2021-03-04 |"))
        return {"verdicts": [{"verdict": "supported", "lines": [listed]} for _ in material["sentences"]]}

    claude.structured["verdicts"] = name_the_listed_line
    claude.says("I wrote about it in 2021.")
    owner.rehearse()
    site.write(ABOUT, f"{PERSONA}- I like tea.\n")
    assert owner.state(WHERE) == "Check again"


def test_an_answer_whose_line_is_gone_is_not_shown_and_must_be_asked_again(site, approving):
    site.write(ABOUT, PERSONA.replace("Leeds", "York"))
    page = text_of(approving.open(PAGE))
    assert "Leeds" not in page
    assert "You had approved 1 of them" in page
    approving.client.clone.erase_stale_answers()
    assert "Leeds" not in str(rehearsals.read_progress(approving.client.clone.store, "en"))
    assert approving.state(WHY) == "Check again"


def test_nothing_is_approved_against_writing_that_the_owner_has_not_seen(site, owner):
    owner.rehearse()
    card = owner.card(WHY)
    site.write(ABOUT, f"{PERSONA}- I regret Kafka.\n")
    assert "your writing has changed" in owner.press(card, "Approve").text
    assert not (site.path / FILE).exists()


def test_without_the_check_any_change_sends_an_answer_back_unseen(site, claude, make_client, few_questions):
    owner = Owner(make_client(strict_review=False))
    owner.rehearse()
    owner.do(owner.card(WHY), "Approve")
    site.write("content/answers/en.md", "## Do you swim?\n\nDaily.")
    assert owner.state(WHY) is None
    assert writer_of(owner, WHY) == "claude"


def test_an_edit_becomes_a_written_answer_which_is_not_suggested_while_it_is_only_when_asked(site, approving):
    owner, page = approving, approving.follow(approving.card(WHY), "Edit")
    assert page.xpath("//textarea[@name='answer']")[0].value.strip() == f"{REPLAY}."
    owner.do(page, "Save", answer="The team knew it.")
    assert owner.state(WHY) == "Your own answer"
    owner.do(owner.card(WHY), "Approve")
    done = ask(owner.client.clone, WHY)
    assert (done.writer, done.text) == ("approved", "The team knew it. [1]")
    assert WHY not in suggestions(owner.client.get("/en/about").text)
    assert WHY not in ask(owner.client.clone, "Hello").suggestions

    owner.do(owner.card(WHY, "/owner/answers"), "Put it on my page")
    assert WHY in suggestions(owner.client.get("/en/about").text)
    owner.do(owner.card(WHY, "/owner/answers"), "Withdraw")
    assert "The team knew" not in ask(owner.client.clone, WHY).text + text_of(owner.open(PAGE))


def test_a_declined_question_gets_a_fixed_reply_and_stays_out_of_the_inbox(approving, claude):
    owner = approving
    owner.do(owner.card(WHERE), "Take it back")
    owner.do(owner.card(WHERE), "I would rather not say")
    claude.requests.clear()
    assert "I would rather not go into that" in owner.client.post("/en/ask", data={"question": WHERE.upper()}).text
    assert claude.requests == []
    assert "The inbox is empty" in text_of(owner.open("/owner/inbox"))
    assert WHERE not in ask(owner.client.clone, "Hello").suggestions
    owner.write(WHERE, "In the north of England.")
    assert owner.state(WHERE) == "Your own answer"


def test_the_file_can_be_edited_by_hand_and_keeps_its_comments(site, approving):
    file = site.path / FILE
    file.write_text("# Mine.\n" + file.read_text().replace("My location is", "I live in"))
    assert ask(approving.client.clone, WHERE).text == "I live in Leeds, UK [1]."
    approving.do(approving.open(PAGE), "Add them", questions='Do you """swim"""?\r\n\r\nDo you run?\ndo you run')
    assert file.read_text().startswith("# Mine.\n")
    assert tomllib.loads(file.read_text())["questions"] == ['Do you """swim"""?', "Do you run?"]
    assert "2 questions to ask" in text_of(approving.open(PAGE))


def test_questions_are_added_to_a_file_that_has_only_approvals(site, approving):
    file = site.path / FILE
    file.write_text(file.read_text()[file.read_text().index("[[approved]]") :])
    approving.do(approving.open(PAGE), "Add them", questions="Do you run?")
    assert tomllib.loads(file.read_text())["questions"] == ["Do you run?"]
    assert writer_of(approving, WHY) == "approved"


def test_a_damaged_file_is_named_and_never_overwritten(site, owner):
    file = site.write(FILE, 'decline = ["Do you run?"]')
    assert f"{FILE}:1: decline" in run("check").output
    assert f"Nothing in {FILE} is in use" in text_of(owner.open(PAGE))
    assert owner.press(owner.open(PAGE), "Add them", questions="Do you swim?").status_code == 400
    assert file.read_text() == 'decline = ["Do you run?"]'


def test_a_card_says_what_declining_leaves_in_place(owner):
    owner.rehearse()
    card = owner.card(WHERE)
    assert "this stays on your page, and other wordings are still answered from it" in text_of(card)
    assert "Leeds" in text_of(owner.follow(card, "remove it"))
    assert "Leeds" in text_of(owner.follow(card, "tell it only when asked"))
    assert "Why we picked Kafka" in text_of(owner.follow(owner.card(WHY), "leave the source out"))
    assert "If you decline" not in text_of(owner.card(FAILED))
