"""`cloneapp check`: reasons, `--show`, other formats and `--sitemap`."""

import pytest

from tests.corpus.test_posts import CASES, TEXT, read
from tests.support import lines, run

NOTEBOOK = """---
title: Penguins
date: last-modified
---
I counted penguins.

```{r setup, include=FALSE}
token <- "hunter2"
```

```{python}
#| echo: false
password = "hunter2"
```

```{r}
plot(penguins)
```
"""


def test_every_draft_and_skipped_file_has_its_reason(site, monkeypatch):
    monkeypatch.setenv("CLONE_POSTS_DIR", str(CASES / "posts"))
    monkeypatch.setenv("CLONE_EXCLUDE", "notes")
    files, text = lines(run("check", "--json")), run("check").stdout
    assert {file["status"] for file in files if file["reason"]} == {"draft", "skipped"}
    for file in (file for file in files if file["status"] in ("draft", "skipped")):
        assert file["problem"] is None
        assert f"  {file['path']}\n" in text.partition(file["reason"])[2].partition("\n\n")[0] + "\n"


@pytest.mark.parametrize("path", ["a.md", "posts/a.md", "./posts/en/../a.md", "{site}/posts/a.md"])
def test_show_prints_what_the_clone_may_use(site, path):
    site.post("a.md", f"{TEXT}\n\n<!-- I want to leave. -->", title="Queues", tags="[kafka]", description="Why", x="y")
    shown = run("check", "--show", path.format(site=site.path)).stdout
    assert shown == f"Title: Queues\nTags: kafka\nExcerpt: Why\n\n{TEXT}\n"


@pytest.mark.parametrize(
    "path", ["content/persona/en.md", "content/opinions/en/a.md", "content/answers/en.md", "content/style.md"]
)
def test_show_reads_the_small_files_too(site, path):
    site.write(path, f"## Queues\n\n{TEXT} <!-- I want to leave. -->")
    shown = run("check", "--show", path).stdout
    assert TEXT in shown
    assert "leave" not in shown


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("posts/a.md", "---\ndraft: true\n---", "draft: true"),
        ("content/opinions/en/a.md", "---\nprivate: true\n---", "private: true"),
        ("posts/a.md", "---\ntitle: a: b\n---", "Line 2"),
        ("notes.md", "", "reads no file"),
    ],
)
def test_show_says_why_nothing_is_used(site, path, text, said):
    site.write(path, f"{text}\n{TEXT}")
    result = run("check", "--show", path)
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert said in result.stderr


@pytest.mark.parametrize("name", ["penguins/index.qmd", "penguins.Rmd"])
def test_a_notebook_is_read_without_its_hidden_code(site, name):
    file = read(site, name, NOTEBOOK)
    assert (file.post.slug, file.problem) == ("penguins", None)
    assert "plot(penguins)" in file.post.body
    assert "hunter2" not in file.post.body


@pytest.mark.parametrize(
    ("old", "new"), [("date:", "execute:\n  echo: false\ndate:"), ("token <-", "knitr::opts_chunk$set(echo = F)\n")]
)
def test_a_notebook_may_hide_all_its_code(site, old, new):
    assert read(site, "a.qmd", NOTEBOOK.replace(old, new)).post.body.strip() == "I counted penguins."


def test_a_notebook_gives_way_to_its_rendering(site):
    site.post("a/index.markdown", TEXT)
    assert read(site, "a/index.Rmd", NOTEBOOK).status == "skipped"


def test_other_formats_are_counted(site):
    assert "Not read" not in run("check").stdout
    for name in ("a.rst", "b.rst", "a.ipynb", "ada.ghost.2024.json", "package.json", "_layouts/post.html"):
        site.write(f"posts/{name}", "")
    said = next(line for line in run("check").stdout.splitlines() if line.startswith("Not read"))
    assert sorted(said.partition(": ")[2].partition(". ")[0].split(", ")) == ["1 .ipynb", "1 .json", "2 .rst"]
    assert "cloneapp sync" in said


def sitemap(site, *addresses):
    entries = "".join(f"<url><loc>{address}</loc></url>" for address in addresses)
    return site.write("sitemap.xml", f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>')


def test_the_sitemap_shows_which_guesses_are_wrong(site, monkeypatch):
    monkeypatch.setenv("CLONE_POST_URL", "https://x.org/{slug}/")
    for name in ("AWS", "été", "near"):
        site.post(f"{name}.md", TEXT)
    listed = ["http://www.x.org/kafka/index.html", "https://x.org/aws/", "https://x.org/été", "/near/"]
    result = run("check", "--sitemap", sitemap(site, *listed))
    assert "are a guess" in result.stdout
    assert result.stdout.partition("Not in the sitemap")[2].splitlines()[1:] == ["  AWS.md -> https://x.org/AWS/"]
    assert result.exit_code == 1
    assert run("check", "--sitemap", sitemap(site, *listed, "https://x.org/AWS/")).exit_code == 0


def test_a_sitemap_needs_post_url(site):
    assert "Set post_url" in run("check", "--sitemap", sitemap(site, "https://x.org/")).stderr


def test_synced_posts_need_no_sitemap(site):
    (site.path / "posts/en/kafka.md").unlink()
    site.write("data/synced/x.org/a.md", f"---\npublished_url: https://x.org/a/\n---\n{TEXT}")
    result = run("check", "--sitemap", sitemap(site, "https://x.org/a/"))
    assert (result.exit_code, "no guess to compare" in result.stdout) == (0, True)


def test_show_says_that_a_persona_is_not_filled_in(site):
    site.write("content/persona/en.md", "## Facts\n\n- **Location**:\n")
    result = run("check", "--show", "content/persona/en.md")
    assert (result.exit_code, "not filled in" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("header", "said"), [("tagline: Engineer: payments", "in quotes"), ("draft: true", "is a draft")]
)
def test_a_persona_that_is_not_in_use_gets_one_true_message(site, header, said):
    site.write("content/persona/en.md", f"---\nname: Ada\n{header}\n---\n{TEXT}")
    (error,) = [line for line in run("check").stdout.splitlines() if line.startswith("error:")]
    assert said in error
    assert "Write this file" not in error


@pytest.mark.parametrize("setting", ["include", "exclude"])
@pytest.mark.parametrize(
    ("glob", "is_named"),
    [("posts/journal", True), ("Journal/**", True), ("jornal", True), ("journal", False), ("*.rst", False), ("_drafts", False)],
)  # fmt: skip
def test_a_glob_that_matches_nothing_is_named(site, monkeypatch, setting, glob, is_named):
    for name in ("journal/a.md", "b.rst", "_drafts/c.md"):
        site.post(name, TEXT)
    monkeypatch.setenv(f"CLONE_{setting.upper()}", glob)
    assert (f"{glob!r} in {setting} matches nothing" in run("check").stdout) is is_named


def test_a_glob_may_match_a_synced_address(site, web):
    web.publish("a", "diary")
    site.write("content/site.toml", 'exclude = ["diary", "dairy"]\n')
    run("sync", web.url)
    assert [line.split()[1] for line in run("check").stdout.splitlines() if "matches nothing" in line] == ["'dairy'"]
