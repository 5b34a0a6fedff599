"""`cloneapp sync`: sources, second runs, deleting, hosts and limits."""

import gzip
import json
import re
import subprocess
import sys
import tomllib
from contextlib import closing

import pytest
from filelock import FileLock

from cloneapp import SetupError
from cloneapp.clone import Clone
from cloneapp.monitoring import alerts
from cloneapp.settings import load_settings
from cloneapp.sync import fetching, limits
from cloneapp.sync.sitemaps import listed_addresses
from tests.published import PROSE, Published, held_posts, page, sitemap, sitemap_index
from tests.support import ROOT, ask, run

NOINDEX = '<meta name="robots" content="noindex, follow">'
TWELVE = [f"p{number}" for number in range(12)]


@pytest.fixture
def web(site):
    (site.path / "posts/en/kafka.md").unlink()
    with closing(Published()) as published:
        yield published


@pytest.fixture
def other():
    with closing(Published()) as published:
        yield published


def names(site):
    return sorted(address.rstrip("/").rpartition("/")[2] for address in held_posts(site.path))


def sync(*arguments, exit_code=0):
    result = run("sync", *arguments)
    assert result.exit_code == exit_code, result.output
    return result.output


def files(site):
    return {path: path.read_bytes() for path in site.path.rglob("*") if path.is_file()}


def test_a_source_is_remembered_once_and_the_owners_settings_stay(site, web, other):
    site.write("content/site.toml", '# Mine\nname = "Ada"\n[links]\nBlog = "https://example.org"\n')
    web.publish("a")
    other.publish("b")
    assert "1 added" in sync(web.url)
    sync(f"{web.url}/", "--selector", ".post-content")
    sync(other.url)
    written = (site.path / "content/site.toml").read_text()
    assert written.startswith('# Mine\nname = "Ada"\n')
    assert tomllib.loads(written)["sources"] == [
        {"source": web.url, "selector": ".post-content"},
        {"source": other.url},
    ]
    web.publish("a", "c")
    other.publish("b", "d")
    sync()
    assert names(site) == ["a", "b", "c", "d"]


def test_one_failing_source_does_not_stop_the_next(site, web, other):
    web.publish("a")
    other.publish("b")
    sync(web.url)
    sync(other.url)
    web.pages["/sitemap.xml"] = (500, {})
    other.publish("b", "c")
    assert "Nothing was removed" in sync(exit_code=1)
    assert names(site) == ["a", "b", "c"]


def test_a_setting_written_under_a_source_is_explained(site, web):
    site.write("content/site.toml", '[[sources]]\nsource = "public"\nexclude = ["notes/**"]\n')
    assert "above the first [[sources]]" in sync(exit_code=1)


def test_a_dry_run_lists_changes_and_writes_nothing(site, web):
    web.publish("a", "b")
    before = files(site)
    assert f"would add {web.url}/a/" in sync(web.url, "--dry-run")
    assert files(site) == before
    sync(web.url)
    web.publish("a", "c")
    web.pages["/a/"] = page("New title")
    before = files(site)
    output = sync("--dry-run")
    assert re.findall(r"would (\w+) \S+/(\w)/", output) == [("add", "c"), ("change", "a"), ("remove", "b")]
    assert files(site) == before


def test_a_second_run_asks_only_whether_pages_have_changed(site, web):
    web.publish("a", "b")
    sync(web.url)
    web.pages["/b/"] = page("Edited")
    web.requests.clear()
    assert "0 added, 1 changed, 0 removed, 1 unchanged" in sync()
    assert {("/a/", 304), ("/b/", 200)} <= set(web.requests)


def test_an_unchanged_lastmod_is_believed_for_a_day(site, web, monkeypatch):
    web.publish("a", "b", modified="2024-03-04")
    sync(web.url)
    web.pages["/a/"] = page("Edited")
    web.requests.clear()
    assert "2 unchanged" in sync()
    assert not {"/a/", "/b/"} & {path for path, _ in web.requests}
    assert "1 changed" in sync("--refresh")
    web.pages["/b/"] = page("Edited too")
    monkeypatch.setattr(limits, "RECHECK_SECONDS", 0)
    assert "1 changed" in sync()


