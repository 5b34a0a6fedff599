"""Tells which words of a text are written as names, such as Kafka or AWS, by their capitals and their place."""

import re
from dataclasses import dataclass

from cloneapp.languages.folding import unaccent
from cloneapp.retrieval.terms import SAME_WORD

_ADDRESS = re.compile(r"(?<![!-~])[!-~]*?(?:://|@)[!-~]*")
_MONTH = re.compile(r"\b[A-Z][a-z]{2,8}\.? (?=(?:19|20)\d\d\b)")
_WORD = re.compile(r"(?<![A-Za-z0-9°'])[A-Za-z][A-Za-z0-9]*(?:\+\+|#)?")
_LIST_GOES_ON = re.compile(r"\s?[,/(]|[^\x00-\x7f]| (?:and|or|et|ou|&) [A-Z]|\.?$")
_LIST_SEPARATOR = re.compile(r"[,、;]| and | et ")


@dataclass(frozen=True)
class Names:
    """A text's words in Latin letters, each as its `name_key`, by how they are written."""

    lower_case: frozenset[str]
    capitalised: frozenset[str]  # anywhere, even at a sentence's start or within "Machine Learning"
    certain: frozenset[str]  # with a capital that neither of those explains
    listed: frozenset[str]  # alone between the commas of a list, whatever their case


def remove_addresses(text: str) -> str:
    """Remove web and e-mail addresses, whose words say nothing of a skill."""
    return _ADDRESS.sub(" ", text)


def name_key(word: str) -> str:
    """Return what two spellings of a name have in common, as Postgres and PostgreSQL do."""
    return word.lower()[:SAME_WORD]


def read_names(text: str) -> Names:
    """Sort the text's words. A month before its year is no name, and a single letter is one only in a list."""
    text = _MONTH.sub("", unaccent(remove_addresses(text)))
    listed = _find_listed_words(text)
    if text.isupper() and len(text.split()) > 2 and not listed:  # a heading or a button, whose capitals say nothing
        text = text.lower()
    lower_case, capitalised, certain = set(), set(), set()
    for found in _WORD.finditer(text):
        word = name_key(found[0])
        if found[0].islower():
            lower_case.add(word)
        elif len(word) > 1 or word in listed:
            capitalised.add(word)
            if not _is_capital_explained(found):
                certain.add(word)
    return Names(frozenset(lower_case), frozenset(capitalised), frozenset(certain), listed)


def _is_capital_explained(found: re.Match[str]) -> bool:
    """Return whether the word starts a sentence that is no list, or is one of several capitalised words in a row."""
    if not found[0].istitle():
        return False
    before = found.string[max(found.start() - 40, 0) : found.start()]
    after = found.string[found.end() : found.end() + 12]
    if re.match(r" [A-Z][a-z]+\b", after) or re.search(r"[\w,:] [A-Z][a-z]+ $", before):
        return True
    return not re.search(r"[^\s.!?*#•·-]\W*?(?<![.!?]\s)$", before) and not _LIST_GOES_ON.match(after)


def _find_listed_words(text: str) -> frozenset[str]:
    items = _LIST_SEPARATOR.split(re.split("[:：]", re.sub(r"\([^()]*\)", "", text), maxsplit=1)[-1])
    words = [name_key(word) for item in items if _WORD.fullmatch(word := item.strip(" .。").lower())]
    return frozenset(words) - {"etc"} if len(words) >= 2 and 2 * len(words) >= len(items) else frozenset()
