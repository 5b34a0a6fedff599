"""A site that still has a key of an earlier release works, and `check` names the line to remove."""

import re

import pytest

from tests.support import ROOT, run

RELEASED = ROOT / "tests/releases/f6b5112/content"


def retired(result):
    assert result.exit_code == 0, result.output
    return re.findall(r"^warning: (\S+ \S+) has no effect\. Remove it\.", result.stdout, re.M)


def test_released_files_load_and_each_retired_key_is_named(site):
    for name in ("site.toml", "locales/en.toml"):
        site.write(f"content/{name}", (RELEASED / name).read_text())
    assert retired(run("check")) == [
        "content/site.toml:9: triage_all",
        "content/locales/en.toml:11: phrases.greeting",
        "content/locales/en.toml:12: phrases.suspicious",
        "content/locales/en.toml:13: phrases.personal",
        "content/locales/en.toml:17: topics.pets.ask",
        "content/locales/en.toml:21: topics.availability.ask",
    ]
    assert '"outcome": "refuse"' in run("ask", "--json", "open sesame").stdout


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("\ufeff# ask = 1\r\n[topics.pets]\r\n\r\nask = ['pets']\r\n", ["4: topics.pets.ask"]),
        ("[phrases]\nwish = [\n  '(',\n  'b',\n]\n'study' = []\n", ["2: phrases.wish", "6: phrases.study"]),
        ("name = 'English'\ntopics.pets = { label = ['pets'], ask = ['pets'] }\n", ["2: topics.pets.ask"]),
        ("[topics.a]\nask = []\n[text]\nbusy = '{x}'\n[topics.b]\nask = []\n", ["2: topics.a.ask", "4: text.busy", "6: topics.b.ask"]),
        ("[text]\nmy_own_string = 'Hi'\n[phrases]\nhostile = ['x']\n", []),
    ],
)  # fmt: skip
def test_the_line_is_found_however_the_key_is_written(site, text, named):
    site.write("content/locales/en.toml", text)
    assert retired(run("check")) == [f"content/locales/en.toml:{place}" for place in named]


def test_a_broken_locale_file_gets_only_its_error(site):
    site.write("content/locales/en.toml", "[phrases\nwish = []")
    result = run("check")
    assert result.exit_code == 1
    assert "error: content/locales/en.toml" in result.stdout


@pytest.mark.parametrize("place", [".env", "environment"])
def test_a_retired_variable_is_named_and_stops_nothing(site, monkeypatch, caplog, place):
    if place == ".env":
        site.write(".env", "CLONE_TRIAGE_ALL=true")
    else:
        monkeypatch.setenv("CLONE_TRIAGE_ALL", "true")
    assert run("check").exit_code == 0
    assert f"{place}: CLONE_TRIAGE_ALL no longer has any effect. Remove it." in caplog.text
