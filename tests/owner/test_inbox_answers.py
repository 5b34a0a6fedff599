"""An answer from the inbox is used, once, or refused with its reason and its text."""

import html
import sqlite3
from contextlib import closing

import pytest

from cloneapp.corpus.headers import MAX_FILE_BYTES
from tests.support import eventually, field, sign_in

ANSWERS = "content/answers/en.md"


def publish(client, answer="I cycle."):
    form = sign_in(client) | {"locale": "en", "question": "Do you drive?", "answer": answer, "discretion": "page"}
    return client.post("/owner/inbox", data=form)


@pytest.mark.parametrize("ending", ["", "\n\n```sh\nls", "\n\n~~~~\nls\n", "\n\n> ```\n> ls", "\n\n- a\n  ```\n  ls"])
def test_an_answer_after_open_code_is_used(site, client, ending):
    site.write(ANSWERS, f"## First?\n\nYes.{ending}")
    assert publish(client).status_code == 200
    assert '<h2 id="do-you-drive">Do you drive?</h2>\n<p>I cycle.</p>' in client.get("/en/answers").text


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        ("## First?\n\nYes. <!-- later", "ends inside a comment"),
        ("## First?\n\n::: hidden\nYes.", "hidden block"),
        ("## Café?\n\nOui.".encode("latin-1"), "not UTF-8"),
        ("a" * (MAX_FILE_BYTES - 10), "over 2 MB"),
        ("---\ndraft: true\n---\n", "header"),
    ],
    ids=["comment", "wrapper", "encoding", "size", "draft"],
)
def test_an_answer_that_would_not_be_read_is_refused(site, client, written, reason):
    form = sign_in(client) | {"locale": "en", "question": "Do you drive?", "answer": "I cycle."}
    file = site.write(ANSWERS, written)
    before = file.read_bytes()
    response = client.post("/owner/inbox", data=form)
    assert response.status_code == 400
    assert reason in html.unescape(response.text)
    assert "I cycle.</textarea>" in response.text
    assert file.read_bytes() == before


def test_with_the_store_locked_an_answer_is_written_once(site, client):
    client.post("/en/ask", data={"question": "Do you drive?"})
    form = sign_in(client) | {"locale": "en", "question": "Do you drive?", "answer": "I cycle."}
    form["ids"] = field(client.get("/owner/inbox").text, "ids")
    with closing(sqlite3.connect(site.path / "data/clone.db")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        assert "The answer is in use" in client.post("/owner/inbox", data=form).text
    eventually(lambda: client.get("/owner/inbox").status_code == 200)
    client.post("/owner/inbox", data=form)
    assert "The inbox is empty" in client.get("/owner/inbox").text
    assert (site.path / ANSWERS).read_text() == "## Do you drive? {# only when asked #}\n\nI cycle.\n\n"


def test_a_folder_that_cannot_be_written_is_named_and_the_text_kept(site, client):
    site.write("content/answers", "A file, where the folder should be.")
    response = publish(client)
    assert response.status_code == 400
    assert "content/answers/en.md cannot be written" in response.text
    assert "I cycle.</textarea>" in response.text
