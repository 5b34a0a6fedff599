"""What `cloneapp sync` does when a post is withdrawn, a site is walled off, or a source fails."""

import errno
import json
import time

import pytest

from cloneapp.monitoring import alerts
from cloneapp.sync import limits
from tests.published import PROSE, held_posts, names, page, rss, sitemap, sitemap_index, sync
from tests.support import ask, lines, run, sign_in

NOINDEX = '<meta name="robots" content="noindex, follow">'
TWELVE = [f"p{number:02}" for number in range(12)]
SECRET = "I once ran a zeppelin ferry."
CASINOS = "<p>This domain may be for sale. Related searches: the best online casinos, cheap flights and loans.</p>"


def holders(site, text="zeppelin"):
    """The files under data/ that hold the text."""
    return [path for path in site.path.glob("data/**/*") if path.is_file() and text.encode() in path.read_bytes()]


def post_files(site):
    return {path: path.read_bytes() for path in site.path.glob("data/synced/**/*.md")}


def reasons():
    return [line["reason"] for line in lines(run("check", "--json")) if line["reason"]]


@pytest.fixture
def synced(web):
    """A site with the posts a and b, synced once. Its `lastmod` never changes."""
    web.pages["/b/"] = page("Ferries", f"<p>{SECRET}</p>")
    web.publish("a", "b", modified="2024-03-04")
    sync(web.url)
    return web


@pytest.fixture
def sent(web, monkeypatch):
    bodies = []
    monkeypatch.setenv("CLONE_NOTIFY_URLS", f"json://{web.url.removeprefix('http://')}")
    monkeypatch.setattr(alerts, "_send", lambda url, title, body: bodies.append(body) or True)
    return bodies


def test_an_edit_is_seen_though_lastmod_is_the_same(site, synced):
    synced.pages["/b/"] = page("Ferries")
    synced.requests.clear()
    assert "0 added, 1 changed, 0 removed, 1 unchanged" in sync()
    assert {("/a/", 304), ("/b/", 200)} <= set(synced.requests)
    assert holders(site) == []


@pytest.mark.parametrize(
    "answer",
    [
        *((status, {}) for status in (204, 401, 402, 403, 404, 410, 451)),
        page("Ferries", f"<p>{SECRET}</p>", head=NOINDEX),
        (200, {"X-Robots-Tag": "noindex"}, page("Ferries")),
        (200, {"X-Robots-Tag": "GPTBot: nofollow, googlebot: noindex"}, page("Ferries")),
        (200, {"X-Robots-Tag": "max-snippet: 0, none"}, page("Ferries")),
        page("Ferries", '<form class="post-password-form"><input type="password"></form>'),
        page("Ferries", ""),
        "",
        (200, {"Content-Type": "application/json"}, "{}"),
        (301, {"Location": "/a/"}),
        (302, {"Location": "/"}),
        (302, {"Location": "/login/?next=/b/"}),
        (302, {"Location": "https://login.example.org/"}),
        '<meta http-equiv="refresh" content="0; url=/a/">',
    ],
)
def test_a_withdrawn_post_is_kept_aside_and_returns(site, synced, answer):
    before, published = post_files(site), synced.pages["/b/"]
    synced.pages.update({"/b/": answer, "/login/?next=/b/": page("Sign in")})
    assert "1 removed" in sync()
    assert names(site) == ["a"]
    assert [path.parent.name for path in holders(site)] == ["withdrawn"]
    assert "0 removed" in sync()
    synced.pages["/b/"] = published
    assert "1 added" in sync()
    assert post_files(site) == before


def test_a_kept_aside_post_reaches_no_visitor_and_no_other_file(site, synced, make_client, claude):
    client = make_client()
    assert "zeppelin" in client.get("/en/posts/b").text
    synced.pages["/b/"] = (403, {})
    sync()
    client.clone.library.refresh()
    assert client.get("/en/posts/b").status_code == 404
    ask(client.clone, "Did you run a ferry?")
    assert "zeppelin" not in json.dumps(claude.requests)
    assert len(holders(site)) == 1
    assert reasons() == [
        "It was withdrawn from its source (the site refuses to show it). It returns by itself with its page."
    ]


