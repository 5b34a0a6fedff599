"""Visitors' wordings in a file of answers are read, and are never part of its text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloneapp.corpus.answers import read_answers, write_wording
from cloneapp.corpus.prose import clean

MARKUP = [
    "#}",
    "{#",
    "-->",
    "<!--",
    "```",
    "`",
    "\n## ",
    "%%",
    "&lt;",
    "&",
    "$$",
    "{{",
    "::: ",
    "\\",
    "#",
    " ",
    "é",
    "a",
]


def read_wordings(body):
    return {answer.question: answer.wordings for answer in read_answers(body).answers if answer.wordings}


@given(st.lists(st.sampled_from(MARKUP) | st.text(max_size=3).filter(str.isprintable), max_size=8).map("".join))
def test_any_wording_comes_back_as_text_and_hides_nothing(text):
    wording = f"Why {text}?"
    body = f"## One?\n\nYes.\n\n{write_wording(wording, 'One?')}\n\n## Two?\n\nNo.\n"
    assert clean(body) == "## One?\n\nYes.\n\n## Two?\n\nNo."
    assert read_wordings(body) == {"One?": (" ".join(wording.split()),)}


@pytest.mark.parametrize("line", ["{# also asked: Rate? #}", "  {# Also asked :Rate?#}  "])
def test_a_wording_may_be_typed_by_hand_anywhere_under_its_question(line):
    assert read_wordings(f"## One?\n{line}\nYes.\n\n## Two?\n\nNo.\n{line}") == {"One?": ("Rate?",), "Two?": ("Rate?",)}


@pytest.mark.parametrize("around", ["<!--\n{}\n-->", "::: hidden\n{}\n:::"])
def test_an_answer_that_is_withdrawn_takes_its_wordings_with_it(around):
    body = "## One?\n\nYes.\n\n" + around.format(f"## Two?\n\n{write_wording('Rate --> now?', 'Two?')}\n\nSecret.")
    assert (read_wordings(body), clean(body)) == ({}, "## One?\n\nYes.")


def test_a_line_in_code_is_no_wording():
    assert read_wordings("## One?\n\n```\n{# also asked: Rate? #}\n```") == {}


def test_a_corrected_answer_leaves_the_page(site, client):
    answers = "## Your fee?\n\nOld.\n\n## C++?\n\nDaily.\n\n## C#?\n\nRarely.\n\n## your fee ?\n\nNew."
    site.write("content/answers/en.md", answers)
    page = client.get("/en/answers").text
    assert [text in page for text in ("Old.", "Daily.", "Rarely.", "New.")] == [False, True, True, True]
