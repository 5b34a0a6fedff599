"""The owner lists, writes, edits, corrects and withdraws answers, and nothing else in their files changes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cloneapp.corpus.answers import read_answers
from cloneapp.owner.answer_files import Draft, Unwritable, put_answer, read_draft, remove_answer
from tests.support import HTMX, ask, field
from tests.teaching import Owner, text_of

ANSWERS, LIST = "content/answers/en.md", "/owner/answers"
FILE = """---
title: Ask me
---

## Do you drive?

I cycle.

<!--
## Do you fly?

Not yet.
-->

## Your fee?

£650.

{# also asked: How pricey are you? #}

## Do you swim?

Daily.
"""


@pytest.fixture
def owner(client):
    return Owner(client)


def edit(owner, question):
    return owner.follow(owner.card(question, LIST), "Edit")


def test_an_edit_replaces_the_answer_in_place_and_keeps_its_wordings(site, owner):
    file = site.write(ANSWERS, FILE)
    owner.do(edit(owner, "Your fee?"), "Save", question="What is your fee?", answer="£700.")
    wording = "{# also asked: How pricey are you? #}"
    assert file.read_text() == FILE.replace("Your fee?\n\n£650", "What is your fee?\n\n£700").replace(
        wording, f"{wording} {{# for: What is your fee? #}}"
    )
    assert "£700." in ask(owner.client.clone, "How pricey are you?").text


def test_withdrawing_keeps_the_owners_comments_and_can_be_undone(site, owner):
    file = site.write(ANSWERS, FILE)
    owner.do(owner.card("Do you drive?", LIST), "Withdraw")
    assert file.read_text() == FILE.replace("## Do you drive?\n\nI cycle.\n\n", "")
    owner.undo()
    assert file.read_text() == FILE


def test_withdrawing_takes_the_wordings_and_the_corrected_answer_too(site, owner):
    file = site.write(ANSWERS, f"{FILE}\n## your fee\n\n£700.\n")
    owner.do(owner.card("your fee", LIST), "Withdraw")
    assert [text for text in ("£650", "£700", "pricey") if text in file.read_text()] == []


def test_a_comment_inside_an_answer_stays_private_after_an_edit(site, owner):
    site.write(ANSWERS, "## Your fee?\n\n£650 <!-- zebra: take 500 --> a day.\n")
    page = edit(owner, "Your fee?")
    owner.do(page, "Save", answer=page.xpath("//textarea[@name='answer']")[0].value.replace("650", "700"))
    assert "zebra" in (site.path / ANSWERS).read_text()
    assert "zebra" not in owner.client.get("/en/answers").text
    assert "£700" in owner.client.get("/en/answers").text


@pytest.mark.parametrize("now", [FILE.replace("£650.", "£680."), "## Do you swim?\n\nDaily.\n"], ids=["edited", "gone"])
def test_an_answer_that_changed_meanwhile_is_a_conflict_until_the_owner_replaces_it(site, owner, now):
    site.write(ANSWERS, FILE)
    page = edit(owner, "Your fee?")
    file = site.write(ANSWERS, now)
    refusal = owner.press(page, "Save", answer="£700.")
    assert refusal.status_code == 409
    assert file.read_text() == now
    owner.do(page, "Save", answer="£700.", replace=field(refusal.text, "replace"))
    assert "£700." in file.read_text()


def test_another_answer_that_changed_meanwhile_is_kept_and_a_second_send_is_no_conflict(site, owner):
    site.write(ANSWERS, FILE)
    page = edit(owner, "Your fee?")
    file = site.write(ANSWERS, FILE.replace("Daily.", "Weekly."))
    owner.do(page, "Save", answer="£700.")
    owner.do(page, "Save", answer="£700.")
    assert [answer.text for answer in read_answers(file.read_text()).answers][-2:] == ["£700.", "Weekly."]


def test_another_language_moves_the_answer_to_its_file(site, owner):
    file = site.write(ANSWERS, FILE)
    owner.do(edit(owner, "Do you swim?"), "Save", language="fr")
    assert "swim" not in file.read_text()
    assert (site.path / "content/answers/fr.md").read_text() == "## Do you swim?\n\nDaily.\n\n"


def test_the_form_shows_what_an_answer_might_contradict(site, owner):
    site.write(ANSWERS, "## Would you come to an office?\n\nNever again.\n\n## Do you swim?\n\nDaily.")
    typed = {"question": "Is remote work a must?", "answer": "No, I like the office."}
    nearest = owner.client.post("/owner/inbox/preview", data=owner.csrf | typed, headers=HTMX).text
    assert "fully remote only" in nearest
    assert "Never again." in nearest
    assert "Daily." not in nearest
    same = owner.client.post("/owner/inbox/preview", data=owner.csrf | {"question": "do you swim"}, headers=HTMX).text
    assert "This replaces your answer" in same


def test_a_reply_is_corrected_from_its_conversation(site, claude, make_client):
    owner, asked = Owner(make_client()), "Why did you pick Kafka?"
    owner.client.post("/en/ask", data={"question": asked})
    conversation = owner.follow(owner.open("/owner/conversations"), asked)
    page = owner.follow(conversation, "Correct this")
    assert "I picked Kafka for its replay" in text_of(page)
    owner.do(page, "Save", question="What made you choose Kafka?", answer="The team already knew it.")

    owner.client.post("/en/ask", data={"question": asked})
    assert "The team already knew it." in str(claude.answers[-1]["system"])
    owner.do(owner.follow(conversation, "Correct this"), "Save", answer="It was there.")
    assert [answer.text for answer in read_answers((site.path / ANSWERS).read_text()).answers] == ["It was there."]


@pytest.mark.parametrize(
    "typed", [{"question": ""}, {"answer": " "}, {"question": "Why " * 100}, {"answer": "a" * 4001}]
)
def test_a_bad_answer_is_refused(site, owner, typed):
    form = owner.csrf | {"question": "Do you drive?", "answer": "I cycle."} | typed
    response = owner.client.post(LIST, data=form)
    assert response.status_code == 400
    assert not (site.path / ANSWERS).exists()


def test_no_form_names_a_path(site, owner):
    form = owner.csrf | {"question": "Do you drive?", "answer": "I cycle.", "language": "../../x", "locale": "../x"}
    response = owner.client.post(f"{LIST}?back=https://example.org", data=form)
    assert response.location == LIST
    assert [file.name for file in (site.path / "content/answers").iterdir()] == ["en.md"]


def test_every_route_needs_the_session_and_every_form_the_token(site, owner):
    stranger = owner.client.application.test_client()
    rules = [rule for rule in owner.client.application.url_map.iter_rules() if rule.rule.startswith("/owner/")]
    for rule in (rule for rule in rules if rule.rule.split("/")[2] in ("answers", "rehearsal", "interview", "inbox")):
        path = rule.build(dict.fromkeys(rule.arguments, "en"))[1]
        method = "POST" if "POST" in rule.methods else "GET"
        assert stranger.open(path, method=method, data=owner.csrf).status_code == 403
        assert method == "GET" or owner.client.post(path).status_code == 403


PIECES = ["<!--", "-->", "{#", "#}", "\n## ", "\n", "```", "`", "<b>", "{{", "::: hidden", "%%", "\n---", "a", " "]


@settings(max_examples=50)
@given(st.lists(st.sampled_from([*PIECES, "{# only when asked #}"]), max_size=8).map("".join), st.booleans())
def test_whatever_is_typed_changes_no_other_answer(text, is_unlisted):
    draft = Draft("Your fee?", f"It is {text}", is_unlisted)
    try:
        written = put_answer(FILE, draft)
    except Unwritable:
        return
    assert read_draft(written, draft.id).is_unlisted == is_unlisted
    assert remove_answer(written, draft.id) == remove_answer(FILE, draft.id)


def test_markup_comes_back_to_the_form_as_it_was_typed():
    draft = Draft("Do you use <b> or {{x}}?", "Yes: <b>, {{x}} and <!-- this -->.\n\n# Not a heading\n\n`<i>`")
    assert read_draft(put_answer("", draft), draft.id) == draft


@pytest.mark.parametrize(("question", "lines"), [("Do you need a visa?", 0), ("Where do you live?", 1)])
def test_the_form_shows_only_related_lines(local_model, owner, question, lines):
    shown = owner.client.post("/owner/inbox/preview", data=owner.csrf | {"question": question}, headers=HTMX).text
    assert shown.count("<li") == shown.count("Leeds") == shown.count("Related lines on your page") == lines
