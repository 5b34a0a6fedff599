import datetime
import gc
import json

import pytest

from cloneapp.corpus import dates
from cloneapp.corpus.blog import Blog, read_blog
from cloneapp.settings import load_settings
from tests.support import ROOT

CASES = ROOT / "tests" / "cases"
TEXT = "I moved our queue to Kafka and kept the consumers idempotent."


def blog(site, at=None, before=None, **settings):
    now = datetime.datetime.fromisoformat(at) if at else dates.now()
    return read_blog(load_settings(site.path, **settings), ("en", "fr", "ja"), now, before or Blog())


def read(site, name, text, **settings):
    site.write(f"posts/{name}", text)
    return next(file for file in blog(site, **settings).files if file.path == name)


@pytest.mark.parametrize("line", (CASES / "posts.jsonl").read_text().splitlines(), ids=lambda line: line[10:40])
def test_posts_as_people_save_them(site, line):
    case = json.loads(line)
    file = next(file for file in blog(site, posts_dir=CASES / "posts").files if file.path == case["path"])
    assert file.status == case["status"]
    assert bool(file.problem) == case.get("problem", False)
    for key in case.keys() & {"locale", "slug", "title", "date", "tags"}:
        assert json.loads(json.dumps(getattr(file.post, key), default=str)) == case[key]


@pytest.mark.parametrize(
    ("name", "header"),
    [
        *(
            ("a.md", f"---\ntitle: A\n{line}\n---")
            for line in (
                "draft: yes", "Draft: TRUE", "isDraft: true", "draft: maybe", "published: no", "publish: false",
                "status: hidden", "status: in review", "private: true", "unlisted: true", "password: x",
                "permalink: false", "visibility: private", "tags: [draft]", "ignorePublish: true",
                "eleventyExcludeFromCollections: true",
                "date: 2020-01-01\npublishDate: 2099-01-01", "date: 03/04/2099", "expiryDate: 2001-01-01",
                "build:\n  render: never", "draft: true # for now", "draft:\ttrue", "categories: [draft]",
            )
        ),
        ("a.md", "+++\n[extra]\ndraft = true\n+++"),
        ("a.md", '{"title": "A", "draft": true}'),
        ("a.md", "title: A\ndraft: true\n---"),
        ("a.md", "<!-- note -->\n---\ndraft: true\n---"),
        ("a.md", "---  \r\ndraft: true\r\n---  \r"),
        *((name, "") for name in ("src/Drafts/a.md", "private/a.md", "_a.md", "a.draft.md", "_a/index.md")),
        *((name, "") for name in ("99 Drafts/a.md", "Drafts and ideas/a/index.md", "a (draft).md", "2099-01-01-a.md")),
        ("2099-01-01-a.md", "---\ncreated: 2020-01-01\n---"),
        ("a.md", '"title": "A",\n"published": false\n;;;'),
        ("a.md", ';;;\n"title": "A",\n"published": false\n;;;'),
        ("a.md", "#career #draft"),
        ("a.md", "# [DRAFT] Leaving"),
        ("a.md", "---\ntitle: 'WIP: Leaving'\n---"),
    ],
)  # fmt: skip
def test_a_draft_however_it_is_marked(site, name, header):
    file = read(site, name, f"{header}\n\n{TEXT}")
    assert (file.status, file.post) == ("draft", None)


@pytest.mark.parametrize(
    ("name", "text"),
    [("how-i-keep-drafts/index.md", ""), ("draft-js/a.md", ""), ("a.md", "# Draft beer"), ("a.md", "Tag it #draft.")],
)
def test_a_post_about_drafts_is_no_draft(site, name, text):
    assert read(site, name, f"{text}\n\n{TEXT}").status == "published"


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("_index.md", "+++\ndraft = true\n+++", "draft"),
        ("_index.md", "---\ncascade:\n  draft: true\n---", "draft"),
        ("_index.md", "---\ntitle: A: b\ncascade:\n  draft: true\n---", "draft"),
        ("_index.md", "---\ncascade:\n  - _build: {render: never}\n---", "draft"),
        ("_index.md", "---\ncascade:\n  params: {private: true}\n---", "draft"),
        ("_index.md", "---\nclone: false\n---", "draft"),
        ("index.en.md", "---\ndraft: true\n---", "draft"),
        ("index.md", "---\ndate: 2099-01-01\n---\nSoon.", "draft"),
        ("soon.json", '{"draft": true}', "draft"),
        ("soon.11tydata.json", '{"permalink": false}', "draft"),
        ("soon.json", '{"draft": true,}', "draft"),
        ("soon.11tydata.js", "export default {\n  draft: true,\n};", "draft"),
        ("soon.11tydata.js", "export default {permalink: (data) => data.draft ? false : data.permalink};", "published"),
        ("soon.json", '{"layout": "post", "tags": ["posts"]}', "published"),
        ("other.json", '{"draft": true}', "published"),
        ("_index.md", "+++\nrender = false\ntransparent = true\n+++", "published"),
        ("_index.md", "---\ntitle: A: b\n---", "published"),
    ],
)
def test_a_folder_can_hide_its_pages(site, name, text, status):
    site.write(f"posts/soon/{name}", text)
    assert read(site, "soon/a.md", TEXT).status == status


@pytest.mark.parametrize(("draft", "published"), [("index.fr.md", "index.md"), ("index.md", "index.fr.md")])
def test_a_draft_does_not_hide_its_translation(site, draft, published):
    site.post(f"bundle/{draft}", TEXT, draft="true")
    assert read(site, f"bundle/{published}", TEXT).status == "published"


