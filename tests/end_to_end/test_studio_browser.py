"""The studio's journeys in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from cloneapp.settings import load_settings
from cloneapp.web.login import make_login_path
from tests.cv_samples import CVS
from tests.support import PERSONA, ROOT, run, serving


def sign_in(tab, url, site):
    tab.goto(url + make_login_path(load_settings(site.path)))
    tab.get_by_role("button", name="Sign in as the owner").click()
    expect(tab.get_by_role("button", name="Sign out")).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def arrive(page, heading):
    expect(page.locator("h1")).to_have_text(heading)
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    return page


def test_from_an_empty_site_and_a_cv_to_a_page(site, phone):
    shutil.rmtree(site.path / "content")
    run("init", site.path)
    with serving(site.path) as server:
        sign_in(phone, server.url, site)
        arrive(phone, "Start from your CV")
        phone.get_by_label("Your CV").set_input_files(CVS / "cv.pdf")
        press(phone, "Make my draft")

        arrive(phone, "Check your draft")
        phone.get_by_label("Your name").fill("Ada Example")
        draft = phone.get_by_label("Your draft")
        draft.fill(f"Hobbies\n\nCall 07700 900456\n\n{draft.input_value()}")
        draft.press("Control+Home")
        press(phone, "Heading")
        expect(phone.locator("#preview h2").first).to_have_text("Hobbies")
        expect(phone.get_by_label("Call 07700 900456")).to_be_checked()
        phone.get_by_label("Call 07700 900456").uncheck()
        expect(phone.locator("#preview")).to_contain_text("900456")
        press(phone, "Approve and publish")

        arrive(phone, "Answer what recruiters ask first")
        phone.get_by_label("When could you start?").fill("In March")
        press(phone, "Save and continue")

        arrive(phone, "Add your photo and links")
        phone.get_by_label("Photo").set_input_files(ROOT / "static/sample-avatar.png")
        press(phone, "Save and continue")

        arrive(phone, "Choose the pages to use")
        phone.get_by_role("switch").click()
        expect(phone.get_by_role("switch")).not_to_be_checked()
        expect(phone.locator("#undo")).to_contain_text("Left a source out")
        phone.get_by_role("link", name="Continue").click()

        arrive(phone, "Try your clone")
        phone.get_by_role("link", name="Rehearse").click()
        arrive(phone, "Rehearsal")
        phone.get_by_role("link", name="See your page").click()
        arrive(phone, "Ada Example")
        for text in ("Globex", "In March", "900456"):
            expect(phone.locator(".writing")).to_contain_text(text)
        expect(phone.locator(".writing")).not_to_contain_text("900123")
        expect(phone.locator("img.photo")).to_be_visible()


def test_claude_reads_an_upload_while_the_page_waits(site, claude, page):
    job = {"name": "Globex", "position": "Staff engineer", "highlights": ["Moved billing", "Won a prize"]}
    claude.structured["work"] = {"language": "en", "basics": {"name": "Ada Example"}, "work": [job]}
    claude.lies = ["prize"]
    with serving(site.path) as server:
        sign_in(page, server.url, site)
        page.goto(f"{server.url}/owner/setup/cv")
        page.get_by_label("Your CV").set_input_files(CVS / "cv.pdf")
        page.get_by_label("Let Claude read it").check()
        press(page, "Make my draft")

        arrive(page, "Check your draft")
        expect(page.get_by_role("button", name="Let Claude read it")).to_have_count(0)
        editor, preview = page.locator("#text").bounding_box(), page.locator("#preview").bounding_box()
        assert preview["x"] > editor["x"] + editor["width"]
        expect(page.locator("#preview")).not_to_contain_text("prize")
        page.get_by_label("Won a prize").uncheck()
        expect(page.locator("#preview")).to_contain_text("prize")
        page.get_by_role("radio", name="Your CV").check()
        expect(page.locator("#source")).to_be_visible()
        press(page, "Approve and publish")
        arrive(page, "Answer what recruiters ask first")
        assert "- Won a prize\n" in (site.path / "content/persona/en.md").read_text()
        assert (site.path / "content/persona/_en.old.md").read_text() == PERSONA


def test_typed_text_outlives_a_conflict_an_ended_session_and_an_undo(site, page):
    persona = site.path / "content/persona/en.md"
    with serving(site.path) as server:
        sign_in(page, server.url, site)
        page.goto(f"{server.url}/owner/persona")
        page.get_by_label("Your persona").fill("Mine, typed at length.")
        expect(page.locator("#preview")).to_contain_text("Mine, typed")

        page.context.clear_cookies()
        press(page, "Save")
        expect(page.locator(".failure")).to_contain_text("You are signed out")
        sign_in(page.context.new_page(), server.url, site)
        press(page, "Save")
        expect(page.locator(".failure")).to_contain_text("try once more")

        persona.write_text(f"{PERSONA}\nBy hand.\n")
        press(page, "Save")
        expect(page.locator(".failure")).to_contain_text("By hand.")
        assert "Mine" not in persona.read_text()
        page.get_by_label("Replace that").check()
        press(page, "Save")
        expect(page.locator("#undo")).to_contain_text("Saved your persona")
        assert persona.read_text() == "Mine, typed at length.\n"

        page.wait_for_load_state()
        press(page, "Undo")
        expect(page.locator("#preview")).to_contain_text("By hand.")


def test_a_message_outlives_a_change_of_language(site, page):
    site.write("content/persona/fr.md", "Je vis à Lyon.")
    with serving(site.path) as server:
        page.goto(f"{server.url}/en/contact")
        for field, text in (("name", "Sam"), ("email", "sam@example.org"), ("message", "Bonjour !")):
            page.fill(f"#{field}", text)
        page.get_by_role("link", name="Français").click()
        expect(page.get_by_label("Votre message")).to_have_value("Bonjour !")
        page.locator("button.primary").click()
        expect(page.locator("main")).to_contain_text("sam@example.org")
        page.wait_for_load_state()
        page.goto(f"{server.url}/en/contact")
        expect(page.locator("#message")).to_be_empty()
