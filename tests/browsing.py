"""Steps of a conversation in a browser."""

from playwright.sync_api import expect

FIELD = "#chat-form textarea"


def send(page, question):
    page.locator(FIELD).fill(question)
    page.locator(FIELD).press("Enter")


def answered(page, count=1):
    expect(page.locator(".turn:not(.open) .quiet")).to_have_count(count)