@pytest.mark.parametrize(
    "answer",
    [
        (404, {}),
        (410, {}),
        page("B", head=NOINDEX),
        (200, {"X-Robots-Tag": "noindex"}, page("B")),
        page("B", '<form class="post-password-form"><input type="password"></form>'),
        (301, {"Location": "/a/"}),
        '<meta http-equiv="refresh" content="0; url=/a/">',
    ],
)
def test_what_was_unpublished_is_removed_and_can_come_back(site, web, answer):
    web.publish("a", "b")
    sync(web.url)
    web.pages["/b/"] = answer
    assert "1 removed" in sync()
    assert names(site) == ["a"]
    web.pages["/b/"] = page("B")
    sync()
    assert names(site) == ["a", "b"]


def test_a_listed_address_is_followed_to_where_it_has_moved(site, web):
    web.publish("a", "old", modified="2024-03-04")
    web.pages.update({"/old/": (301, {"Location": "/new/"}), "/new/": page("New")})
    sync(web.url)
    assert "0 removed, 2 unchanged" in sync()
    assert names(site) == ["a", "new"]


def test_the_sitemap_decides_what_is_published(site, web):
    web.publish("a", "b", "draft")
    web.pages["/"] = page("Home", '<a href="/draft/">Draft</a>')
    web.publish("a", "b")
    sync(web.url)
    assert names(site) == ["a", "b"]
    web.publish("a")
    sync()
    assert names(site) == ["a"]


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("/", (503, {})),
        ("/robots.txt", (500, {})),
        ("/sitemap.xml", (500, {})),
        ("/sitemap.xml", (404, {})),
        ("/sitemap.xml", ""),
        ("/sitemap.xml", "<html>Back soon</html>"),
        ("/sitemap.xml", sitemap()),
        ("/sitemap.xml", sitemap("/a/", "/b/")[:-45]),
        ("/sitemap.xml", sitemap_index("/missing.xml")),
        ("/sitemap.xml", sitemap("/missing/")),
        ("/b/", (500, {})),
        ("/b/", (403, {})),
        ("/b/", ""),
        ("/b/", (302, {"Location": "/"})),
    ],
)
def test_a_failed_or_empty_fetch_deletes_nothing_and_says_so(site, web, path, answer):
    web.publish("a", "b")
    sync(web.url)
    web.pages[path] = answer
    assert "Nothing was removed" in sync(exit_code=1)
    assert names(site) == ["a", "b"]


def test_removing_many_needs_force_and_alerts_once(site, web, monkeypatch):
    sent = []
    monkeypatch.setenv("CLONE_NOTIFY_URLS", f"json://{web.url.removeprefix('http://')}")
    monkeypatch.setattr(alerts, "_send", lambda url, title, body: sent.append(body) or True)
    web.publish(*TWELVE)
    sync(web.url)
    web.publish(*TWELVE[:6], "new")
    assert "--force" in sync(exit_code=1)
    sync(exit_code=1)
    assert len(names(site)) == 13
    assert len(sent) == 1 and "6 posts" in sent[0]
    assert "6 removed" in sync("--force")


@pytest.mark.parametrize(("held", "kept"), [(6, 1), (24, 18)])
def test_five_posts_or_a_quarter_go_without_force(site, web, held, kept):
    web.publish(*range(held))
    sync(web.url)
    web.publish(*range(kept))
    sync()
    assert len(names(site)) == kept


def test_files_that_it_did_not_write_are_never_touched(site, web):
    web.publish("a", "b", "c")
    sync(web.url)
    first, second, _ = sorted(site.path.glob("data/synced/*/*.md"))
    mine = {first.with_name("copy.md"): first.read_text(), second: "My own notes.", first.with_name("x.txt"): "x"}
    for path, text in mine.items():
        path.write_text(text)
    web.publish("b", "c")
    assert "did not write" in sync("--force", exit_code=1)
    assert not first.exists()
    assert {path: path.read_text() for path in mine} == mine


