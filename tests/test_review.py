import json
import re

import pytest
from cloneapp.answering.review.checks import Leak, Review
from cloneapp.answering.review.numbers import unverified
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cloneapp.rendering.citations import without_citations
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.rendering.stream import GrowingText
from tests.support import ROOT

CANARY = "zq0123456789abcd"
BAD = ("evil.com", "no-such-post", " [77]", "555-010-9999", "06 12 34 56 78")
PARTS = [
    "Plain words", " ", "\n", "\n\n", ".", "!", "私は", "**bold**", "- item", "1. step", "[1]", " [1, 77]", "[77]", "`a[0]`",
    "\n```\nx[5] = 1\n```\n", "[ok](/en/posts/kafka)", "[bad](/en/posts/no-such-post)", " https://evil.com/x ", " bob@evil.com ",
    " ada@example.org ", " 555-010-9999 ", " 06 12 34 56 78 ", "![i](https://evil.com/i.png)", " ev[77]il.com ", " 2019 ", "(", ")",
    " rows", "Kafka", "[1-2]", "[1，4]",
]  # fmt: skip
ANSWERS = json.loads((ROOT / "tests/cases/answers.json").read_text())
reusing_the_site = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def review(site, make_clone):
    index = make_clone().library.index()
    return lambda: Review(index.corpus, "en", {1: index.passages[-1], 4: index.passages[0]}, CANARY)


def cut(text, places):
    edges = [0, *sorted(place % (len(text) + 1) for place in places), len(text)]
    return [text[start:end] for start, end in zip(edges, edges[1:], strict=False)]  # noqa: RUF007


def run(review, pieces):
    for piece in pieces:
        review.feed(piece)
    review.feed("", last=True)
    return review.text


def rules(review):
    citations = {number: (source.url, source.label) for number, source in enumerate(review.sources, 1)}
    return Rules(lambda target: target if target in review.links else None, citations=citations)


def frames(review, pieces):
    """What the visitor sees after each piece, and last what a page without JavaScript ends with."""
    growing, finished = GrowingText(), ""
    for number, piece in enumerate([*pieces, ""]):
        if text := review.feed(piece, last=number == len(pieces)):
            growing.add(text.text)
        finished += str(growing.take_finished(rules(review)))
        yield finished + str(growing.tail(rules(review)))
    yield finished + str(growing.take_finished(rules(review), all_of_it=True))


def squeezed(html):
    return re.sub(r"\s*(<[^>]+>)\s*", r"\1", html)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("A [4], B [1], C [4, 9].", "A [1], B [2], C [1]."),
        ("Mail ada@example.org or bob@example.org.", "Mail ada@example.org or …."),
        ("Mail da@example.org.", "Mail …."),
        ("Call +44 113 496 0000, not +44 113 496 0001.", "Call +44 113 496 0000, not …."),
        ("See https://example.org/kafka-notes.", "See https://example.org/kafka-notes."),
        ("See https://example.org/kafka or www.evil.com", "See … or …"),
        ("[a](/en/contact) [b](/owner) [c](//evil.com) [d](/en/posts/kafka)", "[a](/en/contact) b c [d](/en/posts/kafka)"),
        ("![a](/en/contact) ![b](https://example.org/kafka-notes)", "a b"),
        ("[a](/en/posts/unwritten) [b](ada@example.org) [c](https://example.org/kafka-notes\\@evil.com)", "a b c"),
        ("Node.js, 2019-2021, 1 000 000 000 and v1.2.3", "Node.js, 2019-2021, 1 000 000 000 and v1.2.3"),
        ("連絡はbob@evil.comまで。", "連絡は…まで。"),
    ],
)  # fmt: skip
def test_only_what_is_real_survives(review, written, shown):
    assert run(review(), [written]) == run(review(), written) == shown


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("In 2021 we moved 12k events, or 12 000 [1]. Call +44 113 496 0000.", ()),
        ("On 4 March 2021, or March 4th, 2021, or le 4 mars 2021, or 2021年3月4日.", ()),
        ("1. In 2015 I led 40 people.", ("2015", "40")),
        ("I led 44 people for 12 years, in 4 markets.", ("44", "12", "4")),
    ],
)
def test_figures_found_nowhere_are_flagged(text, flagged):
    assert unverified(text, "2021-03-04: We moved 12,000 events. Phone: +44 113 496 0000") == flagged


def test_a_product_that_the_visitor_named_is_no_invented_address(site, make_clone):
    reviewed = Review(make_clone().library.corpus, "en", {}, CANARY, asked="socket.io? See evil.com")
    assert run(reviewed, ["Socket.io, Hire.io, evil.com"]) == "Socket.io, …, …"
    assert not reviewed.links