@pytest.mark.parametrize(
    ("text", "line", "fix"),
    [
        ("\n---\ntitle: A\nsummary: a: b\n---\nx", 4, "quotes"),
        ("---\ndraft:true\n---\nx", 2, "space after the colon"),
        ("---\ndraft: true\nDraft: false\n---\nx", 2, "twice"),
        ("+++\ntitle = A\n+++\nx", 2, "TOML"),
        ("café".encode("latin-1"), 1, "UTF-8"),
        ("draft".encode("utf-16"), 1, "UTF-8"),
        ("x" * 2_000_001, 1, "2 MB"),
    ],
    ids=range(7),
)
def test_an_unreadable_file_is_named_and_stops_nothing(site, text, line, fix):
    file = read(site, "bad.md", text)
    assert (file.status, file.problem.line) == ("error", line)
    assert fix in file.problem.message
    assert [post.slug for post in blog(site).posts] == ["kafka"]


@pytest.mark.parametrize(
    ("date", "early", "due"),
    [
        ("2099-01-02", "2099-01-01T09:00Z", "2099-01-02T13:00Z"),
        ("2099-01-02T23:59:00+09:00", "2099-01-02T14:58Z", "2099-01-02T14:59Z"),
        ("2099-01-02 7:00:00 +0900", "2099-01-01T21:59Z", "2099-01-01T22:00Z"),
    ],
)
def test_a_scheduled_post_appears_when_it_is_due(site, date, early, due):
    site.post("soon.md", TEXT, date=date)
    before = blog(site, early)
    assert len(before.posts) == 1
    assert blog(site, due, before).posts[0].date == datetime.date(2099, 1, 2)


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        ("a.md", "---\nclone: false\n---\nx", {}),
        ("life/a.md", "x", {"exclude": ["life"]}),
        ("life/deep/a.md", "x", {"exclude": ["life/**"]}),
        ("a.md", "x", {"exclude": ["**/a.md"]}),
        ("life/a.md", "x", {"include": ["en/**"]}),
        ("_index.md", "x", {}),
        ("README.md", "x", {}),
        ("archetypes/default.md", "---\ntitle: {{ x }}: y\n---", {}),
    ],
)
def test_what_is_not_for_the_clone(site, name, text, settings):
    assert read(site, name, text, **settings).status == "skipped"


def test_links_out_of_the_folder_are_not_followed(site):
    secret = site.write("elsewhere/secret.md", TEXT)
    (site.path / "posts/file.md").symlink_to(secret)
    (site.path / "posts/folder").symlink_to(secret.parent)
    assert [post.slug for post in blog(site).posts] == ["kafka"]


def test_only_changed_files_are_read_again(site):
    first = blog(site)
    assert blog(site, before=first) is first
    site.post("new.md", TEXT)
    assert blog(site, before=first).read["en/kafka.md"] is first.read["en/kafka.md"]


@pytest.mark.parametrize(
    "written", ["2021-3-14", "2021/03/14 23:59", "14/03/2021", "3/14/2021", "14 mars 2021", "Sun, March 14th, 2021",
                "14-Mar-2021", "２０２１年３月１４日", "20210314", "Sun, 14 Mar 2021 10:00:00 +0900"]
)  # fmt: skip
def test_dates_as_typed(written):
    assert dates.parse_date(written) == datetime.date(2021, 3, 14)


@pytest.mark.parametrize(
    ("name", "header", "pattern", "url"),
    [
        ("_posts/2020-03-09-a.md", "", "https://x.org/{year}/{month}/{day}/{slug}.html", "https://x.org/2020/03/09/a.html"),
        ("go/été/index.fr.md", "", "https://x.org/{locale}/{path}/", "https://x.org/fr/go/%C3%A9t%C3%A9/"),
        ("go/a.md", "slug: b", "https://x.org/{path}", "https://x.org/go/b"),
        ("a.md", "permalink: /own/", "https://x.org/blog/{slug}", "https://x.org/own/"),
        ("a.md", "url: https://else.example/a", "https://x.org/{slug}", "https://x.org/a"),
        ("notes/a.md", "", {"notes": "https://x.org/n/{path}", "": "https://x.org/{slug}"}, "https://x.org/n/a"),
        ("undated.md", "", "https://x.org/{year}/{slug}", "/en/posts/undated"),
        ("a.md", "permalink: /own/", "", "/en/posts/a"),
    ],
)  # fmt: skip
def test_where_citations_land(site, name, header, pattern, url):
    assert read(site, name, f"---\n{header}\n---\n{TEXT}", post_url=pattern).post.url == url


def test_posts_that_share_a_name_each_get_a_page(site):
    for folder in "abc":
        site.post(f"{folder}/same.md", TEXT)
    assert len({post.url for post in blog(site).posts}) == 4


def test_a_post_with_no_title_takes_its_first_words_and_its_language(site):
    post = read(site, "2020/01/02/1234.md", "Je viens de migrer notre file de messages.").post
    assert (post.title, post.locale, str(post.date)) == (
        "Je viens de migrer notre file de messages.",
        "fr",
        "2020-01-02",
    )


def test_reading_posts_leaves_nothing_for_the_cycle_collector(site):
    """The server loads a site with the collector off, and never collects what that leaves."""
    for number in range(50):
        site.post(
            f"{number}.md",
            f"## Part\n\n- [A link](https://example.org)\n\n> <b>{TEXT}</b>\n\n```\ncode\n```",
            title="A",
        )
    blog(site)  # loads the language identifier
    gc.collect()
    gc.disable()
    try:
        blog(site)
        assert gc.collect() < 50
    finally:
        gc.enable()
