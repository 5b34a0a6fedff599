import http.server
import json
import threading

import pytest
from playwright.sync_api import expect

from cloneapp.settings import load_settings
from cloneapp.web.login import make_login_path
from tests.browsing import FIELD, answered, send
from tests.fakes import Reply
from tests.support import ROOT, eventually, require, serving, serving_in_thread


@pytest.fixture
def chat(site, claude, make_client, page):
    with serving_in_thread(make_client(triage_model="").application) as url:
        page.goto(f"{url}/en/about")
        yield page


def test_an_answer_streams_and_the_conversation_survives_opening_a_source(chat, claude):
    claude.says("I **picked** it [1].\n\nIt ", "replays.", gate=(gate := threading.Event()))
    send(chat, "Have you used <b>Kafka</b>?")
    expect(chat.locator(".turn.open strong")).to_have_text("picked")
    expect(chat.locator("#chat-spoken")).to_be_empty()
    send(chat, "A second submit")
    gate.set()
    answered(chat)
    expect(chat.locator(".question")).to_contain_text("<b>Kafka</b>")
    expect(chat.locator("#chat-spoken")).to_contain_text("It replays")
    expect(chat.locator(FIELD)).to_have_value("A second submit")
    assert len(claude.answers) == 1

    chat.click(".sources a")
    chat.get_by_role("link", name="Read it in full").click()
    chat.get_by_role("link", name="Ask my clone").click()
    chat.get_by_role("button", name="Helpful", exact=True).click()
    expect(chat.locator(".thumbs")).to_contain_text("Thank you")
    send(chat, "Why?")
    answered(chat, 2)
    chat.click("#chat-new")
    send(chat, "Kafka?")
    eventually(lambda: len(claude.answers) == 3)
    assert [len(request["messages"]) for request in claude.answers] == [1, 3, 1]


def test_the_wait_names_each_step_and_a_selection_outlives_the_next_sentence(chat, claude):
    claude.says("I picked Kafka for replay. It ", "works. Really.", gate=(written := threading.Event()))
    verdict = {"verdicts": [{"verdict": "no_claim", "lines": []}]}
    claude.structured["verdicts"] = Reply([json.dumps(verdict)], gate=(checked := threading.Event()))
    send(chat, "Kafka?")
    expect(chat.locator(".progress")).to_have_text("Checking it against: Why we picked Kafka", use_inner_text=True)
    claude.structured.clear()
    checked.set()
    expect(chat.locator(".progress")).to_have_count(0)
    chat.locator(".answer p").evaluate("p => getSelection().setBaseAndExtent(p.firstChild, 2, p.firstChild, 14)")
    written.set()
    answered(chat)
    expect(chat.locator(".answer")).to_contain_text("Really")
    assert chat.evaluate("`${getSelection()}`") == "picked Kafka"


def test_keys(chat, claude):
    chat.locator(FIELD).fill("てんしょく")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        chat.locator(FIELD).dispatch_event("keydown", {"key": "Enter", **composing})
    chat.locator(FIELD).press("Shift+Enter")
    expect(chat.locator(FIELD)).to_have_value("てんしょく\n")
    chat.keyboard.press("Shift+Tab")
    chat.keyboard.press("Enter")
    answered(chat)
    expect(chat.locator(FIELD)).to_be_focused()
    expect(chat.locator(FIELD)).to_have_value("てんしょく\n")
    assert [request["messages"][0]["content"] for request in claude.answers] == ["What is “Why we picked Kafka” about?"]


def test_stop_then_a_broken_stream_then_retry(chat, claude):
    claude.script = [Reply(["Some words. And "], "hang"), Reply(["Other words. And "], "overloaded"), Reply()]
    send(chat, "Kafka?")
    expect(chat.locator(".answer")).to_contain_text("Some words")
    chat.click("#chat-stop")
    eventually(claude.hung_up.is_set)
    for words in ("Some words", "Other words"):
        expect(chat.locator(".answer")).to_contain_text(words)
        expect(chat.locator(".flag", has_text="cut short")).to_have_count(1)
        expect(chat.locator("#chat-send")).to_be_visible()
        chat.get_by_role("button", name="Try again").last.click()
    expect(chat.locator(".answer")).to_contain_text("for its replay")
    assert [len(request["messages"]) for request in claude.answers] == [1, 1, 1]


