"""Cuts text into the terms that are indexed and searched."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

import Stemmer

from cloneapp.corpus.locales import fold

KANJI = "\u3400-\u9fff\uf900-\ufaff々"
KATAKANA = "\u30a1-\u30faー"
HIRAGANA = "\u3041-\u3096"
UNSPACED = KANJI + KATAKANA + HIRAGANA + "\uac00-\ud7a3\u0e00-\u0e7f"
# `C++`, `C#` and `.NET` are words of their own.
WORD = re.compile(
    rf"([{UNSPACED}]+)|((?<![^\W{UNSPACED}])\.(?i:net)(?![a-z])|[^\W_{UNSPACED}]+(?:\+\+|(?<=\b[CFcf])#|(?<=[{UNSPACED}][CFcf])#)?)"
)
_KANJI = re.compile(f"[{KANJI}]")


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """Japanese has no stemmer, and the Latin words in it are mostly English."""
    try:
        stem = Stemmer.Stemmer(language, 0).stemWord
    except KeyError:
        return stemmer("en")
    return lru_cache(maxsize=30_000)(stem)


def pairs(run: str) -> list[str]:
    """Text with no spaces is searched as character pairs, plus single kanji."""
    return [*map(str.__add__, run, run[1:]), *_KANJI.findall(run)] or [run]


def tokenize(text: str, language: str) -> list[str]:
    stem = stemmer(language)
    terms: list[str] = []
    for run, word in WORD.findall(fold(text)):
        if run:
            terms += pairs(run)
        else:
            terms.append(stem(word))
    return terms
