"""Which files are published: flags, damaged headers, and the habits of generators."""

import shutil

import pytest

from cloneapp.retrieval import debounce
from tests.corpus.test_posts import TEXT, blog, read
from tests.support import run

HEADER = "title: Leaving\ndraft: true"


def statuses(site, **settings):
    return {file.path: file.status for file in blog(site, **settings).files if file.path != "en/kafka.md"}


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ("encrypted: true", "encrypted: true"),
        ("tags: [Encrypted]", "Encrypted"),
        ("tags: [status/draft]", "status/draft"),
        ("draft: [true]", "draft: true"),
        ("draft:\n  - yes", "draft: true"),
        ("published: [false]", "published: false"),
        ("published: not yet", "not yet"),
        ("published: false\u200b", "published: false"),
        ("draft\xa0: true", "draft: true"),
        ("\xa0draft: true", "draft: true"),
        ("\u200bprivate: true", "private: true"),
        (" draft:\xa0true", "draft: true"),
        (" published:false", "published: false"),
        ("summary: |\n  A plan.\n  private: true", "private: true"),
        ("tags:\n published: false", "published: false"),
        ("hidden: true\nhidden: false", "hidden: true"),
        ("meta:\n  draft: true", "draft: true"),
        ("<<: {draft: true}", "draft: true"),
        ("status: in review", "status: in review"),
        ("status: bamboo", "status: bamboo"),
        ("visibility: members", "visibility: members"),
        ("state: Draft", "state: draft"),
        ("state: in_progress", "state: in_progress"),
        ("share: false", 'ignored_flags = ["share"]'),
        ("date: [[2099-01-01]]", "date"),
        ("date: {created: 2099-01-01}", "date"),
        ("expiryDate: 03/04/2001", "expiry"),
    ],
)
def test_a_draft_is_given_its_reason(site, lines, named):
    file = read(site, "a.md", f"---\ntitle: A\n{lines}\n---\n{TEXT}")
    assert (file.status, file.post) == ("draft", None)
    assert named in file.reason


def test_a_reason_never_gives_the_password_away(site):
    for text in ("---\npassword: hunter2\n---", "—\npassword: hunter2\n—"):
        file = read(site, "a.md", f"{text}\n{TEXT}")
        assert "password" in file.reason
        assert "hunter2" not in file.reason


@pytest.mark.parametrize(
    "top",
    [
        f"---\xa0\n{HEADER}\n---\xa0",
        f"\u200b---\n{HEADER}\n---",
        f"\ufeff\ufeff---\n{HEADER}\n---",
        f"—\n{HEADER}\n—",
        f"--\n{HEADER}\n--",
        f"***\n{HEADER}\n***",
        f"--- # note\n{HEADER}\n---",
        f"# Leaving\n\n---\n{HEADER}\n---",
        f"A first thought.\n\n---\n{HEADER}\n---",
        f"title:: Leaving\n---\n{HEADER}\n---",
        f"title:: Leaving\n\n---\n{HEADER}\n---",
        f"<<<<<<< HEAD\n---\n{HEADER}\n---",
        f"```markdown\n---\n{HEADER}\n---",
        f"---\ntitle: Leaving\n---\n---\n{HEADER}\n---",
        f"---\n---\n{HEADER}\n---",
        "--- title: Leaving draft: true ---",
        "—\ntitle: Leaving\ndraft：true\n—",
        "—\ntitle: Leaving\npublished: “false”\n—",
        "—\nstatus: draft\n—",
        "—\ntags:\n  - career\n  - draft\n—",
        "—\n" + "key: value\n" * 80 + "private: yes\n—",
        "++\ndraft = true\n++",
        "<!--\ndraft: true\n-->",
        "#+DRAFT: true",
        "public:: false",
        "> ---\n> draft: true\n> ---",
    ],
)
def test_a_flag_in_a_header_that_was_not_read_keeps_the_file_out(site, top):
    file = read(site, "a.md", f"{top}\n\n{TEXT}")
    assert not file.post
    assert file.reason or file.problem


@pytest.mark.parametrize(
    "export",
    ["export const meta = { title: 'A', draft: true }", "export const meta = {\n  a: 1,\n\n  published: false,\n};",
     "export const draft = true"],
)  # fmt: skip
@pytest.mark.parametrize("top", ["", "---\ntitle: A\n---\n", f"{TEXT}\n\n" * 40])
def test_a_flag_in_an_mdx_export(site, top, export):
    assert read(site, "a.mdx", f"{top}import A from 'a'\n\n{export}\n\n{TEXT}").status == "draft"