@pytest.mark.parametrize("is_kept_aside_first", [True, False])
def test_force_deletes_for_good(site, synced, is_kept_aside_first):
    synced.publish("a")
    if is_kept_aside_first:
        sync()
    assert f"would delete {synced.url}/b/" in sync("--force", "--dry-run")
    assert holders(site)
    assert f"deleted {synced.url}/b/" in sync("--force")
    assert holders(site) == []
    assert names(site) == ["a"]


def test_many_posts_go_at_once_with_one_alert(site, web, sent, make_client):
    web.publish(*TWELVE)
    sync(web.url)
    web.publish(*TWELVE[:2], "new")
    assert "1 added, 0 changed, 10 removed" in sync()
    sync()
    assert names(site) == ["new", *TWELVE[:2]]
    assert len(sent) == 1
    assert "10 posts" in sent[0]
    assert make_client().get("/healthz").json["status"] == "ready"


@pytest.mark.parametrize("how", ["empty sitemap", "private", "gone"])
def test_every_post_can_go_and_the_owner_is_told(site, synced, make_client, how):
    pages = dict(synced.pages)
    if how == "empty sitemap":
        synced.publish()
    else:
        synced.pages = dict.fromkeys(pages, (401 if how == "private" else 404, {}))
    assert "All its posts are out of use" in sync(exit_code=1)
    assert names(site) == []
    client = make_client()
    assert client.get("/healthz").json["degraded"] == ["sync"]
    synced.pages = pages
    sync()
    assert names(site) == ["a", "b"]
    assert client.get("/healthz").json["degraded"] == []


BROKEN_LISTS = [
    ("/", (503, {})),
    ("/robots.txt", (500, {})),
    ("/sitemap.xml", (500, {})),
    ("/sitemap.xml", (404, {})),
    ("/sitemap.xml", ""),
    ("/sitemap.xml", "<html>Back soon</html>"),
    ("/sitemap.xml", sitemap("/a/", "/b/")[:-45]),
    ("/sitemap.xml", sitemap_index("/missing.xml")),
]


@pytest.mark.parametrize(("path", "answer"), [*BROKEN_LISTS, ("/b/", (500, {})), ("/b/", (408, {}))])
def test_an_outage_changes_nothing(site, synced, make_client, path, answer):
    before = post_files(site)
    synced.pages[path] = answer
    assert "Nothing was removed" in sync(exit_code=1)
    assert post_files(site) == before
    assert make_client().get("/healthz").json["status"] == "ready"


@pytest.mark.parametrize(("path", "answer"), BROKEN_LISTS)
def test_a_post_is_withdrawn_even_while_the_site_cannot_be_listed(site, synced, path, answer):
    synced.pages.update({path: answer, "/b/": (404, {})})
    sync(exit_code=1)
    assert names(site) == ["a"]


def test_an_outage_that_lasts_degrades_the_site(site, synced, make_client, monkeypatch):
    synced.close()
    sync(exit_code=1)
    client = make_client()
    sign_in(client)
    assert "could not be fetched" in client.get("/owner/", follow_redirects=True).text
    later = time.time() + limits.PATIENCE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    sync(exit_code=1)
    assert client.get("/healthz").json["degraded"] == ["sync"]
    assert names(site) == ["a", "b"]


