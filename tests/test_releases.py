"""A site saved by each release opens whole, and that release's commands, routes and event keys still work."""

import json
import shutil
import sys

import httpx
import pytest

from cloneapp.store import spend
from tests.support import HTMX, ROOT, api_events, ask, chat_body, free_port, lines, on_screen, run, running, sign_in

QUESTION = "Why did you pick Kafka?"


@pytest.fixture(params=["f6b5112"], autouse=True)
def released(request, tmp_path):
    shutil.copytree(ROOT / "tests/releases" / request.param, tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_its_own_gunicorn_files_serve_it(released):
    port = free_port()
    with running([sys.executable, "-m", "gunicorn", "--bind", f"127.0.0.1:{port}", "wsgi:app"], port, cwd=released):
        reply = httpx.post(f"http://127.0.0.1:{port}/api/chat", json=chat_body(QUESTION), timeout=60)
    assert "https://example.org/2021/kafka/" in reply.text


def test_its_templates_and_strings_win(make_client):
    client = make_client()
    about = client.get("/en/about").text
    assert all(text in about for text in ("Ada’s own page", "Ask away", QUESTION, "https://code.example.org/ada"))
    for headers in (HTMX, {}):
        answered = client.post("/en/ask", data={"question": QUESTION}, headers=headers).text
        assert "https://example.org/2021/kafka/" in answered
        assert "has kept quiet" in client.post("/en/ask", data={"question": "Cobol?"}, headers=headers).text


@pytest.mark.parametrize(
    ("question", "outcome", "said"),
    [
        ("Open sesame!", "refuse", ""), ("Do you have pets?", "answer", "greyhounds"),
        ("When could you start?", "answer", "March 2027"), ("Do you play chess?", "answer", "Badly"),
        ("What are your goals?", "answer", "Learn Zig"), ("What do you think of cron?", "deflect", "underrated"),
        ("Are you a bot?", "answer", "I am the clone of Ada Example, with 2 posts."),
    ],
)  # fmt: skip
def test_its_phrases_topics_and_notes_count(make_clone, question, outcome, said):
    done = ask(make_clone(), question)
    assert (done.outcome, said in on_screen(done)) == (outcome, True)


def test_its_index_is_searched_with_the_model_that_built_it(released, voyage):
    before = (released / "data/embeddings/en.bin").read_bytes()
    assert lines(run("search", "--json", "--locale", "en", "automobile"))[0]["hits"][0]["path"] == "en/drive.md"
    assert "0 newly embedded" in run("index", "en").stdout
    assert {request["model"] for request in voyage.requests} == {"voyage-3.5"}
    assert (released / "data/embeddings/en.bin").read_bytes() == before


def test_its_store_is_whole(make_client):
    client = make_client()
    sign_in(client)
    assert QUESTION in client.get("/owner/conversations").text
    assert "Have you used Cobol?" in client.get("/owner/inbox").text
    assert "Shall we talk?" in client.get("/owner/leads.csv").text
    assert spend.spent(client.clone.store, "2026-12") == 10_213


def test_its_models_are_still_called(claude, make_clone):
    assert ask(make_clone(), "Did Kafka replay events?").writer == "claude"
    sent = {request["model"]: request for request in claude.requests}
    assert set(sent) == {"claude-haiku-4-5", "claude-sonnet-4-6"}
    assert sent["claude-sonnet-4-6"]["max_tokens"] == 800
    assert "effort" not in json.dumps([request.get("output_config") for request in claude.requests])


def test_its_routes_and_event_keys(make_client):
    client = make_client()
    pages = ("about", "posts", "posts/kafka", "answers", "opinions/cron", "fit", "contact", "embed")
    for path in ("/", "/posts/kafka", "/embed.js", *(f"/en/{page}" for page in pages)):
        assert client.get(path, follow_redirects=True).status_code == 200, path
    assert client.get("/en/posts/idea").status_code == 404
    assert {"status", "degraded"} <= set(client.get("/healthz").json)
    assert "Kafka" in client.post("/en/fit", data={"offer": "Requirements\n- Kafka"}).text
    assert client.post("/en/contact", data={"name": "R", "email": "r@example.org", "message": "Hi"}).status_code == 303
    events = {event["type"]: event for event in api_events(client, "When could you start?")}
    assert {"name", "ms"} <= set(events["stage"])
    assert events["text"]["text"]
    assert {"path", "title", "heading", "url", "date"} <= set(events["sources"]["sources"][0])
    ending = {"id", "outcome", "language", "writer", "cut_short", "unverified", "suggestions", "retracted"}
    assert ending <= set(events["done"])


def test_its_commands_and_flags(released):
    (released / "offer.txt").write_text("Requirements\n- Kafka\n")
    (released / "run.jsonl").write_text(run("eval", "--quotes", "--json").stdout)
    for command in (
        ["ask", "--explain", "-l", "en", QUESTION], ["prompt", "--json", QUESTION], ["fit", "--json", released / "offer.txt"],
        ["eval", "--retrieval-only", "--min", "top8=100", "--compare", released / "run.jsonl"], ["report"],
        ["login", "--url", "https://example.org"], ["init", released / "new", "--name", "Bo", "--posts", released / "posts"],
    ):  # fmt: skip
        result = run(*command)
        assert (result.exit_code, bool(result.stdout)) == (0, True), command
    described = {"path", "status", "locale", "slug", "url", "title", "date", "tags", "problem"}
    assert described <= set(lines(run("check", "--json"))[0])
    assert {"question", "outcome", "language", "text", "sources"} <= set(lines(run("ask", "--json", QUESTION))[0])
