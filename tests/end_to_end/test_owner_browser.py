"""The owner's journey in Chromium."""

import httpx
import pytest
from playwright.sync_api import expect

from cloneapp.settings import load_settings
from cloneapp.web.login import make_login_path
from tests.support import serving


def sign_in(tab, url, site):
    tab.goto(url + make_login_path(load_settings(site.path)))
    tab.get_by_role("button", name="Sign in as the owner").click()
    expect(tab.locator("h1")).to_have_text("Overview")


@pytest.fixture
def owner(site, page):
    with serving(site.path) as server:
        for question in ("What is your consulting fee?", "Is the consulting fee high?", "Êtes-vous à Zürich ?"):
            httpx.post(f"{server.url}/en/ask", data={"question": question})
        sign_in(page, server.url, site)
        page.server_url = server.url
        yield page


@pytest.fixture
def card(owner):
    owner.get_by_role("link", name="Inbox", exact=True).click()
    card = owner.locator(".card").first
    card.get_by_label("The question, in your own words").fill("What is your consulting fee?")
    card.get_by_label("Your answer").fill("£650.")
    expect(card.get_by_role("status")).to_contain_text("1 of 2 will get this answer")
    return card


def test_a_double_click_on_sign_in_over_a_slow_link(site, page):
    with serving(site.path) as server:
        page.goto(server.url + make_login_path(load_settings(site.path)))
        posts = []

        def lose_the_first_reply(route):
            posts.append(route.request)
            if len(posts) > 1:
                route.continue_()
                return
            # The server uses the link up, and the browser hears nothing.
            httpx.post(route.request.url, content=route.request.post_data, headers=route.request.all_headers())
            route.fulfill(status=204)

        page.route("**/owner/login", lose_the_first_reply)
        button = page.get_by_role("button", name="Sign in as the owner")
        with page.expect_response("**/owner/login"):
            button.click(no_wait_after=True)
        button.click()
        expect(page.locator("h1")).to_have_text("Overview")
        assert len(posts) == 2


def test_the_preview_follows_the_ticks(owner, card):
    card.get_by_label("Is the consulting fee high?").check()
    expect(card.get_by_role("status")).to_have_text("2 of 2 will get this answer.")
    card.get_by_role("button", name="Save the answer").click()
    expect(card).to_contain_text("is in content/answers/en.md")
    expect(card.get_by_role("checkbox")).to_have_count(0)


def test_a_failure_is_told_beside_the_form_and_loses_nothing(owner, card, site):
    publish, told = card.get_by_role("button", name="Save the answer"), card.get_by_role("alert")
    owner.context.set_offline(True)
    publish.click()
    expect(told).to_contain_text("could not be reached")
    owner.context.set_offline(False)

    owner.context.clear_cookies()
    publish.click()
    expect(told).to_contain_text("You are signed out")

    owner.route("**/owner/inbox", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"), times=1)
    publish.click()
    expect(told).to_contain_text("could not be reached")

    sign_in(owner.context.new_page(), owner.server_url, site)
    publish.click()
    expect(told).to_contain_text("try once more")
    publish.click()
    expect(card).to_contain_text("is in content/answers/en.md")
    assert "£650." in (site.path / "content/answers/en.md").read_text()


def test_back_from_a_result_keeps_the_search(owner):
    owner.get_by_role("link", name="Conversations").click()
    owner.get_by_role("searchbox").fill("ZURICH")
    expect(owner.locator("#questions li")).to_have_count(1)
    owner.locator("#questions a").click()
    expect(owner.locator("h1")).to_have_text("Conversation")
    owner.go_back()
    expect(owner.get_by_role("searchbox")).to_have_value("ZURICH")
    expect(owner.locator("#questions li")).to_have_count(1)


def test_the_visitors_question_is_used_only_on_request(owner):
    owner.get_by_role("link", name="Inbox", exact=True).click()
    card = owner.locator(".card", has_text="Êtes-vous à Zürich ?")
    question = card.get_by_label("The question, in your own words")
    expect(question).to_be_empty()
    card.get_by_role("button", name="Use the visitor's question").click()
    expect(question).to_have_value("Êtes-vous à Zürich ?")
    card.get_by_label("Your answer").fill("Non, je suis à Leeds.")
    card.get_by_role("button", name="Save the answer").click()
    expect(card.get_by_role("status")).to_contain_text("Visitors who ask this now get your answer.")
    expect(owner.locator("#undo")).to_contain_text("Last change: Saved an answer.")


def test_a_save_does_not_claim_the_wordings_that_it_misses(card):
    card.get_by_role("button", name="Save the answer").click()
    expect(card.get_by_role("status").first).to_contain_text("Visitors now get your answer to 1 of these 2 wordings.")
