"""The owner rehearses, is interviewed and corrects answers, in Chromium at a phone's width."""

import httpx
import pytest
from playwright.sync_api import expect

from cloneapp.settings import load_settings
from cloneapp.web.login import make_login_path
from tests.browsing import answered
from tests.fakes import Reply
from tests.support import PERSONA, serving

WHERE = "Where are you based?"


@pytest.fixture
def studio(site, page):
    """Sign in, and return the server's address."""
    page.set_viewport_size({"width": 360, "height": 740})
    with serving(site.path) as server:
        page.goto(server.url + make_login_path(load_settings(site.path)))
        page.get_by_role("button", name="Sign in as the owner").click()
        page.wait_for_url(lambda url: "login" not in url)
        yield server.url
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def card_of(page, question):
    return page.locator(".card", has=page.get_by_role("heading", name=question))


def test_a_rehearsal_survives_a_reload_and_its_approval_reaches_the_page(claude, site, studio, page):
    def write(request):
        is_known = request["messages"][-1]["content"] in (WHERE, "Who are you?")
        return "My location is Leeds, UK [0]." if is_known else "[[DEFLECT]] I can't find that."

    claude.script = [Reply([write])]
    page.goto(f"{studio}/owner/rehearsal")
    expect(page.locator("#progress")).to_contain_text("This costs about $")
    page.get_by_role("button", name="Rehearse").click()
    expect(card_of(page, "Who are you?")).to_be_visible()
    page.reload()
    expect(card_of(page, WHERE).locator(".evidence")).to_contain_text("Location: Leeds, UK")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#progress")).to_contain_text("questions to ask")
    asked = [request["messages"][-1]["content"] for request in claude.answers]
    assert len(asked) == len(set(asked))

    for question in (WHERE, "Who are you?"):
        card_of(page, question).get_by_role("button", name="Approve").dblclick()
        expect(card_of(page, question).locator(".badge")).to_have_text("Approved")
    site.write("content/persona/en.md", f"{PERSONA}- I like tea.\n")
    page.reload()
    page.get_by_role("button", name="Approve the ticked answers").click()
    expect(page.locator("#tally")).to_contain_text("2 approved")

    claude.requests.clear()
    page.goto(f"{studio}/en/about")
    page.get_by_role("button", name=WHERE).click()
    answered(page)
    expect(page.locator(".turn .answer")).to_contain_text("My location is Leeds")
    assert claude.requests == []


def test_an_interview_reply_is_compared_saved_edited_and_withdrawn(site, studio, page):
    page.goto(f"{studio}/owner/interview")
    question = page.locator(".asking").inner_text()
    page.get_by_label("Your answer").fill("I am tired of remote work.")
    expect(page.locator(".nearest")).to_contain_text("fully remote only")
    page.get_by_role("button", name="Save and go on").click()
    expect(page.locator(".asking")).not_to_have_text(question)
    page.get_by_role("button", name="I would rather not say").click()
    expect(page.locator("#undo")).to_contain_text("Declined a question")

    page.get_by_role("link", name="Answers").click()
    card_of(page, question).get_by_role("link", name="Edit").click()
    page.get_by_label("Your answer").fill("I want a smaller team.")
    file = site.path / "content/answers/en.md"
    file.write_text(file.read_text().replace("tired", "fond"))
    page.get_by_role("button", name="Save the answer").click()
    expect(page.locator(".failure")).to_contain_text("fond of remote work")
    page.get_by_label("Replace that").check()
    page.get_by_role("button", name="Save the answer").click()
    expect(card_of(page, question)).to_contain_text("I want a smaller team.")

    card_of(page, question).get_by_role("button", name="Withdraw").click()
    expect(page.locator("main")).to_contain_text("None yet")
    page.get_by_role("button", name="Undo").click()
    expect(card_of(page, question)).to_contain_text("Only when asked")


def test_a_double_click_dismisses_one_card_which_can_be_put_back(studio, page):
    for question in ("Do you like owls?", "Can you juggle?"):
        httpx.post(f"{studio}/en/ask", data={"question": question})
    page.goto(f"{studio}/owner/inbox")
    page.get_by_role("button", name="Dismiss", exact=True).first.dblclick(delay=400)
    expect(page.get_by_role("button", name="Dismissed")).to_have_count(1)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Dismiss", exact=True)).to_have_count(2)
    page.reload()
    expect(page.locator(".card")).to_have_count(2)
