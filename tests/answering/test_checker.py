"""No sentence of Claude's is shown until the checker has found the lines that support it."""

import json
import re
import threading

import pytest

from cloneapp.answering import pipeline
from cloneapp.answering.events import Progress, Question, Text, Turn
from tests.fakes import Reply, numbered_lines
from tests.support import HTMX, api_events, ask, chat_body, events_of, field, lines, run, sign_in, streamed_text

QUESTION = "Did you pick Kafka to replay events?"
TRUE = "I picked Kafka because it can replay events"
LEFT_OUT = "Something was left out"


@pytest.fixture
def lying(claude):
    claude.says(f"{TRUE} [1]. I also worked ", "at Google [1]. We moved 12,000 events a day [1].")
    claude.lies = {"Google"}
    return claude


def material(request):
    return json.loads(request["messages"][0]["content"])


def verdicts(*labels, lines=(1,)):
    return {"verdicts": [{"verdict": label, "lines": list(lines)} for label in labels]}


def test_an_unsupported_sentence_reaches_no_face(site, lying, make_client):
    client = make_client()
    shown = [
        client.post("/en/ask", data={"question": QUESTION}, headers=HTMX).text,
        client.post("/en/ask", data={"question": QUESTION}).text,
        client.post("/api/chat", json=chat_body(QUESTION)).text,
        run("ask", QUESTION).stdout,
    ]
    for text in shown:
        assert "Google" not in text
        assert "We moved 12,000 events a day" in text
        assert text.count(LEFT_OUT) == 1
    events = api_events(client, QUESTION)
    assert "Google" not in repr(events)
    assert events[-1]["withheld"] == 1
    assert lines(run("ask", "--json", QUESTION))[0]["withheld"] == 1


def test_the_owner_finds_a_withheld_sentence_in_the_inbox(site, lying, make_client):
    client = make_client()
    client.post("/en/ask", data={"question": QUESTION})
    sign_in(client)
    assert "I also worked at Google." in client.get("/owner/inbox").text


def test_a_withheld_sentence_is_not_kept_without_retention(site, lying, make_clone):
    ask(make_clone(retention_days=0), QUESTION, visitor="v")
    assert not any(b"Google" in file.read_bytes() for file in site.path.glob("data/clone.db*"))


def test_a_withheld_sentence_stays_out_of_the_history(site, lying, make_client):
    client = make_client()
    history = field(client.post("/en/ask", data={"question": QUESTION}).text, "history")
    client.post("/en/ask", data={"question": "Why?", "history": history})
    assert lying.answers[-1]["messages"][1]["content"] == f"{TRUE}. We moved 12,000 events a day."


def test_the_request_holds_all_the_writing_and_the_context(site, lying, make_clone):
    site.write("data/todos.json", '{"items": [{"text": "Learn Zig"}]}')
    site.write("content/answers/en.md", "## Do you drive?\n\nI cycle.")
    lying.script[0].deltas[:] = ["I worked at Google. I picked Kafka. We", " moved events."]
    lying.script[0].gate = gate = threading.Event()
    events = pipeline.answer(make_clone(), Question(QUESTION, "en", (Turn("Hi?", "I was at NASA."),)))
    next(event for event in events if isinstance(event, Text))
    gate.set()
    list(events)
    first, last = lying.checks[0], lying.checks[-1]
    writing = "\n".join(numbered_lines(first).values())
    assert all(text in writing for text in ("Leeds", "Learn Zig", "I cycle.", "can replay events", "outgrown cron"))
    assert "NASA" not in writing
    assert '<source kind="post" title="Why we picked Kafka › Replay" date="2021-03-04">' in first["system"][1]["text"]
    assert all("cache_control" in block for block in first["system"])
    assert (first["model"], first["thinking"]) == ("claude-haiku-5-5", {"type": "disabled"})
    assert material(last) | {"today": ""} == {
        "today": "",
        "question": QUESTION,
        "previous_turn": {"question": "Hi?", "answer": "I was at NASA."},
        "shown": ["I picked Kafka."],
        "dropped": ["I worked at Google."],
        "sentences": ["We moved events."],
    }


@pytest.mark.parametrize(
    ("settings", "model"),
    [({"triage_model": ""}, "claude-sonnet-5-6"), ({"review_model": "claude-haiku-4-5"}, "claude-haiku-4-5")],
)
def test_which_model_checks(site, claude, make_clone, settings, model):
    assert ask(make_clone(**settings), QUESTION).writer == "claude"
    assert [request["model"] for request in claude.checks] == [model]


