"""The owner's side, end to end: signing in, the overview, the inbox and leads."""

import csv
import html
import io
import json
import re

import altcha
import pytest

from cloneapp.store import leads
from cloneapp.web import login, tokens
from tests.support import HTMX, api_events, field, sign_in

LEAD = {"name": "Rae", "email": "rae@example.org", "message": "Shall we talk?"}


def asked(client, question):
    return client.post("/en/ask", data={"question": question}).text


def test_nothing_shows_or_changes_without_signing_in(client):
    client.post("/en/contact", data=LEAD)
    rules = [rule for rule in client.application.url_map.iter_rules() if rule.rule.startswith("/owner")]
    assert len(rules) > 10
    for rule in rules:
        path = re.sub("<.*?>", leads.list_all(client.clone.store)[0].id, rule.rule)
        response = client.open(path, method="POST" if "POST" in rule.methods else "GET")
        assert (response.status_code, "noindex" in response.headers["X-Robots-Tag"]) == (403, True)
    assert len(leads.list_all(client.clone.store)) == 1


def test_a_link_works_once_by_post_and_expires(client, monkeypatch):
    link = login.make_login_path(client.clone.settings)
    assert client.get(link).status_code == 200
    assert client.get("/owner").status_code == 403
    cookie = client.post(link).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    elsewhere = client.application.test_client()
    assert [client.get("/owner").status_code, elsewhere.post(link).status_code] == [200, 403]
    monkeypatch.setattr(login, "LOGIN", tokens.Token("login", -1))
    assert client.post(login.make_login_path(client.clone.settings)).status_code == 403


def test_another_kind_of_token_is_no_login(client):
    assert client.post("/owner/login", data={"token": field(asked(client, "Kafka?"), "history")}).status_code == 403


def test_csrf_and_signing_out(client):
    csrf = sign_in(client)
    stolen = client.get_cookie("clone_owner", path="/owner").value
    assert client.post("/owner/logout").status_code == 403
    assert client.post("/owner/logout", data=csrf).status_code == 303
    client.set_cookie("clone_owner", stolen, path="/owner")
    assert client.get("/owner").status_code == 403


def test_the_overview(site, database, claude, make_client):
    site.write("content/opinions/en/old.md", "---\nreview_by: 2020-01-01\n---\nA view.")
    site.write("posts/bad.md", "---\na: b: c\n---")
    client = make_client()
    asked(client, "Kafka?")
    claude.says(status=500)
    asked(client, "Kafka?")
    sign_in(client)
    page = client.get("/owner").text
    for part in ("answer 1", "Why we picked Kafka", "bad.md:2", "due for review", "Failures are up: 1", "<rect"):
        assert part in page


def test_conversations_are_searched_shown_and_deleted(database, client):
    asked(client, "Kafka <i>replay</i>?")
    asked(client, "Cobol?")
    csrf = sign_in(client)
    (path,) = re.findall(r"/owner/conversations/\w+", client.get("/owner/conversations?q=KAFKA", headers=HTMX).text)
    page = client.get(path).text
    assert "&lt;i&gt;replay" in page
    assert "kept: en/kafka.md" in page
    client.post(f"{path}/delete", data=csrf)
    assert client.get(path).status_code == 404


def test_the_inbox_groups_what_needs_an_answer(site, claude, make_client):
    client = make_client(triage_model="")
    claude.says("In 1999.")
    claude.lies = {"1999"}
    asked(client, "Where do you live?")
    claude.says("[[DEFLECT]]")
    for question in ("Have you used Terraform?", "terraform experience?", "Do you know Terraform"):
        asked(client, question)
    claude.says("Yes.")
    asked(client, "Python?")
    token = field(asked(client, "Kafka?"), "question")
    assert client.post("/en/feedback", data={"question": token, "thumb": "down"}).status_code == 204
    assert client.post("/en/feedback", data={"question": "forged", "thumb": "down"}).status_code == 400
    sign_in(client)
    page = client.get("/owner/inbox").text
    assert re.findall(r"Asked (\d) × · en · ([\w ]+)", page) == [
        ("3", "deflected"),
        ("1", "thumbed down"),
        ("1", "withheld"),
    ]
    assert field(page, "question") == ""


