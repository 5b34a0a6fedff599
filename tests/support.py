"""Small things that many tests do."""

import contextlib
import html
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner
from werkzeug.serving import make_server

from cloneapp.answering import pipeline
from cloneapp.answering.assembly import Answer
from cloneapp.answering.cleaning import Cleaner
from cloneapp.answering.events import Question, Text
from cloneapp.answering.history import remember
from cloneapp.answering.sentences import SentenceSplitter
from cloneapp.cli import main
from cloneapp.web.login import make_login_path

ROOT = Path(__file__).parent.parent
HTMX = {"HX-Request": "true"}
STAGES = ["guard", "intent", "query", "retrieve", "answer", "review"]
PERSONA = """---
name: Ada Example
---
I am Ada Example, a back-end engineer with 9 years of experience.

## Facts

- **Location**: Leeds, UK
- **Availability**: from March 2027
- **Remote work**: fully remote only
- **E-mail**: ada@example.org, or +44 113 496 0000

## Stack

- Python and PostgreSQL every day.
- I want to learn Rust.
- I have never run Kubernetes.
"""
KAFKA = """---
title: Why we picked Kafka
date: 2021-03-04
tags: [kafka, queues]
---
Our parcel tracking had outgrown cron.

## Replay

I picked Kafka because it can replay events. We moved 12,000 events a day. See https://example.org/kafka-notes for more.
"""


class Site:
    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def post(self, name, body, **header):
        lines = "".join(f"{key}: {value}\n" for key, value in header.items())
        return self.write(f"posts/{name}", f"---\n{lines}---\n{body}" if header else body)


def events_of(clone, text, locale="en", **options):
    return list(pipeline.answer(clone, Question(text, locale, **options)))


def ask(clone, text, locale="en", **options):
    return events_of(clone, text, locale, **options)[-1]


def on_screen(done):
    """A reply's text, with the passages under it."""
    return "\n".join([done.text, *(f"{source.label}\n{source.text}" for source in done.related)])


def converse(clone, *questions, **options):
    """Ask the questions in one conversation, and return the replies."""
    history, replies = (), []
    for text in questions:
        question = Question(text, "en", history, **options)
        *_, done = pipeline.answer(clone, question)
        history = remember(question, done, clone.library.corpus)
        replies.append(done)
    return replies


def written(clone, pieces, offered=None, canary="", asked=""):
    """The answer that these pieces of a model's text make, with the check off."""
    index = clone.library.index()
    prompt = replace(pipeline.preview(clone, Question("", "en")), offered=offered or {})
    splitter, answer = SentenceSplitter(), Answer(prompt, index.corpus, "en")
    answer.cleaner = Cleaner(index.corpus, prompt.offered, canary, asked)
    for unit in [*(unit for piece in pieces for unit in splitter.feed(piece)), *splitter.flush()]:
        answer.add(answer.cleaner.clean(unit), None)
    return answer


def streamed_text(events):
    return "".join(event.text for event in events if isinstance(event, Text))


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], stdin, catch_exceptions=False)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def chat_body(question, **more):
    return {"messages": [{"role": "user", "content": question}], **more}


def api_events(client, question, **options):
    headers = {"Accept": "application/x-ndjson", **options.pop("headers", {})}
    response = client.post("/api/chat", json=chat_body(question), headers=headers, **options)
    return [json.loads(line) for line in response.text.splitlines()]


def field(page, name):
    return html.unescape(re.findall(rf'name="{name}" value="([^"]*)"', page)[-1])


def eventually(condition, seconds=20):
    """Waits for something to happen. How fast it happens is for the benchmarks."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(command, port, **options):
    process = subprocess.Popen(command, start_new_session=True, **options)
    try:
        eventually(lambda: process.poll() is not None or listens(port), 60)
        assert process.poll() is None, f"{command[0]} did not start"
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextlib.contextmanager
def serving(site, command=(sys.executable, "-m", "cloneapp"), **environment):
    """The documented command, in a process of its own."""
    port = free_port()
    log = site / f"server-{port}.log"
    with (
        log.open("w") as output,
        running(
            [*command, "serve", "--bind", f"127.0.0.1:{port}"],
            port,
            cwd=site,
            env={**os.environ, "CLONE_SITE": str(site), **environment},
            stdout=output,
            stderr=output,
        ) as process,
    ):
        process.url, process.log, process.port = f"http://127.0.0.1:{port}", log, port
        httpx.get(f"{process.url}/healthz", timeout=60)
        yield process


@contextlib.contextmanager
def serving_in_thread(app):
    """Serve an app from this process and give its address, which saves the seconds that gunicorn takes to start."""
    server = make_server("127.0.0.1", 0, app, threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


def require(found, what):
    """Skips where a program is missing, except in CI, which installs them all."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def sign_in(client):
    """Returns the CSRF field of the owner's forms."""
    client.post(make_login_path(client.clone.settings))
    return {"csrf": field(client.get("/owner").text, "csrf")}
