"""`cloneapp sync`: first and later runs, hosts and limits."""

import gzip
import re
import subprocess
import sys
import tomllib

import pytest
from filelock import FileLock

from cloneapp.sync import fetching, limits
from tests.published import held_posts, names, page, sitemap, sitemap_index, sync
from tests.support import ROOT, run

TWELVE = [f"p{number}" for number in range(12)]


def files(site):
    return {path: path.read_bytes() for path in site.path.rglob("*") if path.is_file()}


def test_a_source_is_remembered_once_and_the_owners_settings_stay(site, web, other_web):
    site.write("content/site.toml", '# Mine\nname = "Ada"\n[links]\nBlog = "https://example.org"\n')
    web.publish("a")
    other_web.publish("b")
    assert "1 added" in sync(web.url)
    sync(f"{web.url}/", "--selector", ".post-content")
    sync(other_web.url)
    written = (site.path / "content/site.toml").read_text()
    assert written.startswith('# Mine\nname = "Ada"\n')
    assert tomllib.loads(written)["sources"] == [
        {"source": web.url, "selector": ".post-content"},
        {"source": other_web.url},
    ]
    web.publish("a", "c")
    other_web.publish("b", "d")
    sync()
    assert names(site) == ["a", "b", "c", "d"]


def test_one_failing_source_does_not_stop_the_next(site, web, other_web):
    web.publish("a")
    other_web.publish("b")
    sync(web.url)
    sync(other_web.url)
    web.pages["/sitemap.xml"] = (500, {})
    other_web.publish("b", "c")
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


def test_lost_state_and_deleted_files_are_restored(site, web):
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


def test_other_hosts_are_never_asked(site, web, other_web):
    web.publish("a")
    web.pages["/a/"] = page("A", head=f'<link rel="stylesheet" href="{other_web.url}/a.css">')
    web.pages["/moved/"] = (302, {"Location": f"{other_web.url}/x/"})
    web.pages["/robots.txt"] = f"Sitemap: {other_web.url}/sitemap.xml"
    web.pages["/sitemap.xml"] = sitemap("/a/", "/moved/", f"{other_web.url}/y/")
    assert "Left out 2: on a host that you did not name" in sync(web.url)
    web.pages["/"] = (301, {"Location": other_web.url})
    assert "give that address instead" in sync(exit_code=1)
    assert other_web.requests == []
    assert names(site) == ["a"]


def test_a_preview_is_fetched_here_and_cited_where_it_is_published(site, web, other_web):
    web.publish("a")
    web.pages["/sitemap.xml"] = sitemap(f"{other_web.url}/blog/a/")
    assert "--url" in sync(web.url, exit_code=1)
    sync(web.url, "--url", f"{other_web.url}/blog")
    assert list(held_posts(site.path)) == [f"{other_web.url}/blog/a/"]
    assert other_web.requests == []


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
    libraries = {"bs4", "cssselect", "feedparser", "htmldate", "lxml", "markdownify", "trafilatura"}
    assert "flask" in loaded
    assert not {"cloneapp.sync", "PIL", "pdfminer", "pypdf", "docx", *libraries} & set(loaded)