def test_lost_state_and_deleted_files_mend_themselves(site, web):
    web.publish("a", "b", "c", modified="2024-03-04")
    sync(web.url)
    min(site.path.glob("data/synced/*/*.md")).unlink()
    assert "1 added" in sync()
    next(site.path.glob("data/synced/*/.state.json")).write_text("{broken")
    web.publish("a", "b")
    assert "0 added, 0 changed, 1 removed, 2 unchanged" in sync()


def test_include_and_exclude_match_the_path_before_anything_is_fetched(site, web):
    site.write("content/site.toml", 'include = ["blog/**"]\nexclude = ["blog/personal/**"]\n')
    web.publish("blog/a", "blog/personal/b", "shop/c")
    sync(web.url)
    assert names(site) == ["a"]
    assert not [path for path, _ in web.requests if "personal" in path or "shop" in path]


def test_other_hosts_are_never_asked(site, web, other):
    web.publish("a")
    web.pages["/a/"] = page("A", head=f'<link rel="stylesheet" href="{other.url}/a.css">')
    web.pages["/moved/"] = (302, {"Location": f"{other.url}/x/"})
    web.pages["/robots.txt"] = f"Sitemap: {other.url}/sitemap.xml"
    web.pages["/sitemap.xml"] = sitemap("/a/", "/moved/", f"{other.url}/y/")
    assert "Left out 2: on a host that you did not name" in sync(web.url)
    web.pages["/"] = (301, {"Location": other.url})
    assert "give that address instead" in sync(exit_code=1)
    assert other.requests == []
    assert names(site) == ["a"]


def test_a_preview_is_fetched_here_and_cited_where_it_is_published(site, web, other):
    web.publish("a")
    web.pages["/sitemap.xml"] = sitemap(f"{other.url}/blog/a/")
    assert "--url" in sync(web.url, exit_code=1)
    sync(web.url, "--url", f"{other.url}/blog")
    assert list(held_posts(site.path)) == [f"{other.url}/blog/a/"]
    assert other.requests == []


def test_retry_after_is_obeyed_up_to_a_limit(site, web, monkeypatch):
    waits = []
    monkeypatch.setattr(fetching.time, "sleep", waits.append)
    web.publish("a")
    web.pages["/a/"] = [(429, {"Retry-After": "7"}), (503, {"Retry-After": "Mon, 01 Jan 2001 00:00:00 GMT"}), page("A")]
    sync(web.url)
    assert [wait for wait in waits if wait] == [7]
    web.pages["/a/"] = (429, {"Retry-After": "3600"})
    web.requests.clear()
    assert "wait 3600 seconds" in sync(exit_code=1)
    assert web.requests.count(("/a/", 429)) == 1


def test_sitemaps_as_real_sites_have_them(site, web):
    web.publish("blog/a", "blog/b", "elsewhere/c")
    del web.pages["/sitemap.xml"]
    web.pages["/blog/"] = page("Home")
    web.pages["/robots.txt"] = f"User-agent: *\nsitemap: {web.url}/maps/index.xml\n"
    web.pages["/maps/index.xml"] = "\ufeff\n" + sitemap_index("posts.xml.gz", "index.xml")
    listed = sitemap("/blog/a/", " /blog/a/index.html\n", "../blog/b/", "/elsewhere/c/", "/blog/cv.pdf")
    web.pages["/maps/posts.xml.gz"] = gzip.compress(listed.encode())
    sync(f"{web.url}/blog/")
    assert names(site) == ["a", "b"]


