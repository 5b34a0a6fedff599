"""Each kind of source that `cloneapp sync` reads: sitemaps, links, folders and feeds."""

import gzip
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloneapp import SetupError
from cloneapp.corpus.urls import page_key, resolve_url
from cloneapp.settings import Settings, SyncSource
from cloneapp.sync import fetching
from cloneapp.sync.feeds import read_feed
from cloneapp.sync.folder import SourceFolder
from cloneapp.sync.page.tree import collapse_whitespace
from cloneapp.sync.sitemaps import read_sitemap_addresses
from tests.published import PROSE, TRICKY, held_posts, names, page, rss, sitemap, sitemap_index, sync

HOME = "https://example.org/"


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


@pytest.fixture
def unlisted_about(web):
    web.publish("a")
    web.pages["/feed.xml"] = rss(web.url, ("a", ""))
    web.pages["/"] = page("Home", '<a href="/a/">A</a> <a href="/about/">Me</a> <a href="/b/">B</a>')
    web.pages.update({"/about/": page("About", "<p>I live in Lyon, and I keep bees.</p>"), "/b/": page("B")})


@pytest.mark.parametrize("path", ["/", "/feed.xml"])
def test_an_about_page_that_only_the_home_page_links_to_is_taken(site, web, unlisted_about, path):
    sync(web.url + path)
    assert "keep bees" in held_posts(site.path)[f"{web.url}/about/"].body
    assert f"{web.url}/b/" not in held_posts(site.path)
    assert "0 added, 0 changed, 0 removed, 2 unchanged" in sync()


@pytest.mark.parametrize(
    "change",
    [
        {"/robots.txt": "User-agent: *\nDisallow: /about/\n"},
        {"/about/": f'<head><meta name="robots" content="noindex"></head><p>{PROSE}</p>'},
        {"/": page("Home", '<a href="/a/">A</a>')},
    ],
    ids=["robots", "noindex", "unlinked"],
)
def test_an_unlisted_about_page_can_be_withdrawn(site, web, unlisted_about, change):
    sync(web.url)
    web.pages.update(change)
    assert f"removed {web.url}/about/" in sync()


@pytest.mark.parametrize("home", [(500, {}), "<p>Back soon.</p>"], ids=["outage", "maintenance"])
def test_an_unlisted_about_page_outlasts_a_broken_home_page(site, web, unlisted_about, home):
    sync(f"{web.url}/sitemap.xml")
    web.pages["/"] = home
    assert "0 removed, 2 unchanged" in sync()


def test_the_about_page_of_a_host_that_many_share_is_not_the_owners(site, web, unlisted_about):
    web.pages["/"] = page("A platform", '<a href="/about/">About</a>')
    sync(f"{web.url}/feed.xml")
    assert names(site) == ["a"]


def test_listed_addresses_reads_a_file_or_an_address(site, web):
    web.pages.update({"/sitemap.xml": sitemap_index("/en/sitemap.xml"), "/en/sitemap.xml": sitemap("/a/", "/a/")})
    assert read_sitemap_addresses(f"{web.url}/sitemap.xml") == {f"{web.url}/a/"}
    site.write("public/en/sitemap.xml", sitemap("https://example.org/a/"))
    index = site.write("public/sitemap.xml", sitemap_index("https://example.org/en/sitemap.xml"))
    assert read_sitemap_addresses(str(index)) == {"https://example.org/a/"}
    for bad in (f"{web.url}/", f"{web.url}/missing.xml", str(site.path / "missing.xml"), "http://"):
        with pytest.raises(SetupError):
            read_sitemap_addresses(bad)


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE u [<!ENTITY a SYSTEM "{file}">]>',
        '<!DOCTYPE u [<!ENTITY a SYSTEM "{url}/outside">]>',
        '<!DOCTYPE u [<!ENTITY % p SYSTEM "{url}/outside"> %p;]>',
        '<!DOCTYPE u SYSTEM "{url}/outside">',
        "<!DOCTYPE u [<!ENTITY a0 'ha'>"
        + "".join(f"<!ENTITY a{level + 1} '{f'&a{level};' * 10}'>" for level in range(9))
        + "<!ENTITY a '&a9;'>]>",
    ],
    ids=["file", "address", "parameter", "external DTD", "nested"],
)
@pytest.mark.parametrize(
    "root",
    [
        '<urlset title="&a;"><url><loc>{url}/&a;</loc></url></urlset>',
        "<urlset><url><loc>{url}/&a;</loc></url></urlset>",
        '<rss version="2.0"><channel><item><link>{url}/&a;</link></item></channel></rss>',
    ],
    ids=["attribute", "sitemap", "feed"],
)
def test_xml_expands_no_entity_and_fetches_nothing(site, web, doctype, root):
    web.pages["/outside"] = '<!ENTITY a "SECRET">'
    web.pages["/list.xml"] = (doctype + root).format(file=site.write("outside", "SECRET").as_uri(), url=web.url)
    output = sync(f"{web.url}/list.xml", exit_code=1)
    assert "XML entities" in output or "<!ENTITY" not in doctype
    assert "SECRET" not in output
    assert "/outside" not in str(web.requests)


