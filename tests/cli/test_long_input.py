"""Input past a limit: piped to a command, or too long for the embedding service."""

import io
import json

import pytest
from click.testing import CliRunner

from cloneapp.cli import main
from cloneapp.retrieval import build


class Endless(io.RawIOBase):
    def __init__(self, piece):
        self.piece, self.given = piece, 0

    def readable(self):
        return True

    def readinto(self, buffer):
        self.given += len(buffer)
        assert self.given < 1_000_000, "it read far past the limit"
        buffer[:] = self.piece * len(buffer)
        return len(buffer)


@pytest.mark.parametrize("piece", [b"a", b" ", b"\0"])
@pytest.mark.parametrize(("command", "limit"), [("ask", "4000"), ("search", "4000"), ("fit", "30,000")])
def test_endless_input_is_refused_at_the_limit(site, command, limit, piece):
    result = CliRunner().invoke(main, [command, "-"], input=io.BufferedReader(Endless(piece)))
    assert (result.exit_code, f"1 to {limit} characters" in result.stderr) == (1, True)


def test_an_endless_file(site):
    assert "1 to 30,000 characters" in CliRunner().invoke(main, ["fit", "/dev/zero"]).stderr


def test_a_question_at_the_limit_is_taken_whole(site):
    question = "é" * 4000
    result = CliRunner().invoke(main, ["search", "--json", "-"], input=f"\ufeff {question}\r\n\nKafka?".encode())
    assert [json.loads(line)["question"] for line in result.stdout.splitlines()] == [question, "Kafka?"]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("command", ["ask", "fit"])
def test_input_in_another_encoding_is_named(site, command, encoding):
    result = CliRunner().invoke(main, [command, "-"], input="Déjà Kafka ?".encode(encoding))
    assert "Standard input is not UTF-8" in result.stderr


def refuse_long_texts(voyage, most, status, message):
    handle = voyage.handle

    def handle_short_ones(http, body):
        if max(map(len, json.loads(body)["input"])) > most:
            return http.send(status, {"error": {"code": status, "message": message}})
        return handle(http, body)

    voyage.handle = handle_short_ones


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (500, "input (700 tokens) is too large to process. increase the physical batch size (current batch size: 512)"),
        (400, "input (700 tokens) is larger than the max context size (512 tokens). skipping"),
    ],
)
def test_a_text_too_long_for_the_service_is_shortened(site, voyage, make_clone, monkeypatch, caplog, status, message):
    monkeypatch.setattr(build, "sleep", pytest.fail)
    refuse_long_texts(voyage, 1000, status, message)
    site.post("en/long.md", "My car broke down. " * 150, title="Driving")
    site.post("en/short.md", "Short words. " * 60 + "The end.")
    assert CliRunner().invoke(main, ["index"]).exit_code == 0
    assert any(text.startswith("Driving") and len(text) >= 750 for text in voyage.texts)
    assert any(text.endswith("The end.") for text in voyage.texts)
    assert caplog.text.count("-ub") == 1
    clone = make_clone()
    hits = clone.library.retrieve("en", "automobile " * 300, 8, clone.spending().meter)
    assert hits[0].passage.document.slug == "long"


def test_a_service_that_finds_every_text_too_long_gets_the_mend_named(site, voyage, monkeypatch):
    monkeypatch.setattr(build, "sleep", pytest.fail)
    refuse_long_texts(voyage, 0, 500, "input is too large to process")
    result = CliRunner().invoke(main, ["index"])
    assert (result.exit_code, "-ub for llama-server" in result.stderr) == (1, True)
