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
def load_stemmer(language: str) -> Callable[[str], str]:
    """Return the language's stemmer, or else the English one. Japanese has none, and its Latin words are English."""
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    except KeyError:
        return load_stemmer("en")
    return stem


def pairs(run: str) -> list[str]:
    """Split text with no spaces into the terms that it is searched by: character pairs, and single kanji."""
    if len(run) == 1:
        return [run]
    return [*map(operator.add, run, run[1:]), *_KANJI.findall(run)]


def make_prefix_terms(word: str, length: int) -> list[str]:
    """Return the word's first `length` letters as a term, or no term for a shorter word.

    Unlike a stem, a prefix joins Postgres and PostgreSQL.
    """
    return [f"{word[:length]}*"] if len(word) >= length else []


@lru_cache(maxsize=30_000)
def _tokenize_word(word: str, language: str) -> tuple[str, ...]:
    return load_stemmer(language)(word), *make_prefix_terms(word, SAME_WORD), *make_prefix_terms(word, RELATED_WORD)


def tokenize(text: str, language: str) -> list[str]:
    """Return every term of the text, in order and with repeats."""
    terms: list[str] = []
    for run, word in WORD.findall(fold(text)):
        if run:
            terms += pairs(run)
        else:
            terms += _tokenize_word(word, language)
    return terms
