"""Cuts text into the terms that are indexed and searched."""

import operator
import re
from collections.abc import Callable
from functools import cache, lru_cache

import Stemmer

from cloneapp.languages.folding import fold

KANJI = "\u3400-\u9fff\uf900-\ufaff々"
KATAKANA = "\u30a1-\u30faー"
HIRAGANA = "\u3041-\u3096"
UNSPACED = KANJI + KATAKANA + HIRAGANA + "\uac00-\ud7a3\u0e00-\u0e7f"
# `C++`, `C#` and `.NET` are words of their own.
WORD = re.compile(
    rf"([{UNSPACED}]+)|((?<![^\W{UNSPACED}])\.(?i:net)(?![a-z])|[^\W_{UNSPACED}]+(?:\+\+|(?<=\b[CFcf])#|(?<=[{UNSPACED}][CFcf])#)?)"
)
SAME_WORD, RELATED_WORD = 7, 5  # letters in common at the start
_KANJI = re.compile(f"[{KANJI}]")


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """The language's stemmer, or else the English one. Japanese has none, and its Latin words are mostly English."""
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    except KeyError:
        return stemmer("en")
    return stem


def pairs(run: str) -> list[str]:
    """Text with no spaces is searched as character pairs, plus single kanji."""
    if len(run) == 1:
        return [run]
    return [*map(operator.add, run, run[1:]), *_KANJI.findall(run)]


def beginning(word: str, length: int) -> list[str]:
    """The word's first letters as a term, if it has that many. Unlike a stem, it joins Postgres and PostgreSQL."""
    return [f"{word[:length]}*"] if len(word) >= length else []


@lru_cache(maxsize=30_000)
def _word_terms(word: str, language: str) -> tuple[str, ...]:
    return stemmer(language)(word), *beginning(word, SAME_WORD), *beginning(word, RELATED_WORD)


def tokenize(text: str, language: str) -> list[str]:
    """Every term of the text, in order and with repeats."""
    terms: list[str] = []
    for run, word in WORD.findall(fold(text)):
        if run:
            terms += pairs(run)
        else:
            terms += _word_terms(word, language)
    return terms