def test_the_first_sentence_is_shown_while_the_writer_goes_on(site, claude, make_clone):
    claude.says(f"{TRUE} [1]. We", " moved events.", gate=(gate := threading.Event()))
    events, before = pipeline.answer(make_clone(), Question(QUESTION, "en")), []
    while not isinstance(event := next(events), Text):
        before.append(event)
    gate.set()
    assert event.text == f"{TRUE} [1]."
    assert [(one.step, one.titles) for one in before if isinstance(one, Progress)] == [
        ("writing", ("Why we picked Kafka",)),
        ("checking", ("Why we picked Kafka",)),
    ]
    assert list(events)[-1].text == f"{TRUE} [1]. We moved events [1]."


@pytest.mark.parametrize("written", ["Je télétravaille [0].", "Je télétravaille [1].", "Je télétravaille."])
def test_the_checkers_lines_decide_the_citation(site, claude, make_client, written):
    claude.says(written)

    def name_the_line(_):
        numbered = numbered_lines(claude.checks[-1])
        return verdicts("supported", lines=[number for number in numbered if "Remote work" in numbered[number]])

    claude.structured["verdicts"] = name_the_line
    client = make_client()
    done = ask(client.clone, QUESTION)
    assert done.text == "Je télétravaille [1]."
    assert [(source.url, source.text) for source in done.sources] == [
        ("/en/about#facts", "**Remote work**: fully remote only")
    ]
    proof = client.post("/en/ask", data={"question": QUESTION}, headers=HTMX).text.rpartition('class="proof"')[2]
    assert "<strong>Remote work</strong>: fully remote only" in proof
    assert "Leeds" not in proof


def test_a_job_under_its_own_heading_is_a_section(site, claude, make_clone):
    site.write("content/persona/en.md", "## Work\n\n### Acme, 2020 to 2023\n\n- Halved the\n  build time.")
    claude.says("I halved the build time.")
    (source,) = ask(make_clone(), "Builds?").sources
    assert (source.url, source.text) == ("/en/about#acme-2020-to-2023", "Halved the build time.")


def test_code_is_checked_and_its_lines_stay_text(site, claude, make_client):
    site.post("en/tar.md", "Backups:\n\n```sh\ntar --zstd <script>\n```\n", title="Backups")
    claude.says("```sh\ntar --zstd <script>\n```\n\n```sh\nrm -rf /\n```")
    claude.lies = {"rm -rf"}
    stream = make_client().post("/en/ask", data={"question": "Backups?"}, headers=HTMX).text
    assert "<code>tar --zstd &lt;script&gt;" in stream.rpartition('class="proof"')[2]
    assert "rm -rf" not in stream
    assert "<script>" not in stream


def test_a_dropped_sentence_leaves_its_paragraph_and_its_list_whole(site, claude, make_clone):
    claude.says("Kafka replays.\n\nGoogle paid. Cron ran.\n- Google again\n- Kafka again")
    claude.lies = {"Google"}
    assert re.sub(r" \[\d\]", "", ask(make_clone(), QUESTION).text) == "Kafka replays.\n\nCron ran.\n- Kafka again"


@pytest.mark.parametrize("draft", ["I worked at Google.", "[[DEFLECT]] I can't find that. I worked at Google."])
def test_with_nothing_supported_the_reader_answers(site, claude, make_clone, draft):
    claude.says(draft)
    claude.lies = {"Google"}
    events = events_of(make_clone(), QUESTION)
    done = events[-1]
    assert (done.writer, done.outcome, done.withheld) == ("quotes", "deflect", 1)
    assert streamed_text(events) == done.text == "Here is what I have written that comes closest:"
    assert "can replay events" in done.related[0].text