@pytest.mark.parametrize("rest", ["<url><loc>https://example.org/b", "<url><loc>/&nbsp;</loc></url></urlset>"])
def test_a_damaged_sitemap_is_never_read_in_part(site, rest):
    file = site.write("sitemap.xml", f"<urlset><url><loc>https://example.org/a/</loc></url>{rest}")
    with pytest.raises(SetupError, match="is not valid XML"):
        read_sitemap_addresses(str(file))


XML = [
    "<urlset>", "</urlset>", "<url><loc>", "</loc></url>", "<rss><channel>", "<item>", "</item>", "<link>", "</link>",
    "<title>", "</title>", "<pubDate>", "</pubDate>", "99999-01-01", "https://a.example/", "http://[", "&#0;", "&#xD800;",
    "&#99999999999;", "&", '<?xml version="1.0" encoding="x"?>', '<?xml version="1.0" encoding="shift_jis"?>', "<![CDATA[",
]  # fmt: skip
JSON = st.recursive(st.none() | st.integers() | TRICKY, lambda inner: st.lists(inner, max_size=2))
ITEMS = st.dictionaries(st.sampled_from(["id", "url", "title", "tags", "date_published", "content_text"]), JSON)
DOCUMENTS = st.one_of(
    st.lists(st.sampled_from(XML), max_size=14).map(lambda pieces: "".join(pieces).encode()),
    ITEMS.map(lambda item: json.dumps({"items": [item]}).encode()),
    st.binary(max_size=40).map(lambda data: gzip.compress(data, mtime=0)[:25]),
)


@given(DOCUMENTS)
def test_any_feed_or_sitemap_is_read_or_refused(body):
    with suppress(SetupError):
        entries = read_feed(body, "feed", HOME).entries
        assert all(entry.metadata.title == collapse_whitespace(entry.metadata.title) for entry in entries)
    with suppress(SetupError), tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(body)
        assert all(read_sitemap_addresses(file.name))


@given(
    st.lists(st.sampled_from(["/", "..", "%2e", "%2f", "%00", "\\", "?", "#", "@", ":", "[", "語" * 90]) | st.text())
)
def test_any_address_gives_a_file_inside_the_folder(pieces):
    folder = SourceFolder.for_source(Settings.model_construct(site=Path("/site")), SyncSource(source=HOME))
    file = folder.locate_post(page_key(resolve_url("".join(pieces), HOME)))
    assert file.resolve().parent == folder.path
    assert not file.name.startswith(".") and len(file.name.encode()) < 255


@pytest.mark.parametrize("rule", ["/private/", "/*vate/", "/private/b/$"])
@pytest.mark.parametrize("is_folder", [False, True])
def test_without_a_sitemap_robots_txt_is_obeyed(site, web, rule, is_folder):
    site.write("public/index.html", page("Home", '<a href="/a/">A</a> <a href="/private/b/">B</a>'))
    site.write("public/a/index.html", page("A"))
    site.write("public/private/b/index.html", page("B"))
    source = [site.path / "public", "--url", web.url] if is_folder else [web.url]
    web.serve_folder(site.path / "public")
    sync(*source)
    assert names(site) == ["a", "b"]
    site.write(
        "public/robots.txt", f"\ufeffUser-agent: GPTBot\nDisallow: /\n\nUser-agent: *\nAllow: /\nDisallow: {rule}"
    )
    web.serve_folder(site.path / "public")
    web.requests.clear()
    assert "disallowed by robots.txt" in sync()
    assert names(site) == ["a"]
    assert "/private/b/" not in dict(web.requests)


