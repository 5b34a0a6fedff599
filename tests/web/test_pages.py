import gzip
import re

import pytest

from tests.support import HTMX, eventually


@pytest.mark.parametrize("locale", ["en", "fr", "ja"])
@pytest.mark.parametrize("page", ["about", "posts", "posts/kafka", "fit", "contact"])
def test_every_page_in_every_language(sample, make_client, locale, page):
    response = make_client().get(f"/{locale}/{page}")
    assert f'<html lang="{locale}">' in response.text
    assert len(re.findall(rf'rel="alternate" hreflang="(\w\w)" href="http://localhost/\1/{page}"', response.text)) == 3
    assert not re.search(r"<script(?![^>]* (src=|type=.application/ld))|<style| style=| on\w+=", response.text)
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("accept", "locale"), [("fr-CA,en;q=0.5", "fr"), ("de,ja;q=0.2", "ja"), ("de", "en"), ("", "en")]
)
def test_the_root_follows_the_browser(sample, make_client, accept, locale):
    assert make_client().get("/", headers={"Accept-Language": accept}).location == f"/{locale}/about"


def test_the_sample_says_so(sample, make_client):
    client = make_client()
    assert "sample site" in client.get("/en/about").text
    sample.write("content/persona/en.md", "# Me\n\nHello.")
    assert "sample site" not in client.get("/en/about").text


def test_one_language_shows_one_language(client):
    assert "hreflang" not in client.get("/en/about").text
    assert "Leeds" in client.get("/fr/about").text


def test_a_broken_locale_file_is_reported_and_stops_nothing(site, make_client):
    site.write("content/locales/en.toml", '[text]\nsend = "{oops}"')
    client = make_client()
    assert ">Send<" in client.get("/en/about").text
    assert "oops" in str(client.clone.library.corpus.problems[0])


def test_errors_are_localized(client):
    response = client.get("/fr/posts/nope")
    assert (response.status_code, "Cette page n’existe pas" in response.text) == (404, True)


def test_a_citation_opens_its_section(site, make_client):
    site.post("en/deep.md", "## Use `C++` *well*\n\nSemaphores help.\n\n## Two {#own}\n\nx", title="Deep")
    client = make_client()
    assert (
        'href="/en/posts/deep#use-c-well"' in client.post("/en/ask", data={"question": "semaphores"}, headers=HTMX).text
    )
    page = client.get("/posts/deep", follow_redirects=True).text
    assert re.findall(r'<h2 id="(.*?)">', page) == ["use-c-well", "own"]
    assert "{#" not in page


def test_a_post_is_only_text_and_shows_only_its_own_images(site, make_client):
    for name in ("en/shown.png", "en/unused.png", "en/draft.png", "en/vector.svg", "../outside.png"):
        site.write(f"posts/{name}", b"image")
    (site.path / "posts/en/linked.png").symlink_to(site.path / "outside.png")
    images = "![a](shown.png) ![b](vector.svg) ![c](../../outside.png) ![d](linked.png) ![e](https://x.example/e.png)"
    site.post("en/x.md", f'{images} <b hx-get="/owner">bold</b> [j](javascript:alert(1)) [k](kafka.md) <!-- HIDDEN -->')
    site.post("en/draft.md", "![](draft.png)", draft="true")
    client = make_client()
    page = client.get("/en/posts/x").text.partition("<article")[2]
    assert re.findall(r'<img[^>]* src="(.*?)"', page) == ["/media/en/shown.png"]
    assert '<a href="/en/posts/kafka">k</a>' in page
    assert not any(bad in page for bad in ("hx-", "javascript:", "HIDDEN"))
    assert client.get("/media/en/shown.png").data == b"image"
    for name in ("unused.png", "draft.png", "vector.svg", "linked.png", "kafka.md", "../../outside.png"):
        assert client.get(f"/media/en/{name}").status_code == 404


@pytest.mark.parametrize(
    "path",
    ["/static/../data/secret_key", "/static/%2e%2e/data/secret_key", "/en/posts/..%2f..%2fdata%2fsecret_key", "/xx/about",
     "/static/a%00", "/static/" + "a" * 300, "/en/posts?page=-1", "/en/posts?page=9", "/en/answers", "/en/opinions/x"],
    ids=lambda path: path[:30],
)  # fmt: skip
def test_no_path_leads_outside(client, path):
    assert client.get(path).status_code == 404


def test_posts_come_and_go_without_a_restart(site, client):
    client.get("/en/about")
    site.post("en/new.md", "Fresh.", title="Fresh")
    (site.path / "posts/en/kafka.md").unlink()
    eventually(
        lambda: client.get("/en/posts/new").status_code == 200 and client.get("/en/posts/kafka").status_code == 404
    )


def test_the_owners_look_and_overrides(site, make_client):
    for name in ("static/me.jpg", "static/cv.pdf", "static/site.css"):
        site.write(name, "mine")
    site.write("templates/header.html", "MY HEADER")
    client = make_client(
        name="N <b>", photo="me.jpg", cv="cv.pdf", links={"Code": "https://x.example"}, accent="#ffff00"
    )
    page = client.get("/en/about").text
    assert all(
        part in page for part in ("MY HEADER", "N &lt;b&gt;", "/static/me.jpg?v=", "/static/cv.pdf?v=", ">Code<")
    )
    style = client.get(re.search(r'/static/site.css[^"]*', page)[0])
    assert (style.text, style.cache_control.immutable) == ("mine", True)
    assert "light-dark(#666600, #ffff00)" in client.get("/theme.css").text


def test_scripts_stay_small(client):
    sources = {"/embed.js", "/static/check.js"}
    for page in ("about", "embed", "fit"):
        sources.update(re.findall(r'<script[^>]* src="(.*?)[?"]', client.get(f"/en/{page}").text))
    assert "/static/vendor/htmx/htmx.min.js" in sources
    sizes = {source: len(gzip.compress(client.get(source).data)) for source in sources}
    assert sum(sizes.values()) < 25_000
    assert sizes["/embed.js"] < 2400


def test_only_the_embed_may_be_framed_and_only_by_listed_origins(site, make_client):
    client = make_client(embed_origins=["https://blog.example/"])
    for response in (client.get("/en/embed"), client.post("/en/ask?embed=1", data={"question": "Kafka?"})):
        assert response.headers["Content-Security-Policy"].endswith("frame-ancestors https://blog.example")
    assert client.get("/en/about").headers["X-Frame-Options"] == "DENY"
    assert client.get("/embed?locale=xx").location == "/en/embed"


def test_health_tells_ready_from_degraded(site, client):
    assert client.get("/healthz").json["status"] == "ready"
    site.write("content/persona/en.md", b"\xff")
    assert client.get("/healthz").json["degraded"] == ["content"]
