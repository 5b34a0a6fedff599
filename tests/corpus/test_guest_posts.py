"""A guest's post on the owner's blog is not the owner's writing."""

import pytest

from tests.corpus.test_posts import TEXT
from tests.support import PERSONA, lines, run


def write_blog(site, *authors, folder="posts"):
    (site.path / "posts/en/kafka.md").unlink(missing_ok=True)
    for number, line in enumerate(authors):
        url = f"published_url: https://example.org/{folder}/{number}/"
        site.write(f"{folder}/{number}.md", f"---\ntitle: Post {number}\n{url}\n{line}\n---\n{TEXT}")


def left_out():
    return {file["path"]: file["reason"] for file in lines(run("check", "--json")) if file["status"] != "published"}


@pytest.mark.parametrize("usual", ["Ada Example", "admin"])
@pytest.mark.parametrize(
    "line",
    ["author: Grace Guest", "authors: [Grace Guest, Bo Li]", "author: {name: Grace Guest}", "Authors:\n  - name: Grace Guest",
     "extra: {author: Grace Guest}", "author: Ada Example\nguest_author: Grace Guest", "author: Ada Guest", "author: Grace Example"],
)  # fmt: skip
def test_a_guests_post_is_left_out_with_its_reason(site, usual, line):
    write_blog(site, line, *[f"author: {usual}"] * 3, "")
    ((path, reason),) = left_out().items()
    assert path == "0.md"
    assert "a guest's post, by " in reason
    assert "clone: true" in reason


@pytest.mark.parametrize(
    "name",
    ["Ada Example", "ADA  EXAMPLE", "ada", "ada-example", "adaexample", "aexample", "A. Example", "Example, Ada",
     "Dr Ada M. Éxample", "Ada Example <ada@example.org>", "Grace Guest and Ada Example", "Grace Guest, Ada Example",
     "[Grace Guest, admin]"],
)  # fmt: skip
def test_the_owner_and_the_usual_author_stay_under_any_spelling(site, name):
    write_blog(site, f"author: {name}", *["author: admin"] * 2)
    assert left_out() == {}


def test_the_owners_spellings_count_together(site):
    write_blog(site, "author: Grace Guest", "author: ada", "author: Ada Example")
    assert list(left_out()) == ["0.md"]


@pytest.mark.parametrize("others", [["author: Tolkien", "author: Le Guin", ""], ["author: Bo Li", "author: Bo Li", ""]])
def test_with_no_usual_author_all_stay(site, others):
    write_blog(site, "author: Ursula Vernon", *others)
    assert left_out() == {}


@pytest.mark.parametrize("folder", ["posts", "data/synced/example.org"])
@pytest.mark.parametrize("how", ["header", "setting"])
def test_the_owner_can_take_a_guests_post_in(site, monkeypatch, folder, how):
    own = ["authors: [Ada Example]"] * 2
    write_blog(site, "authors: [Grace Guest]", *own, folder=folder)
    assert len(left_out()) == 1
    if how == "header":
        write_blog(site, "authors: [Grace Guest]\nclone: true", *own, folder=folder)
    else:
        monkeypatch.setenv("CLONE_AUTHORS", "Grace Guest")
    assert left_out() == {}


def test_each_source_has_a_usual_author_of_its_own(site):
    write_blog(site, *["author: Ada Example"] * 5)
    write_blog(site, "authors: [Grace Guest]", *["authors: [nightowl]"] * 2, folder="data/synced/notes")
    assert list(left_out()) == ["data/synced/notes/0.md"]


def test_a_running_server_follows_the_personas_name(site, make_clone):
    write_blog(site, "author: Grace Guest", *["author: admin"] * 2)
    library = make_clone().library
    assert len(library.corpus.blog.posts) == 2
    site.write("content/persona/en.md", PERSONA.replace("name: Ada Example", "name: Grace Guest"))
    library.refresh()
    assert len(library.corpus.blog.posts) == 3