WALLS = {
    "parked": lambda path: page("example.org is for sale", CASINOS),
    "noindex": lambda path: page("Back soon", head=NOINDEX),
    "login": lambda path: page("Sign in", f'<form action="/?next={path}"><input type="password"></form>'),
    "echo": lambda path: page("Maintenance", f"<p>{path} is down. Request {hash(path):x}, at 10:00:{len(path)}.</p>"),
    "rotating": lambda path: page("For sale", f"{CASINOS}<p>Offer {sum(path.encode())} of the day.</p>"),
    "script": lambda path: "<title>Loading</title><script>location = '/lander'</script>",
    "redirect": lambda path: page("Back soon", CASINOS) if path == "/wall/" else (302, {"Location": "/wall/"}),
    "elsewhere": lambda path: (302, {"Location": f"https://login.example.org/?next={path}"}),
}


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize("lists", ["sitemap", "walled sitemap", "links"])
def test_a_wall_overwrites_nothing(site, web, wall, lists):
    web.publish(*TWELVE[:4])
    if lists == "links":
        del web.pages["/sitemap.xml"]
        web.pages["/"] = page("Home", "".join(f'<a href="/{name}/">{name}</a>' for name in TWELVE[:4]))
    sync(web.url)
    before, pages = post_files(site), dict(web.pages)
    walled = [path for path in (*pages, "/wall/") if (path, lists) != ("/sitemap.xml", "sitemap")]
    web.pages.update({path: WALLS[wall](path) for path in walled})
    for flags in ([], ["--force"]):
        assert "Nothing was overwritten" in sync(*flags, exit_code=1)
        assert post_files(site) == before
    web.pages = pages
    assert "4 unchanged" in sync()


def test_the_owner_is_told_of_a_wall_until_it_goes(site, web, sent, make_client):
    web.publish(*TWELVE[:3])
    sync(web.url)
    client, pages = make_client(), dict(web.pages)
    sign_in(client)
    web.pages = dict.fromkeys(pages, page("For sale", CASINOS))
    sync("--dry-run", exit_code=1)
    assert client.get("/healthz").json["degraded"] == []
    sync(exit_code=1)
    sync(exit_code=1)
    assert client.get("/healthz").json["degraded"] == ["sync"]
    assert "maintenance, login or parked page" in client.get("/owner/", follow_redirects=True).text
    assert len(sent) == 1
    web.pages = pages
    sync()
    assert client.get("/healthz").json["degraded"] == []
    assert "parked" not in client.get("/owner/", follow_redirects=True).text


def test_a_wall_is_no_first_post(site, web):
    web.publish(*TWELVE[:3])
    web.pages.update({f"/{name}/": page("For sale", CASINOS) for name in TWELVE})
    assert "parked page" in sync(web.url, exit_code=1)
    assert names(site) == []


def test_a_wall_before_some_posts_takes_them_out_of_use(site, web):
    web.publish(*TWELVE[:5])
    sync(web.url)
    web.pages.update({f"/{name}/": page("Members only", CASINOS) for name in TWELVE[:3]})
    assert "out of use until they return" in sync(exit_code=1)
    assert names(site) == TWELVE[3:5]
    assert holders(site, "casinos") == []
    sync("--force")
    sync()


def test_one_post_behind_the_sites_page_for_missing_addresses_is_withdrawn(site, synced):
    synced.pages["/b/"] = synced.missing = page("Not found", "<p>There is nothing at this address any more.</p>")
    assert "0 changed, 1 removed" in sync()


def test_a_parked_home_page_does_not_replace_a_bio(site, web):
    web.pages.update({"/": page("Ada", f'<p>{SECRET} {PROSE}</p><a href="/a/">A</a>', date=""), "/a/": page("A")})
    sync(web.url)
    web.pages = {"/": page("For sale", CASINOS * 2)}
    sync(exit_code=1)
    assert holders(site, "casinos") == []
    assert holders(site)


def test_posts_that_only_resemble_each_other_are_no_wall(site, web):
    web.pages.update({f"/{name}/": page("Notes", f"<p>{PROSE} Week {name}.</p>") for name in "123"})
    web.pages.update({f"/{code}/kafka/": page("Kafka") for code in ("en", "fr", "de")})
    web.publish(*"123", "en/kafka", "fr/kafka", "de/kafka")
    assert "6 added" in sync(web.url)
    web.pages["/1/"] = page("A better title")
    assert "1 changed" in sync()


