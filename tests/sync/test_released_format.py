"""The posts that the first release with `cloneapp sync` stored stay in use, unless `check` says why not."""

import shutil

import pytest

from tests.published import held_posts, sync
from tests.support import ROOT, ask, lines, run

IN_USE = {
    "https://example.org/2021/kafka/": ("Why we picked Kafka", "2021-03-04", "en", "post"),
    "https://example.org/fr/kafka/": ("Pourquoi Kafka", "2021-03-04", "fr", "post"),
    "https://example.org/Notes/%C3%89t%C3%A9.html": ("Summer notes", "2022-08-01", "en", "post"),
    "https://example.org/about/": ("About", "None", "en", "page"),
    "https://notes.example.org/?p=12": ("Sourdough", "2023-05-06", "en", "post"),
    "https://www.example.net/Blog/kanban/": ("Limits in Kanban", "2024-03-04", "en", "post"),
}


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/releases/56542a5", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def describe(folder):
    return {url: (post.title, str(post.date), post.locale, post.genre) for url, post in held_posts(folder).items()}


def test_its_posts_are_in_use(released, make_clone):
    assert describe(released) == IN_USE
    clone = make_clone()
    assert "https://example.org/2021/kafka/#Replay_1" in repr(ask(clone, "Does Kafka replay events after an outage?"))
    assert [post.title for post in clone.library.corpus.posts("fr") if "Kafka" in post.title] == ["Pourquoi Kafka"]


def test_check_says_why_the_others_are_not():
    reasons = {
        line["path"].split("/")[2][:6]: line["reason"] for line in lines(run("check", "--json")) if line["reason"]
    }
    assert reasons == {
        "public": "Its header has draft: true.",
        "droppe": "Its source is not among the [[sources]] of site.toml. To use it again, run cloneapp sync SOURCE.",
    }


def test_a_new_run_knows_its_files(released):
    assert "0 added, 0 changed, 0 removed, 4 unchanged" in sync("public")
    assert "0 added, 0 changed, 0 removed, 1 unchanged" in sync("feed.json")
    assert describe(released) == IN_USE
    (released / "public/Notes/Été.html").unlink()
    assert "1 removed" in sync("public")


def test_its_state_still_guards_the_sitemap(released):
    (released / "public/sitemap.xml").unlink()
    assert "sitemap is missing" in sync("public", exit_code=1)
    assert describe(released) == IN_USE
