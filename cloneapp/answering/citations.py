"""Reads the citations that a model writes, and tells them from subscripts such as `rows[0]`."""

import re
from collections.abc import Mapping, Sequence

from cloneapp.answering.events import Action
from cloneapp.corpus.documents import Passage
from cloneapp.rendering.citations import needs_space

_COMMAS, _DASHES = ",;、，；", "‐–—~〜～－-"
_BRACKET = rf"[\[【［] \^? \d{{1,9}} (?: \ ?[{_COMMAS}{_DASHES}]\ ? \d{{1,9}} ){{0,20}} [\]】］]"
CITATION = rf"(?<!\\) (?:{_BRACKET}){{1,20}}"
# While a sentence is checked, a private-use character stands where each of its citations was.
_FIRST_PLACEHOLDER = 0xF0000
PLACEHOLDER = re.compile("[\U000f0000-\U000ffffd]")
_PLACEHOLDERS = re.compile(f"( ?)({PLACEHOLDER.pattern}+)")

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


def placeholder(position: int) -> str:
    """Return the character that stands for a sentence's nth citation."""
    return chr(_FIRST_PLACEHOLDER + position)


def fill_placeholders(text: str, numbers: Sequence[Sequence[int]]) -> str:
    """Write each placeholder as the numbers of its sources. One that has none leaves no gap, and joins no two words."""

    def fill(found: re.Match[str]) -> str:
        positions = (ord(character) - _FIRST_PLACEHOLDER for character in found[2])
        cited = dict.fromkeys(number for position in positions for number in (numbers[position] if numbers else ()))
        if not cited:
            return " " if re.match("[A-Za-z0-9@]", text[found.end() : found.end() + 1]) else ""
        space = " " if found[1] or needs_space(text[found.start() - 1 : found.start()]) else ""
        return space + "".join(f"[{number}]" for number in cited)

    return _PLACEHOLDERS.sub(fill, text)


def strip_placeholders(text: str) -> str:
    """Return a cleaned sentence with no trace of its citations."""
    return fill_placeholders(text, numbers=())


def read_cited_ids(found: re.Match[str], offered: Mapping[int, Passage | Action]) -> list[int]:
    """Return the ids in a match of `CITATION`, known or not, or none if the brackets are part of the text."""
    ids: list[int] = []
    for first, last in _IDS.findall(found[0]):
        span = range(int(first), int(last or first) + 1)
        if last and not (0 < len(span) <= _LONGEST_RANGE and span[0] in offered):
            return []
        ids += span
    passages = {number: one for number, one in offered.items() if isinstance(one, Passage)}
    return [] if _is_subscript(found, ids, passages) else ids


def _is_subscript(found: re.Match[str], ids: Sequence[int], offered: Mapping[int, Passage]) -> bool:
    """Tell whether brackets are a subscript: they touch a name, and that name is not a word of prose.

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
    return not any(word.search(_full_text(offered[number])) for number in ids if number in offered)


def _full_text(passage: Passage) -> str:
    return passage.document.body if passage.document.kind == "persona" else f"{passage.label}\n{passage.text}"
