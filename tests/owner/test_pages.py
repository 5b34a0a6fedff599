"""Signing in, searching conversations, and leads."""

import csv
import io
import re

import pytest

from cloneapp.store import questions
from cloneapp.web.login import make_login_path
from tests.support import HTMX, field, run, sign_in

LEAD = {"name": "Rae", "email": "rae@example.org", "message": "Shall we talk?"}


def test_a_double_click_signs_in_though_the_first_reply_is_lost(database, client):
    link, elsewhere = make_login_path(client.clone.settings), client.application.test_client()
    client.get(link)
    elsewhere.get(link)
    client.post(link)
    client.delete_cookie("clone_owner", path="/owner")
    assert [client.post(link).status_code, client.get("/owner").status_code] == [303, 200]
    assert elsewhere.post(link).status_code == 403
    client.post("/owner/logout", data={"csrf": field(client.get("/owner").text, "csrf")})
    assert client.post(link).status_code == 403


@pytest.mark.parametrize("command", ["login", "report"])
def test_outside_a_site_nothing_is_made(tmp_path, command):
    (tmp_path / "content").mkdir()  # as a blog has
    result = run(command)
    assert result.exit_code != 0
    assert "no site here" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["content"]


def test_search_ignores_case_and_accents(database, client, monkeypatch):
    monkeypatch.setattr(questions, "_BATCH", 2)
    for question in ("Êtes-vous à Zürich ?", "Straße 100%?", "Cobol?", "Ｆｏｒｔｒａｎ?", "Zurich again?"):
        client.post("/en/ask", data={"question": question})
    sign_in(client)
    expected = {"êtes": 1, "ZÜRICH": 2, "etes zurich": 1, "STRASSE": 1, "0%": 1, "fortran": 1, "c_bol": 0}
    pages = {words: client.get("/owner/conversations", query_string={"q": words}, headers=HTMX) for words in expected}
    assert {words: page.text.count("<a ") for words, page in pages.items()} == expected
    [older] = questions.search(client.clone.store, "zurich", "", limit=1, offset=1)
    assert older.question == "Êtes-vous à Zürich ?"


def test_a_lead_says_that_its_conversation_was_deleted(database, client):
    reply = client.post("/en/ask", data={"question": "Cobol?"}).text
    form = client.get(re.search(r'/en/contact\?after=[^"]*', reply)[0]).text
    client.post("/en/contact", data=LEAD | {"after": field(form, "after")})
    csrf = sign_in(client)
    path = re.search(r"/owner/conversations/\w+", client.get("/owner/leads").text)[0]
    client.post(f"{path}/delete", data=csrf)
    page = client.get("/owner/leads").text
    assert "has been deleted" in page
    assert path not in page
    assert "has been deleted" in client.get(path).text


def test_only_the_start_of_a_cell_is_guarded(client):
    message = "Call me:\n+33 6 12 34 56 78\n- Monday; =noon"
    client.post("/en/contact", data=LEAD | {"name": "-Rae", "message": message})
    sign_in(client)
    _, row = csv.reader(io.StringIO(client.get("/owner/leads.csv").data.decode("utf-8-sig")))
    assert (row[1], row[3]) == ("'-Rae", message)
