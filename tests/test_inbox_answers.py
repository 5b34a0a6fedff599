"""An answer from the inbox is used, once, or refused with its reason and its text."""

import html

import pytest

from cloneapp.corpus.headers import MAX_FILE_BYTES
from cloneapp.store import questions
from cloneapp.store.database import StoreUnavailable
from tests.support import sign_in

ANSWERS = "content/answers/en.md"


def publish(client, answer="I cycle."):
    form = sign_in(client) | {"locale": "en", "question": "Do you drive?", "answer": answer}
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


def test_with_the_store_locked_an_answer_is_written_once(site, client, monkeypatch):
    def locked(store, ids):
        raise StoreUnavailable("database is locked")

    monkeypatch.setattr(questions, "mark_handled", locked)
    for _ in range(2):
        assert "The answer is in use" in publish(client).text
    assert (site.path / ANSWERS).read_text() == "## Do you drive?\n\nI cycle.\n\n"