@pytest.mark.parametrize(
    ("pages", "message"),
    [
        ({"/sitemap.xml": sitemap(*(f"/{number}/" for number in range(21)))}, "over 20 addresses"),
        ({"/sitemap.xml": gzip.compress(b"<urlset>" + b" " * 200_000)}, "over the limit of 0.1 MB"),
        ({"/sitemap.xml": '<!DOCTYPE u [<!ENTITY a "b">]><urlset>&a;</urlset>'}, "XML entities"),
        ({"/": '<!DOCTYPE rss [<!ENTITY a "b">]><rss version="2.0">&a;</rss>'}, "XML entities"),
        ({f"/{name}.xml": sitemap_index(f"/{name}s.xml") for name in ("sitemap", "sitemaps", "sitemapss")}, "3 levels"),
        ({"/sitemap.xml": sitemap("/a/"), "/a/": page("A", "x" * 60_000)}, "over the limit of 0.05 MB"),
        ({"/sitemap.xml": sitemap("/a/"), "/a/": (302, {"Location": "/a/"})}, "more than 5 times"),
        ({"/sitemap.xml": sitemap(*TWELVE), **{f"/{name}": (500, {}) for name in TWELVE}}, "10 failures in a row"),
    ],
)
def test_past_a_limit_it_refuses_clearly(site, web, monkeypatch, pages, message):
    monkeypatch.setattr(limits, "MAX_ADDRESSES", 20)
    monkeypatch.setattr(limits, "MAX_LIST_BYTES", 100_000)
    monkeypatch.setattr(limits, "MAX_PAGE_BYTES", 50_000)
    web.pages.update(pages)
    assert message in sync(web.url, exit_code=1)
    assert not (site.path / "content/site.toml").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["example.org"], "starting with https://"),
        (["content"], "--url"),
        (["content", "--url", "example.org"], "Start it with https://"),
        (["content", "--url", "https://example.org"], "no HTML page"),
        (["content", "--url", "https://example.org", "--selector", "div["], "is not CSS"),
        (["content/persona/en.md"], "not an RSS, Atom or JSON feed"),
    ],
)
def test_a_bad_source_is_explained(site, monkeypatch, arguments, message):
    monkeypatch.chdir(site.path)
    assert message in sync(*arguments, exit_code=1)


def test_two_runs_do_not_overlap(site, web):
    site.write("data/synced/.lock", "")
    with FileLock(site.path / "data/synced/.lock"):
        assert "Another cloneapp sync" in sync(web.url, exit_code=1)


def test_a_site_without_a_sitemap_is_read_by_its_links(site, web):
    web.pages["/"] = page("Home", '<a href="/a/">A</a> <a href="/page/2/">Older</a> <a href="/?p=1">A</a>')
    web.pages["/page/2/"] = page("Older", '<a href="/b/#top">B</a>')
    web.pages["/?p=1"] = page("A", head='<link rel="canonical" href="/a/">')
    web.pages.update({"/a/": page("A"), "/b/": page("B"), "/unlinked/": page("C")})
    sync(web.url)
    assert names(site) == ["a", "b"]
    web.pages["/page/2/"] = page("Older", '<a href="/unlinked/">C</a>')
    del web.pages["/a/"]
    sync()
    assert names(site) == ["b", "unlinked"]


def test_a_folder_is_read_within_itself_and_an_address_is_never_a_path(site, web):
    site.write("outside.html", page("Outside"))
    site.write("public/日本語 記事/index.html", page("Wide"))
    site.write("public/a.html", page("A"))
    site.write("public/draft/index.html", page("Draft"))
    (site.path / "public/link.html").symlink_to(site.path / "outside.html")
    listed = ("/a", "/日本語 記事/", "/link.html", "/../outside.html", "/%2e%2e/outside.html", "/..%2foutside.html")
    site.write("public/sitemap.xml", sitemap(*(f"http://localhost:1313{path}" for path in listed)))
    sync(site.path / "public", "--url", "https://example.org/blog/")
    posts = held_posts(site.path)
    assert {post.title for post in posts.values()} == {"A", "Wide"}
    assert "https://example.org/blog/a" in posts
    assert "2 unchanged" in sync()


def rss(url, *items):
    entries = "".join(
        f"<item><title>Entry {name}</title><link>{url}/{name}/?utm_source=rss</link><category>queues</category>"
        f"<pubDate>Mon, 04 Mar 2024 23:30:00 -0800</pubDate><description>Only a summary…</description>{more}</item>"
        for name, more in items
    )
    namespace = 'xmlns:content="http://purl.org/rss/1.0/modules/content/"'
    return f'<rss version="2.0" {namespace}><channel><title>Blog</title><link>{url}</link>{entries}</channel></rss>'


