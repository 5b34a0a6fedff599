"""Fuzzes all that reads a post or a persona, or renders a reply. `FUZZ_EXAMPLES` asks for a longer run."""

import os
import re
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cloneapp import markup
from cloneapp.answering.persona_lines import read_facts
from cloneapp.answering.sentences import SentenceSplitter
from cloneapp.corpus import prose
from cloneapp.corpus.documents import Document
from cloneapp.corpus.sections import add_anchors, find_headings, split_sections, take_title
from cloneapp.languages.folding import fold
from cloneapp.markup import split_finished
from cloneapp.rendering.citations import remove_citations
from cloneapp.rendering.safe_html import Rules, render
from tests.corpus.test_private_text import CLOSED

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "100")), suppress_health_check=list(HealthCheck))

PLAIN = [
    *"word Word. 日本語。 é 1 * ** _ ~~ [ ] ( ) [1] [^1] [a](b) ![a](b.png) [[a|b]] | $ $$ $x^2$ \\frac # : = ,".split(),
    *["\n", "\n", "\n\n", " ", "    ", "\t", "\r\n", "> ", "- ", "1. ", "## ", "---", "\n|a|b|\n|-|-|\n", "[^1]: "],
    *["&amp;", "&#1;", "&#0;", "\0", "\x01", "\x02", "\xa0", "\u2028", "https://example.org/a", "'", '"', "\\"],
]
MARKUP = [
    *"` `` ``` ~~~ < > { } {{ }} {% %} {# #} {#id} {.a} {: --> ::: :: !!! /// <p> </p> <b> <pre> </pre> <code>".split(),
    *"</code> <blockquote> </blockquote> <Terminal> </Terminal> <h2> <li> <br> <script> [!note] [a]: ({ >}}".split(),
    *["\n```\n", "\n::: note\n", "<a href=", "<img src=", '{{< figure src="', "{{< quote >}}", '{{ quote(text="'],
    *["import a from 'b'", "export const ", "{% highlight %}", '[a]({{< ref "', "{% raw %}", "[a](javascript:x)"],
    *(mark for pair in CLOSED for mark in pair),
]
plain_texts = st.lists(st.sampled_from(PLAIN), max_size=25).map("".join)
texts = st.lists(st.sampled_from(PLAIN + MARKUP) | st.sampled_from(PLAIN) | st.text(max_size=2), max_size=40).map(
    "".join
)
ANSWER = Rules(lambda target: target, citations={1: ("/en/about", "About")}, cpu_seconds=60)
PAGE = Rules(lambda target: target, lambda source: source, is_page=True, cpu_seconds=60)


def read(text, *, mdx=False):
    """All that is made of a body, as a post and as a persona."""
    title, body = take_title(prose.clean(text, mdx=mdx, links_by_name=True), "")
    sections = split_sections(body, 200, 40)
    persona = Document("persona", "", "en", "", title, body, sections, "")
    return [
        title,
        add_anchors(body),
        fold(body),
        *(f"{section.heading} {section.anchor} {section.text}" for section in sections),
        *(sentence for section in sections for sentence in prose.list_own_sentences(section.text)),
        *(fact.text for fact in read_facts(persona)),
    ]


def assert_inert(html):
    assert not re.search(r"<(?:script|style|iframe|svg)|<[^<>\"]* on\w+=|<a [^<>]*href=\"javascript:", html)


@fuzz
@given(texts, st.booleans())
def test_any_body_is_read_and_shown(text, mdx):
    page = read(text, mdx=mdx)[1]
    assert "\0" not in page
    assert "\n" not in prose.clean_header_value(text)
    assert_inert(render(page, PAGE))


@fuzz
@given(texts)
def test_blocks_are_in_order_and_anchors_differ(text):
    blocks = markup.read_blocks(text)
    edges = [edge for block in blocks for edge in (block.start, block.end)]
    assert edges == sorted(edges)
    assert all(edge <= text.count("\n") + 1 for edge in edges)
    longer = f"{'Words. ' * 55}\n{text}"
    assert tuple(markup.iter_blocks(longer)) == markup.read_blocks(longer)
    in_outline = [block for block in blocks if block.kind in (markup.BlockKind.CODE, markup.BlockKind.HEADING)]
    lines = text.split("\n")
    at_margin = [b for b in in_outline if b.kind is markup.BlockKind.CODE or lines[b.start].startswith("#")]
    assert set(at_margin) <= set(markup.read_outline(text)) <= set(in_outline)
    anchors = [heading.anchor for heading in find_headings(text)]
    assert len(anchors) == len(set(anchors))


@fuzz
@given(plain_texts, st.sampled_from(CLOSED), plain_texts, texts, st.booleans(), st.booleans())
def test_a_secret_never_gets_out(before, wrapper, inside, after, is_closed, mdx):
    opening, closing = wrapper
    ending = f"\n{closing}\n\n{after}" if is_closed else ""
    # After "Mine." and a blank line, the wrapper is in no code, whatever came before.
    text = f"{before}\n\nMine.\n\n{opening}\n{inside} CANARY {inside}{ending}"
    assert "canary" not in "".join(read(text, mdx=mdx)).lower()


@fuzz
@given(texts, st.integers(1, 20))
def test_any_reply_is_shown_whole_and_as_it_grows(text, step):
    assert_inert(render(text, ANSWER))
    assert len(remove_citations(text)) <= len(text)
    splitter = SentenceSplitter()
    units = [unit for start in range(0, len(text), step) for unit in splitter.feed(text[start : start + step])]
    for part in split_finished("".join(unit.space + unit.text for unit in units)):
        assert_inert(render(part, ANSWER))


def calls_to_read(text):
    """How many functions reading `text` calls. Unlike time, that does not depend on the machine or its load."""
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += 1

    markup.read_blocks.cache_clear()
    markup.read_outline.cache_clear()
    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        read(text)
    finally:
        sys.setprofile(previous)
    return calls


@settings(fuzz, max_examples=fuzz.max_examples // 5)
@given(st.lists(st.sampled_from(PLAIN + MARKUP), min_size=1, max_size=3).map("".join))
def test_work_grows_with_the_length(unit):
    """Four times the text may take eight times the calls. Were the work quadratic, it would take sixteen."""
    repeats = 1000 // len(unit) + 1
    assert calls_to_read(unit * repeats * 4) < 8 * calls_to_read(unit * repeats) + 20_000


@pytest.mark.parametrize("unit", ["[", "`", "*a ", "> ", "$a ", "[^1]"])
def test_a_reply_with_too_many_marks_or_levels_is_still_shown(unit):
    assert unit.strip().replace(">", "&gt;") in render(f"{unit * 3000}end", Rules(lambda _: None))