@reusing_the_site
@given(st.lists(st.sampled_from(PARTS), max_size=14), st.lists(st.integers(0, 999), max_size=30))
def test_any_cut_gives_the_same_result_and_no_prefix_shows_anything_bad(review, parts, places):
    text = "".join(parts)
    whole = run(review(), [text])
    assert run(review(), cut(text, places)) == run(review(), text) == whole
    for html in frames(review(), cut(text, places)):
        assert not any(bad in html for bad in BAD)


@reusing_the_site
@given(st.text("[]()`~!\n 19aA.@/:+-\\,，", max_size=40))
def test_any_cut_of_noise_gives_the_same_result(review, text):
    assert run(review(), text) == run(review(), [text])


@reusing_the_site
@given(st.sampled_from(PARTS), st.lists(st.integers(0, 99), max_size=12))
def test_no_part_of_the_canary_is_ever_shown(review, before, places):
    reviewed = review()
    with pytest.raises(Leak):
        run(reviewed, cut(f"{before}{CANARY} more", places))
    assert CANARY[:3] not in reviewed.text


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: case["name"])
@pytest.mark.parametrize("size", [1, 3, 999])
def test_model_output_renders_right_however_it_is_cut(review, case, size):
    text, reviewed = case["markdown"], review()
    *shown, by_blocks = frames(reviewed, [text[at : at + size] for at in range(0, len(text), size)])
    final = squeezed(str(render(reviewed.text, rules(reviewed))))
    assert squeezed(by_blocks) == final
    assert all(squeezed(wanted) in final for wanted in case["has"])
    assert not any(unwanted in squeezed(html) for unwanted in case["lacks"] for html in [*shown, final])


def test_no_half_written_syntax_flashes_by(review):
    text = (
        "I **really like** *it*, ~~not `that`~~ [see this](/en/posts/kafka) [1].\n\n| A | B |\n|---|---|\n| 1 | 2 |\n"
    )
    for html in frames(review(), text):
        assert not re.search(r"[*~`\[\]|]|/en/", re.sub("<[^>]*>", "", html)), html
    assert all(tag in html for tag in ("<strong>", "<em>", "<code>", "<a ", "<table"))


def test_outside_links_open_in_a_new_tab(review):
    *_, html = frames(review(), ["See https://example.org/kafka-notes or ada@example.org"])
    assert 'href="https://example.org/kafka-notes"' in html
    assert html.count('target="_blank"') == 1
    assert 'href="mailto:ada@example.org"' in html


@pytest.mark.parametrize("text", ["[a](" * 5000, "*a " * 3000, "x" * 300_001, "&" * 30_000], ids=range(4))
def test_tangled_text_is_shown_as_written(text):
    assert render(text, Rules(lambda _: None)).startswith('<pre class="as-written">')


@pytest.mark.parametrize(
    "code",
    ["sys.argv[1]", "rows[0]", "rows[1]", "items[77]", "grid[1][4]", "line.split()[1]", 'data["a"][1]', "my_list[4]",
     "BASH_SOURCE[1]", "$Args[1]", "userIds[1]", "a[1, 4]", "x[1-2]", "[0-9]", "[1-9]", "[2019-2021]", "配列rows[1]"],
)  # fmt: skip
@pytest.mark.parametrize("after", [" first.", ".", ""])
def test_a_subscript_stays_text(review, code, after):
    text = f"See [1] and read {code}{after}"
    reviewed = review()
    assert run(review(), [text]) == run(reviewed, text) == text
    assert (len(reviewed.sources), reviewed.removed) == (1, [])
    assert without_citations(text) == f"See and read {code}{after}"
    for html in [*frames(review(), text), render(text, rules(reviewed))]:
        assert html.count("<a ") <= 1
    assert code.replace('"', "") in re.sub('"|&quot;', "", str(html))


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("I chose Kafka[1].", "I chose Kafka [1]."),
        ("Node.js[1] and AWS[4] too", "Node.js [1] and AWS [2] too"),
        ("It can replay[1][4].", "It can replay [1][2]."),
        ("In 2021[1], (at last)[4]", "In 2021 [1], (at last) [2]"),
        ("Des données[1].", "Des données [1]."),
        ("It works.[1]", "It works.[1]"),
        ("**Kafka**[1], `rows`[4]", "**Kafka**[1], `rows`[2]"),
        ("です[1]。", "です[1]。"),
        ("です[1，4]。", "です[1][2]。"),
        ("です［４］【1】。", "です[1][2]。"),
        ("Both [1-4].", "Both [1][2]."),
        ("Both [1 – 2, 4].", "Both [1][2]."),
        ("Once [1][1].", "Once [1]."),
    ],
)
def test_a_citation_is_read_however_it_is_written(review, written, shown):
    reviewed = review()
    assert run(review(), [written]) == run(reviewed, written) == shown
    *_, streamed = frames(review(), written)
    for html in (streamed, render(shown, rules(reviewed))):
        assert html.count('class="citation"') == shown.count("[")
    assert "[" not in without_citations(shown)