def test_summaries_are_followed_and_absence_from_a_feed_deletes_nothing(site, web):
    web.pages.update({"/a/": page("A"), "/b/": page("B"), "/feed.xml": rss(web.url, ("a", ""), ("b", ""))})
    sync(f"{web.url}/feed.xml")
    post = held_posts(site.path)[f"{web.url}/a/"]
    assert (post.title, str(post.date), post.tags, post.body) == ("Entry a", "2024-03-04", ("queues",), PROSE)
    web.pages["/feed.xml"] = rss(web.url, ("b", ""))
    assert "2 unchanged" in sync()
    web.pages["/a/"] = (410, {})
    sync()
    assert names(site) == ["b"]


TEXT = f'<p>{PROSE}</p><p hidden>SECRET</p><h2 id="why">Why</h2><p>It replays.</p>'


@pytest.mark.parametrize(
    "feed",
    [
        rss("https://example.org", ("a", f"<content:encoded><![CDATA[{TEXT}]]></content:encoded>")),
        f"""<feed xmlns="http://www.w3.org/2005/Atom"><link href="https://example.org/"/><entry><title>Entry a</title>
        <link href="/a/"/><updated>2024-03-04T23:30:00-08:00</updated><content type="html"><![CDATA[{TEXT}]]></content>
        </entry></feed>""",
        json.dumps({"items": [{"url": "https://example.org/a/", "title": "Entry a", "content_html": TEXT, "date_published": "2024-03-04T10:00:00Z"}]}),
    ],
    ids=["rss", "atom", "json"],
)  # fmt: skip
def test_a_feed_with_whole_texts_needs_no_page(site, web, monkeypatch, feed):
    monkeypatch.setattr(fetching.WebFetcher, "_send", lambda *arguments: pytest.fail("no host was named"))
    sync(site.write("feed", feed))
    post = held_posts(site.path)["https://example.org/a/"]
    assert (post.title, str(post.date)) == ("Entry a", "2024-03-04")
    assert post.body == f"{PROSE}\n\n## Why {{#why}}\n\nIt replays."


def test_a_page_overrules_the_feeds_copy_and_two_sources_hold_a_post_once(site, web):
    whole = f"<content:encoded><![CDATA[{TEXT}]]></content:encoded>"
    web.publish("a", "b")
    web.pages["/b/"] = page("B", '<div id="hexo-blog-encrypt">0a1b2c</div>')
    web.pages["/feed.xml"] = rss(web.url, ("a", whole), ("b", whole), ("unlisted", whole))
    sync(f"{web.url}/feed.xml")
    assert "already held" in sync(web.url)
    assert names(site) == ["a"]
    assert len(list(site.path.glob("data/synced/*/*.md"))) == 1


def test_listed_addresses_reads_a_file_or_an_address(site, web):
    web.pages.update({"/sitemap.xml": sitemap_index("/en/sitemap.xml"), "/en/sitemap.xml": sitemap("/a/", "/a/")})
    assert listed_addresses(f"{web.url}/sitemap.xml") == {f"{web.url}/a/"}
    site.write("public/en/sitemap.xml", sitemap("https://example.org/a/"))
    index = site.write("public/sitemap.xml", sitemap_index("https://example.org/en/sitemap.xml"))
    assert listed_addresses(str(index)) == {"https://example.org/a/"}
    for bad in (f"{web.url}/", f"{web.url}/missing.xml", str(site.path / "missing.xml"), "http://"):
        with pytest.raises(SetupError):
            listed_addresses(bad)


