"""The overview's lists, signing in without a shell, and the contact form's slips."""

import json
import os
import pty
import re
import sys
from contextlib import closing

import httpx
import pytest
from bs4 import BeautifulSoup

from cloneapp import SetupError
from cloneapp.owner import editing
from cloneapp.store import leads
from tests.fakes import Loopback
from tests.studio import open_form, send
from tests.support import eventually, free_port, run, running, serving, sign_in

LEAD = {"name": "Sam", "email": "sam@example.org", "message": "We have a role for you in Leeds, from May."}


@pytest.fixture
def hooks():
    with closing(Loopback()) as private, closing(Loopback()) as alerts:
        for hook in (private, alerts):
            hook.apprise = hook.url.replace("http", "json")
        yield private, alerts


def test_the_overview_leads_with_what_was_asked_unanswered_and_withheld(site, claude, make_client):
    claude.says("I picked Kafka because it can replay events [1]. ", "I also won a prize [1].")
    claude.lies = ["prize"]
    client = make_client()
    assert client.post("/en/ask", data={"question": "Why did you pick Kafka?"}).text
    keyless = make_client(anthropic_api_key="")
    for _ in range(2):
        assert keyless.post("/en/ask", data={"question": "Do you like sailing?"}).text
    sign_in(client)
    page = client.get("/owner").text
    asked, unanswered, withheld, _ = (card.get_text(" ", strip=True) for card in BeautifulSoup(page, "lxml").select(".lists .card"))  # fmt: skip
    assert "Do you like sailing? × 2 Why did you pick Kafka?" in asked
    assert "sailing" in unanswered
    assert "Kafka" not in unanswered
    assert "won a prize" in withheld
    assert page.index("What was withheld") < page.index("Time to first words")


def test_the_overview_says_that_alerts_are_failing(site, make_client):
    client = make_client(notify_urls=f"json://127.0.0.1:{free_port()}")
    sign_in(client)
    assert "Alerts are failing" not in client.get("/owner").text
    client.post("/en/contact", data=LEAD)
    eventually(lambda: "Alerts are failing" in client.get("/owner").text)


def test_a_running_server_erases_the_undo_copy(site, client, monkeypatch):
    sign_in(client)
    send(client, open_form(client, "/owner/persona"), text="Less.")
    assert list(site.path.glob("data/undo/*.enc"))
    monkeypatch.setattr(editing, "UNDO_SECONDS", 0)
    eventually(lambda: not list(site.path.glob("data/undo/*.enc")))


def test_no_link_is_sent_by_default(site, make_client, hooks):
    client = make_client(notify_urls=hooks[1].apprise, public_url="https://clone.example")
    assert "Send me a link" not in client.get("/owner").text
    assert client.post("/owner/login/send").status_code == 403
    assert not hooks[1].requests


def test_a_link_goes_to_the_private_address_alone(site, make_client, hooks):
    private, alerts = hooks
    client = make_client(login_notify_url=private.apprise, notify_urls=alerts.apprise, public_url="https://clone.example")  # fmt: skip
    assert "Send me a link" in client.get("/owner").text
    assert "token" not in client.post("/owner/login/send", headers={"Host": "elsewhere.example"}).text
    link = json.loads(private.requests[0][1])["message"].split()[0]
    assert link.startswith("https://clone.example/owner/login?token=")
    assert client.post(link.removeprefix("https://clone.example")).status_code == 303
    assert not alerts.requests


def test_links_are_limited_for_each_visitor_and_in_all(site, make_client, hooks):
    client = make_client(login_notify_url=hooks[0].apprise, public_url="https://clone.example")

    def ask(visitor):
        return client.post("/owner/login/send", environ_base={"REMOTE_ADDR": f"192.0.2.{visitor}"}).status_code

    assert [ask(1) for _ in range(8)] == [200] * 2 + [429] * 6
    assert [ask(visitor) for visitor in range(2, 8)] == [200] * 4 + [429] * 2


@pytest.mark.parametrize(
    ("settings", "said"),
    [({"public_url": ""}, "needs public_url"), ({"notify_urls": "json://127.0.0.1"}, "also in CLONE_NOTIFY_URLS")],
)
def test_an_unsafe_private_address_stops_the_start(site, make_client, settings, said):
    with pytest.raises(SetupError, match=said):
        make_client(**{"login_notify_url": "json://127.0.0.1", "public_url": "https://clone.example", **settings})


def test_login_follows_the_port_and_no_log_holds_a_link(site):
    (site.path / "content/persona/en.md").unlink()
    with serving(site.path) as server:
        link = run("login").stdout.strip()
        assert link.startswith(server.url)
        assert httpx.get(link).status_code == 200
        assert "cloneapp login" in server.log.read_text()
        assert "token=" not in server.log.read_text()
    assert run("login").stdout.startswith("http://127.0.0.1:8000/")


def test_serve_prints_a_link_at_a_terminal(site):
    (site.path / "content/persona/en.md").unlink()
    port, (screen, terminal) = free_port(), pty.openpty()
    command = [sys.executable, "-m", "cloneapp", "serve", "--bind", f"127.0.0.1:{port}"]
    with running(command, port, cwd=site.path, stdout=terminal):
        link = re.search(r"http\S+token=\S+", os.read(screen, 10_000).decode())[0]
        assert httpx.get(link, timeout=60).status_code == 200
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("email", ["sam..x.@gmail.c", "sam..x@gmail.com", ".sam@gmail.com", "sam.@gmail.com", "sam@gmail.c", "sam@-gmail.com", "sam@gmail.c0m"])  # fmt: skip
def test_an_impossible_address_is_refused(client, email):
    assert client.post("/en/contact", data=LEAD | {"email": email}).status_code == 400


@pytest.mark.parametrize("email", ["o'neil+jobs@mail.example.co.uk", "léa@exemple.fr", "太郎@例え.みんな"])
def test_the_thanks_page_shows_the_address_to_its_sender_alone(client, email):
    thanks = client.post("/en/contact", data=LEAD | {"email": email}).location
    assert email in BeautifulSoup(client.get(thanks).text, "lxml").text
    assert "@" not in BeautifulSoup(client.get(thanks, environ_base={"REMOTE_ADDR": "192.0.2.1"}).text, "lxml").text


@pytest.mark.parametrize(
    ("second", "address", "count"),
    [
        ({"email": "sam@example.com"}, "127.0.0.1", 1),
        ({"message": LEAD["message"].replace("May", "June")}, "127.0.0.1", 2),
        ({"name": "Sam Rivers"}, "127.0.0.1", 1),
        ({"name": "Kim", "email": "kim@example.org"}, "127.0.0.1", 2),
        ({"email": "thief@example.com"}, "192.0.2.1", 2),
    ],
)
def test_only_the_senders_own_correction_replaces_a_lead(client, second, address, count):
    client.post("/en/contact", data=LEAD)
    client.post("/en/contact", data=LEAD | second, environ_base={"REMOTE_ADDR": address})
    kept = leads.list_all(client.clone.store)
    assert len(kept) == count
    assert second.items() <= vars(kept[0]).items()
