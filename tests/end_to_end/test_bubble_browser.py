"""The bubble in Chromium, on a blog of another origin."""

import http.server
import threading
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.answering.test_open_post import TEETH
from tests.browsing import FIELD, answered, send
from tests.support import KAFKA, PERSONA, ROOT, Site, require, serving

BUTTON = "clone-chat button"
PAGE = """<!doctype html><html lang="en"><head><title>Blog</title><meta name="viewport" content="width=device-width">
<script src="{clone}/embed.js" {options}></script></head><body><main><h1>Blog</h1></main>"""


@pytest.fixture(scope="module")
def blog(tmp_path_factory):
    """Every address gives a page with the bubble, whose tag takes its attributes from `?options=`."""
    blog = SimpleNamespace(requested=[])

    class Pages(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            blog.requested.append(self.headers["User-Agent"])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            options = parse_qs(urlsplit(self.path).query).get("options", ["defer"])[0]
            self.wfile.write(PAGE.format(clone=blog.clone, options=options).encode())

        def log_message(self, *_):
            pass

    site = Site(tmp_path_factory.mktemp("site"))
    site.write("content/persona/en.md", PERSONA)
    site.write("posts/en/kafka.md", KAFKA)
    site.post("en/été.md", TEETH, title="A day at the surgery")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Pages) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        blog.url = f"http://localhost:{host.server_port}"
        settings = {
            "CLONE_EMBED_ORIGINS": blog.url,
            "CLONE_POST_URL": f"{blog.url}/{{slug}}/",
            "CLONE_PHOTO": "sample-avatar.png",
            "CLONE_LOCAL_MODEL": "",
            "ANTHROPIC_API_KEY": "",
            "VOYAGE_API_KEY": "",
        }
        with serving(site.path, **settings) as server:
            blog.clone = server.url
            yield blog
        host.shutdown()


def opened(page, url):
    page.goto(url)
    page.click(BUTTON)
    frame = page.frame_locator("iframe")
    expect(frame.locator(FIELD)).to_be_focused()
    return frame


def test_it_shows_the_owner_and_falls_back_on_initials(blog, page):
    page.goto(blog.url)
    expect(page.get_by_role("button", name="Ada Example Ask my clone").locator("img")).to_be_visible()
    page.route("**/*.png*", lambda route: route.abort())
    page.reload()
    expect(page.locator(f"{BUTTON} b")).to_have_text("AE")


def test_it_follows_the_page_and_keeps_what_was_typed(blog, page):
    frame = opened(page, f"{blog.url}/kafka/index.html?utm_source=feed#replay")
    expect(frame.locator("cite")).to_have_text("Why we picked Kafka")
    frame.locator(FIELD).fill("What is this post")
    page.evaluate("history.pushState(null, '', '/été')")
    expect(frame.locator("cite")).to_have_text("A day at the surgery")
    page.keyboard.type(" about?\n")
    answered(frame)
    expect(frame.locator(".answer")).to_contain_text("one tooth fewer")

    frame.locator("#chat-post summary").click()
    frame.get_by_role("button", name="Tell me about “Anaesthetic”", exact=True).click()
    expect(frame.locator(".answer").last).to_contain_text("wore off")

    page.click(BUTTON)
    page.evaluate("history.pushState(null, '', '/tags/kafka/')")
    page.click(BUTTON)
    expect(frame.locator("cite")).to_have_count(0)
    assert all("Chrome" in agent for agent in blog.requested)  # the clone fetched no page


def test_a_very_long_address_still_opens_it(blog, page):
    frame = opened(page, f"{blog.url}/kafka/?from={'あ' * 900}")
    expect(frame.locator("cite")).to_have_text("Why we picked Kafka")


@pytest.mark.parametrize("loading", ["defer", "async", "class=blocking"])
def test_it_outlives_a_body_that_is_replaced_as_turbo_does(blog, page, loading):
    frame = opened(page, f"{blog.url}/?options={loading}")
    frame.locator(FIELD).fill("Half a question")
    page.evaluate("document.body.replaceWith(document.createElement('body'))")
    page.add_script_tag(url=f"{blog.clone}/embed.js")
    expect(page.locator(BUTTON)).to_have_count(1)
    expect(frame.locator(FIELD)).to_have_value("Half a question")

    page.click(BUTTON)
    page.evaluate("document.documentElement.lang = 'fr-CA'; document.querySelector('clone-chat').remove()")
    expect(page.locator(BUTTON)).to_contain_text("Interrogez mon clone")


def test_an_escape_that_cancels_a_word_does_not_close_it(blog, page):
    frame = opened(page, blog.url)
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        frame.locator(FIELD).dispatch_event("keydown", {"key": "Escape", **composing})
    send(frame, "Where do you live?")
    answered(frame)
    expect(page.locator("iframe")).to_be_visible()
    frame.locator(FIELD).press("Escape")
    expect(page.locator("iframe")).to_be_hidden()
    page.keyboard.press("Enter")
    expect(frame.locator(FIELD)).to_be_focused()


@pytest.mark.parametrize(("width", "height"), [(667, 320), (568, 320), (320, 480)])
def test_a_small_screen_leaves_room_for_the_answer(blog, page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    frame = opened(page, f"{blog.url}/kafka/")
    send(frame, "Where do you live?")
    answered(frame)
    assert frame.locator("#chat-log").bounding_box()["height"] > 130
    for part in (frame.locator(FIELD), frame.locator("#chat-title"), page.locator(BUTTON)):
        expect(part).to_be_in_viewport(ratio=1)


def test_on_a_phone_the_posts_questions_keep_their_room_after_four_turns(blog, page):
    page.set_viewport_size({"width": 360, "height": 640})
    frame = opened(page, f"{blog.url}/kafka/")
    for turn in range(1, 5):
        send(frame, f"Why did you pick Kafka, take {turn}?")
        answered(frame, turn)
    frame.locator("#chat-post summary").click()
    for part in (*frame.locator("#chat-post button").all(), frame.locator(FIELD)):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_an_unlisted_origin_gets_no_button_and_a_message(blog, page):
    with page.expect_console_message(lambda message: "embed_origins" in message.text):
        page.goto(blog.url.replace("localhost", "127.0.0.1"))
    expect(page.locator(BUTTON)).to_have_count(0)


@pytest.mark.parametrize(
    ("color", "text"),
    [("%23ffd700", 0), ("white", 0), ("oklch(0.9 0.1 200)", 0), ("%23e66", 0), ("navy", 255), ("nonsense", 255)],
)
def test_its_text_is_readable_on_any_colour(blog, page, color, text):
    page.goto(f"{blog.url}/?options=data-color='{color}'")
    expect(page.locator(BUTTON)).to_have_css("color", f"rgb({text}, {text}, {text})")


def test_axe_finds_nothing_in_the_button_or_the_chat(blog, page):
    axe = ROOT / "node_modules/axe-core/axe.min.js"
    require(axe.exists(), "axe-core (npm install --no-save axe-core)")
    opened(page, f"{blog.url}/été/?options=data-color='%23ffd700'")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for frame in page.frames:
            frame.evaluate(axe.read_text())
            assert frame.evaluate("axe.run({iframes: false})")["violations"] == []