@pytest.mark.parametrize("gap_ms", [40, 120, 200])
def test_two_clicks_on_send_ask_once(chat, claude, gap_ms):
    claude.says("Some words. And ", "the end.", gate=(gate := threading.Event()))
    chat.locator(FIELD).fill("Kafka?")
    # Timed inside the page, so that a busy machine cannot stretch the gap.
    chat.evaluate(
        """gap => new Promise(done => {
            const shown = () => document.querySelector("#chat-form button:not([hidden])");
            shown().click();
            setTimeout(() => done(shown().click()), gap);
        })""",
        gap_ms,
    )
    expect(chat.locator(".answer")).to_contain_text("Some words")
    gate.set()
    answered(chat)
    assert (chat.locator(".flag").count(), len(claude.answers)) == (0, 1)


def test_a_slow_double_click_does_not_stop_the_answer(chat, claude):
    claude.says("Some words. And ", "the end.", gate=(gate := threading.Event()))
    chat.locator(FIELD).fill("Kafka?")
    chat.click("#chat-send")
    expect(chat.locator(".answer")).to_contain_text("Some words")
    expect(chat.locator("#chat-stop")).to_be_enabled()
    chat.hover("#chat-stop")
    chat.mouse.down(click_count=2)
    chat.mouse.up(click_count=2)
    gate.set()
    expect(chat.locator("#chat-send")).to_be_visible()
    assert (chat.locator(".flag").count(), len(claude.answers)) == (0, 1)


def test_a_stopped_turn_keeps_its_sources_and_is_followed_up(chat, claude):
    claude.script = [Reply(["I picked Kafka to replay [1]. Then we "], "hang"), Reply()]
    send(chat, "Kafka?")
    chat.click(".citation")
    expect(chat.locator(".proof:visible")).to_contain_text("can replay events")
    chat.click("#chat-stop")
    expect(chat.locator(".flag")).to_contain_text("cut short")
    chat.reload()
    expect(chat.locator(".sources")).to_contain_text("Why we picked Kafka")
    send(chat, "How long did it take?")
    answered(chat)
    question, answer, _ = claude.answers[1]["messages"]
    assert (question["content"], answer["content"]) == ("Kafka?", "I picked Kafka to replay. […]")


def test_a_citation_or_a_source_shows_its_passage_in_place(chat, claude):
    claude.says("I picked Kafka to replay [1].\n\nI live in Leeds [0].")
    send(chat, "Kafka?")
    answered(chat)
    chat.locator(FIELD).fill("Half a quest")
    proof, citation = chat.locator(".proof:visible"), chat.locator(".citation").first
    citation.press("Enter")
    expect(proof).to_be_focused()
    for text in ("Why we picked Kafka", "2021-03-04", "can replay events"):
        expect(proof).to_contain_text(text)
    chat.keyboard.press("Escape")
    expect(citation).to_be_focused()
    expect(proof).to_have_count(0)

    chat.locator(".sources").get_by_role("link", name="About").click()
    expect(proof.locator("blockquote")).to_have_text("Location: Leeds, UK")
    with chat.expect_navigation():
        proof.get_by_role("link").click()
    expect(chat.locator(FIELD)).to_have_value("Half a quest")


def test_a_citation_is_in_one_piece_at_every_width(chat, claude):
    claude.says("I picked Kafka because billing could replay a week of deliveries. [1]")
    send(chat, "Kafka?")
    answered(chat)
    pieces = chat.locator(".citation").evaluate(
        """citation => Array.from({length: 200}, (_, extra) => {
            citation.parentElement.style.width = `${150 + extra}px`;
            return citation.getClientRects().length;
        })"""
    )
    assert set(pieces) == {1}