@pytest.mark.parametrize(
    "text",
    [
        "---\nstate: Oregon\n---",
        "---\nstatus: evergreen\n---",
        "---\nstatus: 🌱 Seedling\n---",
        "---\nhide: [toc, navigation]\n---",
        "---\ncover:\n  hidden: true\n---",
        "---\ntitle: 'What draft: true does'\n---",
        "---\ntitle: A\n---\nHugo hides this:\n\n```yaml\ndraft: true\n```",
        "---\ntitle: A\n---\n```js\nexport const meta = { draft: true }\n```",
        "---\ntitle: 'WIP: A'\npublished_url: https://example.org/a\n---",
        "# Hugo\n\nI set `draft: true` on new posts.",
        "# Pods\n\nStatus: Running",
        "—\ndraft: false\n—",
    ],
)
def test_what_only_resembles_a_flag(site, text):
    assert read(site, "a.mdx", f"{text}\n\n{TEXT}").status == "published"


def test_a_flag_that_means_something_else_can_be_ignored(site):
    site.post("a.md", TEXT, share="false")
    site.post("b.md", TEXT, share="false", draft="true")
    assert statuses(site, ignored_flags=["share"]) == {"a.md": "published", "b.md": "draft"}


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("_metadata.yml", "freeze: true\ndraft: true\n", "draft"),
        ("_metadata.yml", "---\ndraft: yes\n", "draft"),
        ("_metadata.yml", "title: a: b\ndraft: true\n", "draft"),
        ("_metadata.yml", "draft: true".encode("utf-16"), "draft"),
        (".meta.yml", "draft: true\n", "draft"),
        ("_data.json", '{"draft": true}', "draft"),
        ("_index.md", "—\ndraft: true\n—", "draft"),
        ("_metadata.yml", "# draft: true\nexecute:\n  echo: false\ndraft: false\n", "published"),
    ],
)
def test_a_folders_data_can_hide_its_posts(site, name, text, status):
    site.write(f"posts/soon/{name}", text)
    assert read(site, "soon/deep/index.qmd", TEXT).status == status


@pytest.mark.parametrize("key", ["dg-publish", "publish"])
def test_where_notes_opt_in_only_those_are_used(site, key):
    site.post("garden.md", TEXT, **{key: "true"})
    site.post("journal/monday.md", TEXT)
    site.post("claimed.md", TEXT, clone="true")
    site.post("no.md", TEXT, **{key: "false"})
    assert [post.path for post in blog(site).posts] == ["claimed.md", "garden.md"]
    assert "publish_unmarked = true" in read(site, "journal/monday.md", TEXT).reason
    opened = statuses(site, publish_unmarked=True)
    assert (opened["journal/monday.md"], opened["no.md"]) == ("published", "draft")


def test_withdrawing_a_gardens_last_note_does_not_publish_the_vault(site):
    site.post("garden.md", TEXT, **{"dg-publish": "false"})
    assert blog(site).posts == ()


@pytest.mark.parametrize("key", ["publish", "dg-publish"])
@pytest.mark.parametrize("how", ["key removed", "key set to false", "note deleted"])
def test_removing_the_last_mark_publishes_nothing(site, make_clone, key, how):
    note = site.post("garden.md", TEXT, **{key: "true"})
    running = make_clone().library
    site.post("garden.md", TEXT, **({key: "false"} if how == "key set to false" else {}))
    if how == "note deleted":
        note.unlink()
    running.refresh()
    assert running.corpus.blog.posts == ()
    shutil.rmtree(site.path / "data/cache")
    assert make_clone().library.corpus.blog.posts == ()
    assert f"Give it {key}: true, or set publish_unmarked = true" in run("check").stdout
    assert make_clone(publish_unmarked=True).library.corpus.blog.posts


def test_another_blog_does_not_inherit_a_vaults_opting_in(site, make_clone):
    site.post("garden.md", TEXT, publish="true")
    make_clone()
    site.write("blog/a.md", TEXT)
    assert make_clone(posts_dir="blog").library.corpus.blog.posts


@pytest.mark.parametrize(
    ("files", "is_published"),
    [(["posts/.obsidian/app.json"], False), (["posts/.obsidian/app.json", "package.json"], True), ([".obsidian/app.json"], True)],
    ids=["a whole vault", "a site's source", "one folder of a vault"],
)  # fmt: skip
def test_a_whole_vault_opts_in_even_on_a_new_server(site, files, is_published):
    for name in files:
        site.write(name, "{}")
    assert bool(blog(site).posts) is is_published