@pytest.mark.parametrize("flag", ["draft: true", "Draft: yes", "published: false", "private: true", "clone: false"])
def test_a_flag_in_a_synced_file_outlasts_every_run(site, synced, flag):
    (file,) = holders(site)
    text = file.read_text()
    file.write_text(text.replace("title:", f"{flag}\ntitle:"))
    published = page("Ferries", f"<p>{SECRET} Twice.</p>")
    for answer in (published, (404, {}), published):
        synced.pages["/b/"] = answer
        sync("--refresh", "--force")
        assert names(site) == ["a"]
    file.write_text(text)
    sync()
    assert "Twice" in held_posts(site.path)[f"{synced.url}/b/"].body


def test_a_held_back_post_stays_out_at_a_new_address(site, synced):
    (file,) = holders(site)
    file.write_text(file.read_text().replace("title:", "draft: true\ntitle:"))
    synced.pages["/moved/"] = synced.pages["/b/"]
    synced.publish("a", "moved")
    sync()
    assert names(site) == ["a"]


def test_a_running_server_takes_a_new_source(site, web, make_client):
    client = make_client()
    web.publish("a")
    sync(web.url)
    client.clone.library.refresh()
    assert client.get("/en/posts/a").status_code == 200


@pytest.mark.parametrize("answer", [(404, {}), (403, {}), page("B", "")])
@pytest.mark.parametrize("first_source", ["/", "/feed.xml"])
def test_a_stale_feed_does_not_bring_a_post_back(site, web, answer, first_source):
    whole = f"<content:encoded>{SECRET}</content:encoded>"
    web.publish("a", "b")
    web.pages["/feed.xml"] = rss(web.url, ("a", ""), ("b", whole))
    sync(web.url + first_source)
    sync(f"{web.url}/feed.xml")
    web.pages["/b/"] = answer
    sync()
    sync()
    assert names(site) == ["a"]


def test_a_full_disk_is_named_and_posts_are_still_withdrawn(site, synced, monkeypatch):
    def write_nothing(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    synced.publish("new", "a")
    monkeypatch.setattr("os.fsync", write_nothing)
    output = sync(exit_code=1)
    assert f"{site.path}/data/synced cannot be written (No space left on device). Free some space" in output
    assert names(site) == ["a"]


def test_a_deleted_source_is_out_of_use_at_once_and_returns(site, synced, make_client):
    client, settings = make_client(), site.path / "content/site.toml"
    written = settings.read_text()
    settings.write_text("")
    client.clone.library.refresh()
    assert client.get("/en/posts/b").status_code == 404
    assert all("[[sources]]" in reason for reason in reasons())
    assert "out of use" in sync()
    settings.write_text(written)
    client.clone.library.refresh()
    assert "zeppelin" in client.get("/en/posts/b").text
    settings.write_text("")
    assert make_client().get("/en/posts/b").status_code == 404
    sync("--force")
    assert holders(site) == []


def test_a_post_that_returns_is_not_embedded_again(site, synced, voyage):
    assert run("index").exit_code == 0
    published, paid = synced.pages["/b/"], len(voyage.requests)
    synced.pages["/b/"] = (404, {})
    assert len(holders(site)) > 1
    sync()
    assert [path.parent.name for path in holders(site)] == ["withdrawn"]
    assert run("index").exit_code == 0
    synced.pages["/b/"] = published
    sync()
    assert run("index").exit_code == 0
    assert len(voyage.requests) == paid > 0


def test_the_owner_can_take_back_a_post_that_was_taken_for_a_sample(site, synced):
    synced.pages["/b/"] = page("Ferries", f"<p>This is a sample post. {SECRET}</p>")
    assert "a theme's sample page" in sync()
    (file,) = holders(site)
    file.write_text(file.read_text().replace("title:", "clone: true\ntitle:"))
    sync()
    assert names(site) == ["a", "b"]
