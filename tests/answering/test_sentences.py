"""Streamed text is split into the same units however it arrives."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloneapp.answering.sentences import SentenceSplitter

PARTS = [
    "Word", "word", " ", "\n", "\n\n", ".", ". ", "!", "。", "私は", "**", "`", "- ", "1. ", "> ", "[1]", " [2]", "[a](b)", "[",
    "```", "\n```\n", "~~~", "|", "\n| a |\n", '"', "(", ")", "「", "」", "e.g. ", "12", " »", "#",
]  # fmt: skip


def split(pieces):
    splitter = SentenceSplitter()
    return [unit for piece in pieces for unit in splitter.feed(piece)] + splitter.flush()


@pytest.mark.parametrize(
    "units",
    [
        ["I live in Lyon [0].", "I like it! [1][2]", "Do you?"],
        ["リヨンに住んでいます[0]。", "私は「はい。いいえ。そう」と言いました。", "以上です。"],
        ["Use a queue, e.g. Kafka, as Dr. Who and J. Doe do.", "It costs 1.5 times more."],
        ["Run `make. Then` twice.", "**Really. Do.**", "See [this. Post](/a) (it is. Short).", "[My post](/b) too."],
        ["Call 06. 12. 34. 56. 78 now.", "Thanks."],
    ],
)
def test_sentences(units):
    assert [unit.text for unit in split(" ".join(units))] == units


def test_an_item_a_table_and_a_fence_are_each_one_unit():
    units = [
        "Steps:",
        "- One. Two.",
        "2. Three",
        "| a | b |\n|---|---|\n| C. D | e |",
        "```sh\nls. Then\n\ncd\n```",
        "> A. B.",
    ]
    assert [unit.text for unit in split("\n".join(units))] == units


def test_a_sentence_is_released_when_the_next_begins():
    splitter = SentenceSplitter()
    assert splitter.feed("It works. [1") == []
    assert [unit.text for unit in splitter.feed("] N")] == ["It works. [1]"]


@given(st.lists(st.sampled_from(PARTS), max_size=25))
def test_any_cut_gives_the_same_units_and_loses_nothing(parts):
    text = "".join(parts)
    units = split([text])
    assert split(parts) == split(text) == units
    assert "".join(unit.space + unit.text for unit in units).strip() == text.strip()