def test_a_lead_keeps_its_conversation_by_way_of_other_pages(chat):
    send(chat, "Kafka?")
    answered(chat)
    token = chat.locator(".turn").get_attribute("data-conversation")
    for name in ("Posts", "Contact"):
        chat.locator("header.site").get_by_role("link", name=name, exact=True).click()
    expect(chat.locator("[name=after]")).to_have_value(token)


def test_the_view_follows_until_the_visitor_scrolls_up(chat, claude):
    claude.says(*["A line.\n\n"] * 40, "More.\n\n" * 20, pause=0.04, gate=(gate := threading.Event()))
    send(chat, "Kafka?")
    expect(chat.locator(".answer p", has_text="A line")).to_have_count(40)
    log = chat.locator("#chat-log")
    eventually(lambda: log.evaluate("log => log.scrollTop") > 200)
    log.evaluate("log => log.scrollTop = 50")
    gate.set()
    answered(chat)
    assert log.evaluate("log => log.scrollTop") == 50
    claude.says("Short.")
    send(chat, "And why?")
    answered(chat, 2)
    expect(chat.locator(".question").last).to_be_in_viewport()


def test_sources_and_suggestions_do_not_push_a_streamed_answer_out_of_view(chat, claude):
    chat.set_viewport_size({"width": 360, "height": 400})
    claude.says(*["A line [1].\n\n"] * 20, "Nearly there [0].\n\n", "The end.", pause=0.05)
    send(chat, "Kafka?")
    answered(chat)
    for text in ("Nearly there", "The end."):
        expect(chat.locator(".answer p", has_text=text)).to_be_in_viewport(ratio=1)


def test_a_limit_or_a_proxys_error_page_keeps_the_question(site, page):
    with serving(site.path, CLONE_RATE_LIMIT="1/minute") as server:
        page.goto(f"{server.url}/en/about")
        send(page, "Kafka?")
        answered(page)
        send(page, "Kept?")
        expect(page.locator("#notice")).to_contain_text("try again in")
        page.route("**/ask", lambda route: route.fulfill(status=502, body="<title>Bad Gateway</title>Bad Gateway"))
        page.click("#chat-send")
        expect(page.locator("#notice")).to_contain_text("could not be reached")
        expect(page.locator(FIELD)).to_have_value("Kept?")
        assert "Gateway" not in page.content()


def test_without_javascript(site, claude, browser):
    with serving(site.path) as server, browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{server.url}/en/about")
        page.get_by_role("button", name="What is “Why we picked Kafka” about?").click()
        page.locator(FIELD).fill("Why Kafka?")
        page.click("#chat-send")
        expect(page.locator(".turn")).to_have_count(2)
        assert len(claude.answers[-1]["messages"]) == 3
        page.get_by_role("button", name="Helpful", exact=True).click()
        expect(page.get_by_text("Thank you for the feedback")).to_be_in_viewport()
        expect(page.locator(".sources")).to_have_count(2)
        page.locator(".citation").last.click()
        expect(page.locator("h1")).to_have_text("Why we picked Kafka")


def test_the_bot_check_passes_once_and_renews_itself(site, claude, page):
    with serving(site.path, CLONE_BOT_CHECK="true") as server:
        checks = []
        page.on(
            "request", lambda request: request.url.endswith("/check") and request.method == "POST" and checks.append(1)
        )
        page.route(
            "**/check",
            lambda r: (
                r.fulfill(json={"pass": "expired"}) if r.request.method == "POST" and len(checks) < 2 else r.fallback()
            ),
        )
        page.goto(f"{server.url}/en/about")
        for count in (1, 2):
            send(page, "Kafka?")
            answered(page, count)
            page.reload()
        assert (len(claude.answers), len(checks), page.context.cookies()) == (2, 2, [])


