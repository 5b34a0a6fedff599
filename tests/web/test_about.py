"""The about page's timeline and project cards."""

import re
from contextlib import closing

import pytest
from bs4 import BeautifulSoup

from tests.cv_samples import linkedin_zip
from tests.github_fake import FakeGitHub
from tests.support import run


@pytest.fixture
def about(site, make_client):
    def about(persona=None, locale="en"):
        if persona:
            site.write("content/persona/en.md", f"---\nname: Ada\n---\n{persona}")
        return BeautifulSoup(make_client().get(f"/{locale}/about").text, "html.parser")

    return about


def texts(page, selector):
    return [" ".join(element.get_text().split()) for element in page.select(selector)]


@pytest.mark.parametrize(
    ("job", "title", "period"),
    [
        ("### Engineer, Acme (01/2019 – present)\n\nWrote the ledger.", "Engineer, Acme", "01/2019 – present"),
        ("### Engineer, Acme, Leeds, Sep 2017 to Feb 2021\n\n- Wrote the ledger.", "Engineer, Acme, Leeds", "Sep 2017 to Feb 2021"),
        ("- **Acme, Lyon (May 2022 to present)**: Wrote the ledger.", "Acme, Lyon", "May 2022 to present"),
        ("- **Acme、リヨン（2022年5月〜現在）**：Wrote the ledger.", "Acme、リヨン", "2022年5月〜現在"),
    ],
)  # fmt: skip
def test_a_dated_job_is_on_the_timeline(about, job, title, period):
    page = about(f"## Anything\n\n{job}")
    assert texts(page, ".timeline h3 > span") == [title, period]
    assert texts(page, ".timeline > li > div") == ["Wrote the ledger."]


@pytest.mark.parametrize("locale", ["en", "fr", "ja"])
def test_the_samples_jobs_alone_are_a_timeline(sample, make_client, locale):
    page = BeautifulSoup(make_client().get(f"/{locale}/about").text, "html.parser")
    assert len(page.select(".timeline > li")) == len(page.select(".timeline .period")) == 3


def test_an_approved_export_gives_a_timeline(site, about):
    run("profile", linkedin_zip(site.path / "export.zip"))
    run("profile", "--approve")
    assert texts(about(), ".timeline .period")[:2] == ["Jan 2020 – present", "Mar 2015 – Dec 2019"]


def test_a_job_keeps_the_anchor_that_citations_use(about):
    assert about("## Work\n\n### Acme (2019 – 2021)\n\nHi.").select_one(".timeline h3#acme-2019--2021")


def test_projects_are_cards(about):
    page = about("## Side projects\n\nFor fun.\n\n- **[Kana](https://example.org/k)**: flash cards\n- A plain one")
    assert texts(page, ".projects > li") == ["Kana flash cards", "A plain one"]
    assert page.select_one(".projects h3 a")["href"] == "https://example.org/k"
    assert "For fun." in page.get_text()


def test_synced_projects_are_cards_unless_the_persona_has_them(site, about, monkeypatch):
    with closing(FakeGitHub()) as github:
        monkeypatch.setenv("GITHUB_API_URL", github.url)
        monkeypatch.delenv("GITHUB_TOKEN", raising=False)
        github.add("tracker", "It follows zeppelins.", {"Go": 9}, description="Tracks <b>airships</b>")
        for number in range(7):
            github.add(f"tool{number}", f"Tool number {number} does one thing.", pushed_at="2025-01-01T00:00:00Z")
        run("sync", "github:ada")
    page = about()
    assert texts(page, ".projects > li")[0] == "tracker Tracks <b>airships</b> Go · 2021–2024"
    assert page.select_one(".projects a")["href"] == "https://github.com/Ada/tracker"
    assert len(page.select("details .projects > li")) == 2
    page = about("## Projects\n\n- **[Tracker](https://github.com/ada/tracker)**: my own words")
    assert "airships" not in page.select_one(".prose").get_text()
    assert texts(page, ".prose h2") == ["Projects"]


def test_no_word_is_lost_or_moved_and_text_stays_text(about):
    persona = (
        'Intro\n\n## Work\n\nBefore\n\n### Acme &lt;script> (2019 – 2020)\n\n> ## Quoted\n> words\n\n[link](https://example.org "a/> b")\n\n'
        "- nested\n  - deeper\n\n---\n\n### Undated\n\n```\n<h2>code\n```\n\n## Jobs\n\n- **Hooli** bought us, 2010 – 2012\n\n  More\n\n## End\n\nLast"
    )
    page = about(persona)
    shown = re.findall(r"\w+", page.select_one(".prose").get_text(" "))
    assert " ".join(shown) == (
        "Intro Work Before Acme script 2019 2020 Quoted words link nested deeper Undated h2 code Jobs Hooli bought us 2010 2012 More End Last"
    )
    assert not page.select(".prose script")
    assert len(page.select(".timeline > li")) == 3
