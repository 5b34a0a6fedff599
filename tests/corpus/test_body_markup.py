"""Headings, tables and each generator's markup, in sections and in quotations."""

import html

import pytest

from cloneapp.corpus.prose import clean, list_own_sentences
from cloneapp.corpus.sections import split_sections


def only_section(body):
    (section,) = split_sections(clean(body), 4000, 400)
    return section


@pytest.mark.parametrize("anchor", ["Own_ID", "はじめに", "Été-2024", "a.b:c", "_x_", "%E3%81%82", "1", "a&b", "Q(1)"])
def test_an_explicit_id_is_the_anchor_as_written(site, make_client, anchor):
    site.post("ids.md", f"## Words {{#{anchor}}}\n\nText.", title="Ids")
    section = only_section(f"## Words {{#{anchor}}}\n\nText.")
    assert (section.heading, section.anchor) == ("Words", anchor)
    assert f'<h2 id="{html.escape(anchor)}">Words' in make_client().get("/en/posts/ids").text


@pytest.mark.parametrize(
    ("heading", "words", "anchor"),
    [
        ("Pourquoi Kafka ?", "Pourquoi Kafka ?", "pourquoi-kafka-"),
        ("Enfin !", "Enfin !", "enfin-"),
        ("Why Kafka?", "Why Kafka?", "why-kafka"),
        ("Setup {#own .wide}", "Setup", "own"),
        ("Setup {.wide #own}", "Setup", "own"),
        ("Setup {.unnumbered}", "Setup", "setup"),
        ("Setup {: #own}", "Setup", "own"),
    ],
)
def test_anchors_follow_github(heading, words, anchor):
    section = only_section(f"## {heading}\n\nText.")
    assert (section.heading, section.anchor) == (words, anchor)


def test_a_heading_on_our_page_has_one_id(site, make_client):
    site.post("why.md", "## Pourquoi Kafka ?\n\nText.", title="Why", lang="en")
    page = make_client().get("/en/posts/why").text
    assert '<h2 id="pourquoi-kafka-">Pourquoi Kafka ?</h2>' in page


@pytest.mark.parametrize(
    ("written", "sentences"),
    [
        ('::callout{type="tip"}\nI use Go.\n::', ["I use Go."]),
        ("::card\n---\nicon: star\n---\nI use Go.\n::", ["I use Go."]),
        ('{{ quote(text="I left Google.", author="Sam") }}\n\nI use Go.', ["I use Go."]),
        ("| Tool | Years |\n|---|---|\n| Go | 5 |\n| C | 2 |", ["Tool: Go · Years: 5.", "Tool: C · Years: 2."]),
        ("I read sys.argv[1] and rows[0], then m[1][2].", ["I read sys.argv[1] and rows[0], then m[1][2]."]),
        ("I read grid[i][j] in [Rust 1.51][5].", ["I read grid[i][j] in Rust 1.51."]),
        ("I use Go.[^1]\n\n[^1]: Since 2019.", ["I use Go.", "Since 2019."]),
    ],
)
def test_a_quotation_is_the_text_alone(written, sentences):
    assert list_own_sentences(only_section(written).text) == sentences


def test_terminal_colours_and_control_characters_are_removed():
    assert clean("It said \x1b[1;32mpassed\x1b[0m\x07.") == "It said passed."