@pytest.mark.parametrize("status", [400, 405, 406, 418])
def test_a_robots_txt_that_is_refused_is_absent(site, web, status):
    web.publish("a")
    web.pages["/robots.txt"] = (status, {})
    sync(web.url)
    assert names(site) == ["a"]


@pytest.mark.parametrize("header", ["GPTBot: noindex", "CCBot: noindex, nofollow", "max-image-preview: none", "noai"])
def test_a_robots_header_for_someone_else_does_not_count(site, web, header):
    web.pages["/a/"] = (200, {"X-Robots-Tag": header}, page("A"))
    web.publish("a")
    sync(web.url)
    assert names(site) == ["a"]


@pytest.mark.parametrize(
    "lists",
    [
        {"/robots.txt": "Sitemap: /feed.xml\nSitemap: /pages.xml"},
        {"/robots.txt": "Sitemap: /feed.xml", "/sitemap.xml": sitemap("/b/")},
        {"/sitemap.xml": sitemap_index("/feed.xml", "/pages.xml")},
        {"/robots.txt": "Sitemap: /feed.xml"},
        {"/sitemap.xml": sitemap_index("/feed.xml")},
    ],
)
def test_a_feed_can_be_named_as_a_sitemap(site, web, lists):
    web.pages.update({"/": page("Home", '<a href="/b/">B</a>'), "/a/": page("A"), "/b/": page("B"), **lists})
    web.pages.update({"/feed.xml": rss(web.url, ("a", "")), "/pages.xml": sitemap("/b/")})
    sync(web.url)
    assert names(site) == ["a", "b"]


def paged_feed(kind, name, next_page):
    if kind == "json":
        return json.dumps({"next_url": next_page, "items": [{"url": f"/{name}/", "title": name}]})
    link = f'<link xmlns="http://www.w3.org/2005/Atom" rel="next" href="{next_page}"/>'
    if kind == "rss":
        return rss("", (name, "")).replace("<item>", f"{link}<item>")
    return f'<feed xmlns="http://www.w3.org/2005/Atom">{link}<entry><title>{name}</title><link href="/{name}/"/></entry></feed>'


@pytest.mark.parametrize("kind", ["atom", "rss", "json"])
def test_a_feeds_further_pages_are_read(site, web, kind):
    for name, path, following in (("a", "/feed", "?page=2"), ("b", "/feed?page=2", "/old"), ("c", "/old", "/feed")):
        web.pages.update({f"/{name}/": page(name), path: paged_feed(kind, name, following)})
    sync(f"{web.url}/feed")
    assert names(site) == ["a", "b", "c"]
    web.pages["/old"] = (500, {})
    assert "The feed's next page" in sync(exit_code=1)
    assert names(site) == ["a", "b", "c"]


@pytest.mark.parametrize("is_file", [True, False])
def test_a_description_may_be_the_whole_text(site, web, is_file):
    feed = rss(web.url, ("a", ""), ("b", "")).replace("Only a summary…", f"<![CDATA[{TEXT}]]>", 1)
    web.pages["/feed"] = feed
    sync(site.write("feed", feed) if is_file else f"{web.url}/feed")
    assert [post.body for post in held_posts(site.path).values()] == [f"{PROSE}\n\n## Why {{#why}}\n\nIt replays."]


def test_a_feeds_copy_does_not_stand_in_for_the_one_page_that_is_gone(site, web):
    whole = f"<content:encoded><![CDATA[{TEXT}]]></content:encoded>"
    web.pages.update({"/a/": page("A"), "/feed": rss(web.url, ("gone", whole), ("a", whole))})
    sync(f"{web.url}/feed")
    assert names(site) == ["a"]


def test_an_ascii_folder_is_read_in_silence(site, web, caplog):
    site.write("public/a/index.html", f"<title>A</title><p>{PROSE}</p>")
    site.write("public/sitemap.xml", sitemap(f"{HOME}a/"))
    assert "decoded" not in sync(site.path / "public", "--url", HOME) + caplog.text