def test_an_answer_from_the_inbox_is_used_at_once_by_both_writers(site, claude, make_client):
    client, question = make_client(anthropic_api_key=""), "Have you used Terraform?"
    asked(client, question)
    form = sign_in(client) | {
        "locale": "en",
        "question": question,
        "discretion": "page",
        "ids": field(client.get("/owner/inbox").text, "ids"),
    }
    assert client.post("/owner/inbox", data=form).status_code == 400
    client.post("/owner/inbox", data=form | {"answer": "Only once, in 2020.\n## Not a heading\n```\nopen"})
    client.post("/owner/inbox", data=form | {"question": "Do you drive?", "answer": "I cycle."})
    assert "The inbox is empty" in client.get("/owner/inbox").text
    assert "Only once, in 2020." in asked(client, "any terraform experience?")
    assert "I cycle." in asked(client, "Do you drive?")
    assert client.get("/en/answers").text.count("<h2") == 2
    asked(make_client(), question)
    assert "Only once" in claude.answers[0]["system"][0]["text"]
    client.post("/owner/golden", data=form)
    assert json.loads((site.path / "data/golden.jsonl").read_text())["expect"] == ["content/answers/en.md"]


@pytest.mark.parametrize(
    "answer", ["%%timeit is my friend.", "{# opens a comment.", "I avoid <style> tags.", "<!-- too."]
)
def test_an_answer_from_the_inbox_stays_as_typed_and_hides_no_other(client, answer):
    form = sign_in(client) | {"discretion": "page"}
    client.post("/owner/inbox", data=form | {"question": "First?", "answer": answer})
    client.post("/owner/inbox", data=form | {"question": "Do you drive?", "answer": "I cycle."})
    page = html.unescape(client.get("/en/answers").text)
    assert answer in page
    assert "I cycle." in page


@pytest.mark.parametrize(
    ("change", "message"),
    [({"email": "rae@"}, "adresse"), ({"name": " "}, "remplir"), ({"email": "a@b.c\nBcc: x"}, "adresse")],
)
def test_a_message_with_a_fault_keeps_what_was_typed(client, change, message):
    for _ in range(5):
        response = client.post("/fr/contact", data=LEAD | change)
    assert (response.status_code, leads.list_all(client.clone.store)) == (400, [])
    assert re.search(f'class="fault".*{message}', response.text)
    assert "Shall we talk?" in response.text


def test_a_double_click_a_robot_and_the_limit(database, client):
    changes = [{}] * 4 + [{"name": "Bot", "leave_empty": "x"}, {"name": "Sam", "message": "Hi"}, {"name": "Tao"}]
    assert [client.post("/en/contact", data=LEAD | more).status_code for more in changes] == [303] * 6 + [429]
    assert [lead.name for lead in leads.list_all(client.clone.store)] == ["Sam", "Rae"]


def test_a_lead_comes_with_its_conversation_and_can_be_deleted(client):
    form = client.get(re.search(r'/en/contact\?after=[^"]*', asked(client, "Cobol?"))[0]).text
    client.post("/en/contact", data=LEAD | {"after": field(form, "after")})
    csrf = sign_in(client)
    page = client.get("/owner/leads").text
    assert "Cobol?" in client.get(re.search(r"/owner/conversations/\w+", page)[0]).text
    client.post(re.search(r"/owner/leads/\w+/delete", page)[0], data=csrf)
    assert leads.list_all(client.clone.store) == []


def test_no_cell_becomes_a_formula(client):
    client.post("/en/contact", data={"name": "=1+1", "email": "+a@example.org", "message": "@x\n-2;=3 é"})
    sign_in(client)
    _, row = csv.reader(io.StringIO(client.get("/owner/leads.csv").data.decode("utf-8-sig")))
    assert row[1:4] == ["'=1+1", "'+a@example.org", "'@x\n-2;=3 é"]


def test_the_bot_check(site, claude, make_client):
    client = make_client(bot_check=True, api_token="token")
    challenge = altcha.Challenge.from_dict(client.get("/check").json)
    solution = altcha.Payload(challenge, altcha.solve_challenge(challenge)).to_base64()
    for path, data in (("/en/ask", {"question": "Cobol?"}), ("/en/fit", {"offer": "- Kafka", "pass": "forged"})):
        assert client.post(path, data=data).status_code == 200
    assert api_events(client, "Kafka?", headers={"Authorization": "Bearer wrong"})[-1]["writer"] == "quotes"
    assert claude.requests == []
    granted = client.post("/check", data={"altcha": solution}).json
    assert [client.post("/check", data={"altcha": text}).status_code for text in (solution, "junk", "e30=")] == [
        400
    ] * 3
    client.post("/en/ask", data={"question": "Kafka?", **granted}, headers=HTMX)
    assert api_events(client, "Kafka?", headers={"Authorization": "Bearer token"})[-1]["writer"] == "claude"
    assert len(claude.answers) == 2
    elsewhere = {"REMOTE_ADDR": "192.0.2.9"}
    assert (
        client.post("/en/ask", data={"question": "x", **granted}, headers=HTMX, environ_base=elsewhere).status_code
        == 401
    )
