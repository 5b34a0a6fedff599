"""The clone asks its owner, one question at a time, for what it cannot answer."""

import pytest

from cloneapp.store import rehearsals
from tests.fakes import Reply
from tests.support import PERSONA, ask
from tests.teaching import Owner, text_of

PAGE, ANSWERS, ABOUT = "/owner/interview", "content/answers/en.md", "content/persona/en.md"
JOB = "\n## Work\n\n- Zebra Ltd, 2019 to 2024: I rebuilt the billing.\n"
HARDEST = "What was hardest about the billing at Zebra Ltd?"


@pytest.fixture
def owner(client):
    return Owner(client)


def asked(page):
    return text_of(page.find_class("asking")[0])


def test_a_reply_is_saved_as_it_was_written_and_the_next_question_follows(site, owner):
    page = owner.open(PAGE)
    question, reply = asked(page), "honestly?  teh commute.\n\n- and *pay*"
    following = owner.open(owner.do(page, "Save and go on", answer=reply).headers["HX-Redirect"])
    assert (site.path / ANSWERS).read_text() == f"## {question} {{# only when asked #}}\n\n{reply}\n\n"
    assert "teh commute" in ask(owner.client.clone, question).text
    assert asked(following) != question
    assert "Claude" not in text_of(following)


def test_a_skipped_question_comes_back_and_a_declined_one_does_not(owner):
    first = owner.open(PAGE)
    second = owner.follow(first, "Skip for now")
    third = owner.open(owner.do(second, "I would rather not say").headers["HX-Redirect"])
    assert len({asked(first), asked(second), asked(third)}) == 3
    assert asked(owner.open(PAGE)) == asked(first)
    assert ask(owner.client.clone, asked(second)).route == "declined"
    assert "You skipped 13" in text_of(owner.open(PAGE, at=999))


def test_what_visitors_asked_comes_first_and_leaves_the_inbox(owner):
    owner.client.post("/en/ask", data={"question": "got a driving licence??"})
    page = owner.open(PAGE)
    assert asked(page) == "got a driving licence??"
    owner.do(page, "Save and go on", question="Can you drive?", answer="No, I cycle everywhere.")
    assert "I cycle" in ask(owner.client.clone, "got a driving licence??").text
    assert "The inbox is empty" in text_of(owner.open("/owner/inbox"))


def test_claude_asks_about_a_job_until_that_job_is_withdrawn(site, database, claude, make_client):
    def write(material):
        (line,) = (one["line"] for one in material["lines"] if "Zebra" in one["text"])
        return {"questions": [{"line": line, "question": HARDEST}, {"line": 999, "question": "And at Google?"}]}

    site.write(ABOUT, PERSONA + JOB)
    claude.structured["questions"] = write
    owner = Owner(make_client())
    page = owner.open(PAGE)
    assert "It costs at most $" in text_of(page)
    assert claude.requests == []
    address = owner.do(page, "Ask me about my work").headers["HX-Redirect"]
    assert asked(owner.open(address)) == HARDEST
    assert "1 to go" in text_of(owner.open(address))
    assert owner.client.clone.budget.spent_this_month() > 0

    site.write(ABOUT, f"{PERSONA}- I like tea.\n{JOB}")
    assert asked(owner.open(address)) == HARDEST
    site.write(ABOUT, PERSONA)
    assert "Zebra" not in text_of(owner.open(address))
    owner.client.clone.erase_stale_answers()
    assert rehearsals.list_interview_questions(owner.client.clone.store, "en") == []


def test_a_failed_call_is_explained(site, claude, make_client):
    claude.structured["questions"] = Reply(status=500)
    owner = Owner(make_client())
    assert "Claude wrote no questions" in owner.press(owner.open(PAGE), "Ask me about my work").text
