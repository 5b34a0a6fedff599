"""Only whole, checked answers to example questions are saved, and not for long."""

import time

import pytest

from cloneapp.store import questions
from tests.fakes import Reply
from tests.support import HTMX, ask, chat_body

QUESTION = "Did you pick Kafka to replay events?"


@pytest.fixture
def site(site):
    site.write("content/locales/en.toml", f'examples = ["{QUESTION}"]')
    return site


def writer(clone, text=QUESTION, **options):
    return ask(clone, text, visitor="v", **options).writer


def is_on_disk(site, text):
    return any(text.encode() in file.read_bytes() for file in site.path.glob("data/clone.db*"))


def test_an_example_is_answered_once_until_something_changes(site, claude, make_clone):
    assert [writer(make_clone()) for _ in range(2)] == ["claude", "saved"]
    assert "can replay events" in ask(make_clone(), QUESTION, visitor="v").sources[0].text
    assert [writer(make_clone(), "Why Kafka?") for _ in range(2)] == ["claude"] * 2
    assert writer(make_clone(max_tokens=900)) == "claude"
    site.post("en/new.md", "New.")
    assert [writer(make_clone(max_tokens=900)) for _ in range(2)] == ["claude", "saved"]


@pytest.mark.parametrize(
    "reply",
    [Reply(["Kafka replays. And"], "max_tokens"), Reply(["Kafka replays. And"], "cut"), Reply(["Kafka replays. Google pays."]),
     Reply(["Google pays."]), Reply(["[[DEFLECT]] I can't find that."])],
)  # fmt: skip
def test_nothing_less_than_a_whole_checked_answer_is_saved(site, claude, make_clone, reply):
    claude.script, claude.lies = [reply, Reply()], {"Google"}
    clone = make_clone()
    writer(clone)
    assert writer(clone) == "claude"


def test_a_saved_answer_expires_after_a_week(site, claude, make_clone, monkeypatch):
    clone = make_clone()
    writer(clone)
    later = time.time() + 8 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert [writer(clone), writer(clone)] == ["claude", "saved"]


def test_a_saved_answer_goes_with_its_conversation(site, claude, make_clone):
    clone = make_clone()
    writer(clone, conversation="first")
    questions.delete_conversation(clone.store, "first")
    assert not is_on_disk(site, "for its replay")
    assert writer(clone) == "claude"


def test_a_saved_answer_is_erased_when_the_writing_changes(site, claude, make_clone):
    writer(make_clone(retention_days=0))
    assert is_on_disk(site, "12,000 events")
    (site.path / "posts/en/kafka.md").unlink()
    make_clone(retention_days=0).erase_stale_answers()
    assert not is_on_disk(site, "12,000 events")


def test_a_saved_answer_is_not_held_to_the_paid_rate_limit(site, claude, make_client):
    client = make_client()
    taps = [client.post("/en/ask", data={"preset": QUESTION}, headers=HTMX) for _ in range(14)]
    calls = [client.post("/api/chat", json=chat_body(QUESTION)) for _ in range(14)]
    assert {response.status_code for response in taps + calls} == {200}
    assert len(claude.answers) == 1