def test_init_from_a_site_gives_a_clone_that_cites_it(tmp_path, clones):
    introduction = "Je suis développeuse à Lyon, et je construis des systèmes de paiement."
    with closing(Published()) as web:
        head = '<meta name="author" content="Ada Exemple"><meta name="description" content="Paiements &quot;fiables&quot;">'
        web.pages["/"] = page("Accueil", head=head, lang="fr")
        web.pages["/kafka/"] = page(
            "Kafka", '<h2 id="sec:1">Rejouer</h2><p>Kafka rejoue les événements.</p>', lang="fr"
        )
        web.pages["/a-propos/"] = page("À propos", f"<p>{introduction}</p>", lang="fr")
        web.publish("kafka", "a-propos")
        assert run("init", tmp_path / "new", "--from", web.url).exit_code == 0
        assert run("init", tmp_path / "named", "--from", web.url, "--name", "Ada").exit_code == 0
        assert run("init", tmp_path / "none", "--from", f"{web.url}/missing/").exit_code == 1
    settings = load_settings(tmp_path / "new")
    assert (settings.name, settings.tagline, settings.default_locale) == ("Ada Exemple", 'Paiements "fiables"', "fr")
    assert list(settings.links.values()) == [f"{web.url}/"]
    assert [source.source for source in settings.sources] == [web.url]
    assert introduction in (tmp_path / "new/content/persona/fr.md").read_text()
    assert load_settings(tmp_path / "named").name == "Ada"
    assert not (tmp_path / "none/content").exists()
    clones.append(Clone(settings))
    assert f"{web.url}/kafka/#sec%3A1" in repr(ask(clones[0], "Kafka rejoue les événements ?", "fr"))


@pytest.mark.parametrize(
    ("description", "headline", "tagline"),
    [
        ("Quietly brilliant", "Back-end engineer", "Back-end engineer"),
        ("", "Back-end engineer", "Back-end engineer"),
        ("Quietly brilliant", "", "Quietly brilliant"),
        ("We moved the parcel tracker to a …", "", "Ada's blog"),
    ],
)
def test_init_prints_the_tagline_that_the_page_shows(tmp_path, other, clones, description, headline, tagline):
    other.pages["/"] = page("Welcome", head=f'<meta name="description" content="{description}">', date="")
    other.publish("a")
    cv = tmp_path / "resume.json"
    cv.write_text(json.dumps({"basics": {"name": "Ada Example", "label": headline}}))
    assert f"Tagline: {tagline}\n" in run("init", tmp_path / "new", "--from", other.url, "--cv", cv).output
    clones.append(Clone(load_settings(tmp_path / "new")))
    assert clones[0].library.corpus.tagline("en") == tagline


def run_the_timers_commands(site):
    unit = (ROOT / "deploy/cloneapp-update.service").read_text()
    pull, command = re.findall(r"^ExecStart=-?(.*)", unit.replace("/srv/clone", str(site.path)), re.M)
    assert subprocess.run(pull, shell=True, check=False).returncode == 0
    assert run(*command.split()[1:]).exit_code == 0


def test_the_timer_runs_for_an_owner_with_no_checkout_and_no_source(site):
    run_the_timers_commands(site)
    assert "ReadWritePaths=-/srv/clone/blog" in (ROOT / "deploy/cloneapp-update.service").read_text()


def test_the_timer_brings_in_a_new_post(site, web):
    web.publish("a")
    sync(web.url)
    web.publish("a", "b")
    run_the_timers_commands(site)
    assert names(site) == ["a", "b"]


def test_every_request_to_another_machine_follows_a_pause(site, web, monkeypatch):
    waits = []
    monkeypatch.setattr(fetching.time, "sleep", waits.append)
    monkeypatch.setattr(fetching, "_is_loopback", lambda address: False)
    web.publish("a", "b")
    sync(web.url)
    assert names(site) == ["a", "b"]
    assert waits == [0.25] * len(web.requests)


def test_the_server_and_the_help_import_none_of_the_libraries(site):
    site.write("content/site.toml", '[[sources]]\nsource = "https://example.org"\n')
    script = (
        "import sys, cloneapp, cloneapp.cli; client = cloneapp.create_app().test_client();"
        "assert client.get('/en/about').status_code == 200; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    libraries = {"bs4", "cssselect", "feedparser", "htmldate", "lxml", "markdownify", "tomlkit", "trafilatura"}
    assert "flask" in loaded
    assert not {"cloneapp.sync", "cloneapp.cv", "pdfminer", "docx", *libraries} & set(loaded)
