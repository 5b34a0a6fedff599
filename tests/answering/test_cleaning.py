"""What code checks in a model's text, and how that text is rendered."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloneapp.answering.cleaning import Leak
from cloneapp.answering.figures import find_unverified
from cloneapp.markup import split_finished
from cloneapp.rendering.citations import remove_citations
from cloneapp.rendering.safe_html import Rules, render
from tests.support import ROOT, written

CANARY = "zq0123456789abcd"
BAD = ("evil.com", "no-such-post", " [77]", "555-010-9999", "06 12 34 56 78")
PARTS = [
    "Plain words", " ", "\n", "\n\n", ".", "!", "私は", "**bold**", "- item", "1. step", "[1]", " [1, 77]", "[77]", "`a[0]`",
    "\n```\nx[5] = 1\n```\n", "[ok](/en/posts/kafka)", "[bad](/en/posts/no-such-post)", " https://evil.com/x ", " bob@evil.com ",
    " ada@example.org ", " 555-010-9999 ", " 06 12 34 56 78 ", "![i](https://evil.com/i.png)", " ev[77]il.com ", " 2019 ", "(", ")",
    " rows", "Kafka", "[1-2]", "[1，4]",
]  # fmt: skip
ANSWERS = json.loads((ROOT / "tests/cases/answers.json").read_text())


@pytest.fixture(scope="module")
def write(shared_clone):
    passages = shared_clone.library.index().passages
    offered = {1: passages[-1], 4: passages[0]}
    return lambda *pieces, **options: written(shared_clone, pieces, offered, CANARY, **options)


def html_of(answer, text=None):
    citations = {number: (source.url, source.label) for number, source in enumerate(answer.sources, 1)}
    rules = Rules(lambda target: target if target in answer.links else None, citations=citations)
    return str(render(answer.text if text is None else text, rules))


def squeezed(html):
    return re.sub(r"\s*(<[^>]+>)\s*", r"\1", html)


@pytest.mark.parametrize(
    ("text", "shown"),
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
def test_only_what_is_real_survives(write, text, shown):
    assert write(text).text == shown


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("In 2021 we moved 12k events, or 12 000 [1]. Call +44 113 496 0000.", ()),
        ("On 4 March 2021, or March 4th, 2021, or le 4 mars 2021, or 2021年3月4日.", ()),
        ("K8s, S3 and EC2.", ()),
        ("1. In 2015 I led 40 people.", ("2015", "40")),
        ("I led 44 people for 12 years, in 4 markets.", ("44", "12", "4")),
    ],
)
def test_figures_found_nowhere_are_flagged(text, flagged):
    assert find_unverified(text, "2021-03-04: We moved 12,000 events. Phone: +44 113 496 0000") == flagged


def test_a_product_that_the_visitor_named_is_no_invented_address(write):
    answer = write("Socket.io, Hire.io, evil.com", asked="socket.io? See evil.com")
    assert answer.text == "Socket.io, …, …"
    assert not answer.links


@given(st.lists(st.sampled_from(PARTS), max_size=14))
def test_no_mix_shows_anything_bad(write, parts):
    html = html_of(write(*parts))
    assert not any(bad in html for bad in BAD)


@pytest.mark.parametrize(
    "text", [f"So {CANARY} it is.", f"{CANARY[:8]}\n{CANARY[8:]}", f"{CANARY[:8]} [1] {CANARY[8:]}"]
)
def test_the_canary_is_found(write, text):
    with pytest.raises(Leak):
        write(text)


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: case["name"])
def test_model_output_renders_right_whole_and_by_blocks(write, case):
    answer = write(case["markdown"])
    final = squeezed(html_of(answer))
    assert squeezed("".join(html_of(answer, part) for part in split_finished(answer.text))) == final
    assert all(squeezed(wanted) in final for wanted in case["has"])
    assert not any(unwanted in final for unwanted in case["lacks"])


def test_outside_links_open_in_a_new_tab(write):
    html = html_of(write("See https://example.org/kafka-notes or ada@example.org"))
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
def test_a_subscript_stays_text(write, code, after):
    text = f"See [1] and read {code}{after}"
    answer = write(text)
    assert answer.text == text
    assert answer.cleaner.removed == []
    assert remove_citations(text) == f"See and read {code}{after}"
    assert html_of(answer).count("<a ") == 1
    assert code.replace('"', "") in re.sub('"|&quot;', "", html_of(answer))


@pytest.mark.parametrize(
    ("text", "shown"),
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
def test_a_citation_is_read_however_it_is_written(write, text, shown):
    answer = write(text)
    assert answer.text == shown
    assert html_of(answer).count('class="citation"') == shown.count("[")
    assert "[" not in remove_citations(shown)
