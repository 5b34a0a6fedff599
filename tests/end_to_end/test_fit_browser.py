"""A recruiter's report in a real browser."""

from playwright.sync_api import expect

from cloneapp.corpus.dates import today
from tests.browsing import send
from tests.support import serving

OFFER = "Data engineer at Acme\nRequirements\n- Kafka\n- Cobol"
TITLE = ".report:not(.open) .offer-lines > li:first-child > p"


def check(page, offer):
    page.fill("#offer", offer)
    page.click("form button.primary")


def expect_the_report(page):
    expect(page.locator(TITLE)).to_have_text("Data engineer at Acme")
    expect(page.locator(".matched > p").last).to_have_text("- Kafka")
    expect(page.locator("#offer")).to_be_hidden()


def test_a_report_is_kept_and_names_its_offer(sample, page):
    with serving(sample.path, CLONE_FIT_RATE_LIMIT="1/hour") as server:
        page.goto(f"{server.url}/en/fit")
        check(page, OFFER)
        expect_the_report(page)
        page.reload()
        expect_the_report(page)
        page.click(".report a[href*=contact]")
        page.wait_for_url("**/contact*")
        page.go_back()
        expect_the_report(page)
        page.click(".languages a[lang=fr]")
        page.wait_for_url("**/fr/fit")
        expect_the_report(page)
        expect(page.locator("#offer")).to_have_value(OFFER)

        page.emulate_media(media="print")
        expect(page.locator(TITLE)).to_be_visible()
        expect(page.get_by_text(f"Checked on {today()}")).to_be_visible()
        page.emulate_media(media="screen")

        page.click("#fit-form summary")
        check(page, "Another job")
        expect(page.locator("#notice .notice")).to_be_visible()
        expect(page.locator(".report")).to_have_count(0)
        expect(page.locator("#offer")).to_be_visible()
        expect(page.locator("#offer")).to_have_value("Another job")


def test_an_offer_from_the_chat_replaces_the_kept_one(sample, page):
    other = "Platform engineer, Lyon\nRequirements:\n- 5 years of Python\n- Terraform and Docker"
    with serving(sample.path) as server:
        page.goto(f"{server.url}/en/fit")
        check(page, OFFER)
        expect_the_report(page)
        page.goto(f"{server.url}/en/about")
        send(page, other)
        page.get_by_role("button", name="Check this").click()
        page.wait_for_url("**/en/fit")
        page.click(".languages a[lang=ja]")
        page.wait_for_url("**/ja/fit")
        expect(page.locator("#offer")).to_have_value(other)
        expect(page.locator(".report")).to_have_count(0)