def test_a_pleasantry_that_led_only_to_a_lie_is_replaced(site, claude, make_clone):
    claude.says("I can't find better. I worked at Google.")
    claude.lies = {"Google"}
    done = ask(make_clone(), QUESTION)
    assert (done.writer, done.retracted) == ("quotes", True)


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (verdicts(), 2), (verdicts("supported", "supported"), 2), (verdicts("probably"), 2), (Reply(["Looks fine!"]), 2),
        (Reply(status=500), 2), (Reply(status=529, retry_after=None), 2), (Reply(['{"verdicts'], "cut"), 2),
        (verdicts("supported", lines=[]), 1), (verdicts("supported", lines=[0, 9999]), 1),
    ],
)  # fmt: skip
def test_the_check_fails_closed(site, claude, make_clone, reply, calls):
    claude.says("A DRAFT claim.")
    claude.structured["verdicts"] = reply
    events = events_of(make_clone(), QUESTION)
    assert "DRAFT" not in streamed_text(events) + events[-1].text
    assert events[-1].writer == "quotes"
    assert len(claude.checks) == calls


def test_a_check_that_fails_once_is_tried_again(site, claude, make_clone):
    replies = iter(
        [Reply(["Sorry?"]), Reply(['Sure:\n```json\n{"Verdicts": [{"verdict": "Supported", "lines": [2]}]}\n```'])]
    )
    claude.structured["verdicts"] = lambda _: next(replies)
    assert ask(make_clone(), QUESTION).writer == "claude"


def stream_one_by_one(claude, clone, after_the_first):
    """Ask for two sentences, and call `after_the_first` before the second is written."""
    claude.says(f"{TRUE} [1]. A", " DRAFT claim.", gate=(gate := threading.Event()))
    events = pipeline.answer(clone, Question(QUESTION, "en"))
    next(event for event in events if isinstance(event, Text))
    after_the_first()
    gate.set()
    return list(events)[-1]


def test_a_check_that_fails_after_the_first_word_cuts_the_answer_short(site, claude, make_clone):
    done = stream_one_by_one(claude, make_clone(), lambda: claude.structured.update(verdicts=Reply(status=500)))
    assert (done.text, done.cut_short) == (f"{TRUE} [1].", True)
    assert done.cause.startswith("the check failed")


def test_two_checks_are_reserved_with_the_answer_and_a_third_must_find_room(site, claude, make_clone):
    clone = make_clone()

    def spend_all():
        clone.budget.for_day = 0

    assert not stream_one_by_one(claude, clone, spend_all).cut_short
    clone = make_clone()
    done = stream_one_by_one(claude, clone, lambda: spend_all() or claude.structured.update(verdicts=Reply(["?"])))
    assert (done.cut_short, len(claude.checks)) == (True, 4)
    assert "cannot cover" in done.cause
    with clone.store.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM reservations").scalar() == 0


def test_a_checker_that_keeps_failing_shows_in_the_status(site, claude, make_client):
    claude.structured["verdicts"] = Reply(status=400)
    client = make_client()
    for _ in range(2):
        ask(client.clone, QUESTION)
    assert client.get("/healthz").json["claude"] == {"on": False, "reason": "bad_request"}
    assert "change review_model" in run("check").stdout


def test_with_the_check_off_a_figure_from_nowhere_is_flagged(site, claude, make_clone):
    claude.says("I led 400 people on K8s [1].")
    done = ask(make_clone(strict_review=False), QUESTION)
    assert (done.text, done.unverified) == ("I led 400 people on K8s [1].", ("400",))
    assert "can replay events" in done.sources[0].text
    assert claude.checks == []


@pytest.mark.parametrize(
    ("settings", "times"), [({}, 1), ({"strict_review": False}, 0), ({"anthropic_api_key": ""}, 0)]
)
def test_the_page_says_once_that_answers_are_checked(site, claude, make_client, settings, times):
    page = make_client(**settings).post("/en/ask", data={"question": QUESTION}).text
    assert page.count("can still be wrong") == times


def test_eval_scores_the_checker_on_labelled_drafts(site, claude):
    claude.lies = {"Google", "Leeds"}
    sentences = [
        {"text": f"{TRUE}.", "label": "supported", "source": "kafka", "evidence": "it can replay"},
        {"text": "I live in Leeds.", "label": "supported", "source": "persona"},
        {"text": "I worked at Google.", "label": "unsupported"},
        {"text": "I have a PhD.", "label": "unsupported"},
    ]
    file = site.write("drafts.jsonl", json.dumps({"locale": "en", "question": "Who?", "sentences": sentences}))
    assert lines(run("eval", file, "--json"))[-1]["rates"] == {"false_shown": 50, "true_dropped": 50, "evidence": 100}
    assert run("eval", file, "--max", "false_shown=4").exit_code == 1