def test_share_opts_in_only_in_a_vault(site):
    site.post("a.md", TEXT, share="true")
    assert len(blog(site).posts) == 2
    (site.path / "posts/.obsidian").mkdir()
    assert [post.path for post in blog(site).posts] == ["a.md"]


@pytest.mark.parametrize(
    ("marks", "name", "header", "is_published"),
    [
        ({"_config.yml": ""}, "_posts/leaving.md", {}, False),
        ({"_config.yml": ""}, "_posts/leaving.md", {"clone": "true"}, True),
        ({"_config.yml": ""}, "_posts/2020-1-2-leaving.md", {}, True),
        ({"_config.yml": ""}, "notes/leaving.md", {}, True),
        ({"_config.yml": "", "source/a.txt": ""}, "source/_posts/leaving.md", {}, True),
        ({}, "_posts/leaving.md", {}, True),
        ({"hugo.toml": ""}, "trip/notes.md", {}, False),
        ({"hugo.toml": ""}, "trip/day/index.md", {}, False),
        ({"config.toml": 'baseURL = "/"'}, "trip/notes.md", {}, False),
        ({"hugo.toml": ""}, "trip/index.fr.md", {}, True),
        ({"config.toml": 'base_url = "/"'}, "trip/notes.md", {}, True),
        ({}, "trip/notes.md", {}, True),
        ({"qiita.config.json": "{}"}, "public/a.md", {"id": "null"}, False),
        ({}, "public/a.md", {"id": "null", "organization_url_name": "null"}, False),
        ({"qiita.config.json": "{}"}, "public/a.md", {"id": "0a1b"}, True),
        ({}, "a.md", {"id": "null"}, True),
    ],
)
@pytest.mark.parametrize("folder", ["posts", "."])
def test_what_a_generator_never_builds(site, folder, marks, name, header, is_published):
    for mark, text in marks.items():
        site.write(f"{folder}/{mark}", text)
    site.post("trip/index.md", TEXT)
    site.post(name, TEXT, **header)
    file = next(file for file in blog(site).files if file.path == name)
    assert (bool(file.post), bool(file.reason)) == (is_published, not is_published)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("_examples/LICENSE.md", ""),
        ("themes/a/CHANGELOG.md", ""),
        ("home/hero.md", '+++\nwidget = "hero"\nactive = false\n+++'),
        ("home/skills.md", "---\nwidget: featurette\nheadless: true\n---"),
        ("blog.qmd", "---\nlisting: posts\n---"),
    ],
)
def test_what_is_no_post(site, name, text):
    file = read(site, name, f"{text}\n{TEXT}")
    assert (file.status, bool(file.reason)) == ("skipped", True)


def test_a_linked_posts_dir_follows_its_link(site, make_clone):
    site.write("releases/1/a.md", TEXT)
    site.write("releases/2/a.md", f"---\n{HEADER}\n---\n{TEXT}")
    link = site.path / "current"
    link.symlink_to("releases/1")
    library = make_clone(posts_dir="current").library
    assert len(library.corpus.blog.posts) == 1
    link.unlink()
    link.symlink_to("releases/2")
    library.refresh()
    assert library.corpus.blog.posts == ()


def test_a_checkout_is_taken_in_once_it_is_over(site, make_clone, monkeypatch):
    library = make_clone().library
    site.post("soon/0.md", TEXT)
    writes = iter([("soon/1.md", TEXT), ("soon/_index.md", f"---\n{HEADER}\n---"), ("new.md", TEXT)])
    monkeypatch.setattr(debounce, "sleep", lambda _: (write := next(writes, None)) and site.post(*write))
    library.refresh()
    assert {post.path for post in library.corpus.blog.posts} == {"en/kafka.md", "new.md"}


def test_a_folder_that_never_rests_can_still_unpublish(site, make_clone, monkeypatch):
    site.post("old.md", TEXT)
    library = make_clone().library
    site.post("old.md", TEXT, draft="true")
    names = (f"{number}.md" for number in range(100))
    monkeypatch.setattr(debounce, "sleep", lambda _: site.post(next(names), TEXT))
    library.refresh()
    library.refresh()
    assert [post.path for post in library.corpus.blog.posts] == ["en/kafka.md"]
    monkeypatch.setattr(debounce, "sleep", lambda _: None)
    library.refresh()
    assert "0.md" in {post.path for post in library.corpus.blog.posts}


@pytest.mark.parametrize(("folder", "glob"), [("e\u0301te\u0301", "été"), ("été", "e\u0301te\u0301/**")])
def test_exclude_matches_an_accent_however_it_is_encoded(site, folder, glob):
    assert read(site, f"{folder}/a.md", TEXT, exclude=[glob]).status == "skipped"
