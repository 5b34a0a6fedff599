"""`cloneapp sync github:USER`, against a fake of GitHub's API."""

from contextlib import closing

import pytest

from cloneapp.corpus import prose
from cloneapp.settings import load_settings
from cloneapp.sync import fetching
from tests.github_fake import TOKEN, FakeGitHub
from tests.published import held_posts, names, sync
from tests.support import ask, run

README = """# tracker

[![Build](https://ci.example/badge.svg)](https://ci.example) <!-- SECRET -->

I built it to follow zeppelins. See [the guide](docs/guide.md).

## How it works

> It saved our airline.

It polls {% each %} mast.
"""
TRACKER = "https://github.com/Ada/tracker"


@pytest.fixture
def github(web, monkeypatch):
    with closing(FakeGitHub()) as fake:
        monkeypatch.setenv("GITHUB_API_URL", fake.url)
        monkeypatch.delenv("GITHUB_TOKEN", raising=False)
        languages = {"Go": 9000, "Python": 3000, "Makefile": 10}
        fake.add("tracker", README, languages, description="Tracks <b>airships</b>", topics=["aviation"])
        yield fake
        assert fake.faults == []


def test_a_repository_becomes_a_project(site, github):
    sync("github:ada")
    project = held_posts(site.path)[TRACKER]
    assert (project.genre, project.title, project.excerpt) == ("project", "tracker", "Tracks <b>airships</b>")
    assert (project.categories, project.tags) == (("Go", "Python"), ("aviation",))
    assert (str(project.date), str(project.updated)) == ("2021-03-04", "2024-05-06")
    assert f"[the guide]({TRACKER}/blob/HEAD/docs/guide.md)" in project.body
    assert [section.anchor for section in project.sections] == ["", "how-it-works"]
    assert prose.list_own_sentences(project.body)[-1] == "It polls {% each %} mast."
    assert "SECRET" not in project.body
    assert "badge" not in project.body


def test_a_project_is_cited_but_is_no_latest_post(site, github, make_clone):
    site.post("kafka.md", "We moved to a queue.")
    sync("github:ada")
    clone = make_clone()
    assert [post.slug for post in clone.library.corpus.posts("en")] == ["kafka"]
    assert TRACKER in repr(ask(clone, "Have you followed zeppelins?"))
    assert TRACKER not in repr(ask(clone, "What are your latest posts?"))


def test_only_the_owners_own_public_work_is_read(site, github):
    github.add("linux", README, fork=True)
    github.add("mirror", README, mirror_url="https://code.example/mirror.git")
    github.add("theirs", README, owner={"login": "Bo"})
    github.add("diary", README, private=True)
    github.add("excluded", README)
    github.add("starter", "This project was bootstrapped with [Create React App](https://x.example). Run it.")
    site.write("content/site.toml", 'exclude = ["https://github.com/Ada/excluded"]\n')
    assert "diary" not in sync("github:ada")
    assert names(site) == ["starter", "tracker"]
    assert "bootstrapped" not in held_posts(site.path)["https://github.com/Ada/starter"].body
    assert {path.split("/")[3] for path, _ in github.requests[1:]} == {"starter", "tracker"}


def test_the_profiles_readme_is_a_page_about_the_owner(site, github, tmp_path):
    github.add("Ada", "Hi, I'm Ada Example. I build trackers for airships in Leeds.")
    assert run("init", tmp_path / "new", "--from", "github:ada").exit_code == 0
    assert held_posts(tmp_path / "new")["https://github.com/Ada/Ada"].genre == "page"
    assert load_settings(tmp_path / "new").name == "Ada Example"
    assert load_settings(tmp_path / "new").embed_origins == ()


def test_an_account_is_one_source_in_any_spelling(site, github):
    for written in ("github:Ada", "GitHub:@ada", "https://github.com/Ada/"):
        sync(written)
    assert [source.source for source in load_settings(site.path).sources] == ["github:ada"]


def test_a_later_run_asks_only_about_what_has_changed(site, github):
    github.add("other")
    sync("github:ada")
    github.requests.clear()
    assert "2 unchanged" in sync()
    assert len(github.requests) == 1
    github.repositories["tracker"]["pushed_at"], github.readmes["tracker"] = "2025-01-01T00:00:00Z", "Rewritten."
    github.repositories["other"]["description"] = "Described at last"
    assert "2 changed" in sync()
    assert "zeppelins" not in held_posts(site.path)[TRACKER].body


def test_a_repository_that_goes_private_is_withdrawn_and_returns(site, github):
    github.add("other")
    sync("github:ada")
    tracker = github.repositories.pop("tracker")
    assert "1 removed" in sync()
    assert names(site) == ["other"]
    github.repositories["tracker"] = tracker
    sync()
    assert "zeppelins" in held_posts(site.path)[TRACKER].body
    github.has_account = False
    sync(exit_code=1)
    assert names(site) == []


def test_past_the_hourly_limit_later_runs_finish_the_work(site, github):
    for number in range(3):
        github.add(f"old-{number}", f"Readme {number}.", {"C": 1}, pushed_at="2020-01-01T00:00:00Z")
    github.remaining = 3
    assert "Run it again in 30 min, or set GITHUB_TOKEN" in sync("github:ada", exit_code=1)
    assert len(github.requests) == 4
    projects = held_posts(site.path)
    assert len(projects) == 4
    assert "zeppelins" in projects[TRACKER].body
    github.remaining = 7
    assert "3 changed, 0 removed, 1 unchanged" in sync()


def test_a_token_is_sent_and_every_page_is_read(site, github):
    site.write(".env", f"GITHUB_TOKEN={TOKEN}\n")
    for number in range(100):
        github.add(f"fork-{number}", fork=True)
    assert TOKEN not in sync("github:ada")
    assert names(site) == ["tracker"]
    assert {token for _, token in github.requests} == {f"Bearer {TOKEN}"}


def test_the_token_goes_to_no_other_host(site, github, other_web, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    github.failures = [(301, {"Location": other_web.url})]
    sync("github:ada", exit_code=1)
    assert other_web.requests == []


def test_retry_after_is_obeyed(site, github, monkeypatch):
    waits = []
    monkeypatch.setattr(fetching.time, "sleep", waits.append)
    github.failures = [(403, {"retry-after": 7})]
    sync("github:ada")
    assert [wait for wait in waits if wait] == [7]


@pytest.mark.parametrize(
    ("status", "message"), [(500, "answered 500"), (401, "refuses GITHUB_TOKEN"), (403, "no more"), (200, "a list")]
)
def test_a_failure_changes_nothing(site, github, status, message):
    sync("github:ada")
    github.failures = [(status, {})]
    assert message in sync(exit_code=1)
    assert names(site) == ["tracker"]


@pytest.mark.parametrize(
    ("source", "message"), [("github:nobody", "no account called nobody"), ("github:ada/x", "like github:octocat")]
)
def test_a_wrong_account_is_explained(site, github, source, message):
    assert message in sync(source, exit_code=1)
    assert load_settings(site.path).sources == ()
