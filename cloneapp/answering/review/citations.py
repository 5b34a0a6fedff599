"""Reads the citations that a model writes, and tells them from subscripts such as `rows[0]`."""

import re
from collections.abc import Mapping, Sequence

from cloneapp.corpus.documents import Passage

_COMMAS, _DASHES = ",;、，；", "‐–—~〜～－-"
_BRACKET = rf"[\[【［] \^? \d{{1,9}} (?: \ ?[{_COMMAS}{_DASHES}]\ ? \d{{1,9}} ){{0,20}} [\]】］]"
CITATION = rf"(?<!\\) (?:{_BRACKET}){{1,20}}"
UNFINISHED_CITATION = rf"(?=[\[【［]) (?:{_BRACKET}){{0,20}} (?: [\[【［] [\d\ ^{_COMMAS}{_DASHES}]{{0,260}} )?"

_IDS = re.compile(rf"(\d+)(?: ?[{_DASHES}] ?(\d+))?")
_LONGEST_RANGE = 8  # `[0-9]` and `[1-9]` are patterns
_LOOK_BACK = 120
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
_EXPRESSION = re.compile(
    rf"(?<![{_LETTER}0-9_$]) (?P<name> [{_LETTER}_$] [{_LETTER}0-9_$]*+ (?: \.[{_LETTER}_] [{_LETTER}0-9_]*+ )*+ )"
    r"(?P<applied> (?: \([^()\n]*+\) | \[[^\[\]\n]*+\] )*+ ) \Z",
    re.X,
)
_ENDS_A_CLAUSE = re.compile(r"[.,;:!?。、，！？\n]|\Z")


def cited_ids(found: re.Match[str], offered: Mapping[int, Passage]) -> list[int]:
    """The ids in a match of `CITATION`, known or not. Empty when the brackets are part of the text."""
    ids: list[int] = []
    for first, last in _IDS.findall(found[0]):
        span = range(int(first), int(last or first) + 1)
        if last and not (0 < len(span) <= _LONGEST_RANGE and span[0] in offered):
            return []
        ids += span
    return [] if _is_subscript(found, ids, offered) else ids


def _is_subscript(found: re.Match[str], ids: Sequence[int], offered: Mapping[int, Passage]) -> bool:
    """Brackets that touch a name are a subscript, unless the name is a word of prose.

    A capital makes it one, as in `Kafka[1]`. A plain word such as `replay[1].` could be either:
    it is prose when it ends a clause and the cited text uses that word.
    """
    expression = _EXPRESSION.search(found.string, max(0, found.start() - _LOOK_BACK), found.start())
    if not expression or not found[0].startswith("[") or not expression["name"].isascii():
        return False
    name = expression["name"].strip("_")
    indexed = re.compile(rf"(?<![A-Za-z]){re.escape(name)}\[\d")
    if "_" in name or "$" in name or any(indexed.search(passage.text) for passage in offered.values()):
        return True
    if name[:1].isupper():
        return False
    if expression["applied"] or len(name) < 2 or not _ENDS_A_CLAUSE.match(found.string, found.end()):
        return True
    word = re.compile(rf"(?<![A-Za-z.]){re.escape(name)}(?![A-Za-z\[])", re.I)
    return not any(word.search(_text_of(offered[number])) for number in ids if number in offered)


def _text_of(passage: Passage) -> str:
    return passage.document.body if passage.document.kind == "persona" else f"{passage.label}\n{passage.text}"