def test_while_the_bot_check_hangs_progress_shows_and_stop_works_and_quotes_follow(site, claude, page):
    with serving(site.path, CLONE_BOT_CHECK="true") as server:
        page.route("**/check", lambda _: None)
        page.clock.install()
        page.goto(f"{server.url}/en/about")
        send(page, "Why Kafka?")
        expect(page.locator("#notice")).to_contain_text("Checking your browser")
        page.click("#chat-stop")
        expect(page.locator("#notice")).to_be_empty()
        expect(page.locator(FIELD)).to_have_value("Why Kafka?")
        page.click("#chat-send")
        expect(page.locator("#notice")).to_contain_text("Checking your browser")
        page.clock.fast_forward("00:20")
        expect(page.locator(".answer")).to_contain_text("comes closest")
        page.unroute_all(behavior="ignoreErrors")


def test_the_bubble_on_another_origin(site, claude, page):
    class Host(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            style = "<style>button, iframe, p { color: red !important; display: none }</style>"
            self.wfile.write(
                f'<html lang="en">{style}<h1>Blog</h1><script src="{server.url}/embed.js"></script>'.encode()
            )

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Host) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        origin, loaded = f"http://localhost:{host.server_port}", []
        with serving(site.path, CLONE_EMBED_ORIGINS=origin) as server:
            page.add_init_script(
                "Object.defineProperty(window, 'sessionStorage', {get() { throw new Error('blocked') }})"
            )
            page.on("request", lambda request: loaded.append(request.url))
            page.goto(origin)
            assert [url for url in loaded if url.startswith(server.url)] == [f"{server.url}/embed.js"]
            bubble, frame = page.get_by_role("button", name="Ask my clone"), page.frame_locator("iframe")
            expect(bubble).to_have_css("color", "rgb(255, 255, 255)")
            bubble.press("Enter")
            for count, question in enumerate(("Kafka?", "Why?"), 1):
                send(frame, question)
                answered(frame, count)
            frame.locator(FIELD).press("Escape")
            expect(bubble).to_be_focused()
            assert len(claude.answers[1]["messages"]) == 3
        host.shutdown()


def test_every_page_fits_a_phone_and_axe_finds_nothing_serious(sample, page):
    axe = ROOT / "node_modules/axe-core/axe.min.js"
    require(axe.exists(), "axe-core (npm install --no-save axe-core)")
    page.set_viewport_size({"width": 360, "height": 740})

    def audit():
        page.evaluate(axe.read_text())
        assert page.evaluate("document.documentElement.scrollWidth") == 360, page.url
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            found = page.evaluate("axe.run()")["violations"]
            assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == [], (
                page.url
            )

    with serving(sample.path) as server:
        page.goto(f"{server.url}/en/about")
        for count, question in enumerate(("What is your stack?", "Why Kafka?", "Cobol?"), 1):
            send(page, question)
            answered(page, count)
        page.click(".citation")
        audit()
        page.goto(f"{server.url}/fr/fit")
        page.fill("#offer", "Profil\n- Kafka\n- Cobol")
        page.click("button.primary")
        expect(page.locator(".report:not(.open) .matched").first).to_be_visible()
        audit()
        for path in ("/ja/about", "/ja/posts", "/en/posts/postgres-migration", "/fr/contact", "/en/embed", "/en/nope"):
            page.goto(server.url + path)
            audit()
        page.goto(server.url + make_login_path(load_settings()))
        page.click("button.primary")
        for name in ("Overview", "Leads", "Conversations", "Why Kafka?", "Inbox"):
            page.get_by_role("link", name=name, exact=True).click()
            page.wait_for_load_state()
            audit()
        page.get_by_label("The question").first.fill("Do you know Cobol?")
        page.get_by_label("Your answer").first.fill("No.")
        page.get_by_role("button", name="Save the answer").first.click()
        page.get_by_role("button", name="Add it").click()
        expect(page.locator(".notice")).to_contain_text("golden.jsonl")
