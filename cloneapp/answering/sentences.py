"""Splits streamed Markdown into the units that are checked: a sentence, a list item, a table or a fenced block."""

import re
from dataclasses import dataclass

_CITATIONS = r"(?:\ ?[\[【［]\^?[\d,，;\ -]+[\]】］])*+"
_FENCE = re.compile(r"(?:>\ ?|[-*+]\ +|\d+[.)]\ +)*(`{3,}(?=[^`\n]*$)|~{3,})", re.M)
_WHOLE_LINE = re.compile(r"(?:[-*+]|\d{1,9}[.)]|#{1,6})\ |>")
_TABLE_END = re.compile(r"\n[ \t]*+(?=[^|])")
# A sentence has ended once the next one has visibly begun: until then, a citation may still follow its full stop.
_SENTENCE_END = re.compile(
    rf"""
    (?: [.!?…]++ (?:["”’)*_]|\ ?»)*+ {_CITATIONS} (?=\ ++ (?:[^\s\[【［»a-zà-ÿ] | \[[^\d^]))
      | [。！？]++ [」』）*]*+ {_CITATIONS} (?=\ *+ (?:[^\s\[【［] | \[[^\d^])) )
    """,
    re.X,
)
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|vs|cf|et al|Mr|Mrs|Ms|Dr|Prof|St|Mme|[BM]\.?Sc|Ph\.D)|(?<!\S)[A-Z])\.$")
_PAIRS = ("[]", "()", "“”", "«»", "「」", "（）")


@dataclass(frozen=True)
class Unit:
    """One unit, with the white space that came before it."""

    space: str
    text: str
    is_block: bool = False  # a table or fenced code, whose last line must stay as it is


class SentenceSplitter:
    """Turns pieces of text into units. The units are the same however the text was cut."""

    def __init__(self) -> None:
        self._buffer = ""
        self._is_first = True

    def feed(self, text: str) -> list[Unit]:
        """Add text, and return the units that it completes."""
        self._buffer += text
        units = []
        while end := self._find_end():
            units.append(self._take(end))
        return units

    def flush(self) -> list[Unit]:
        """Return what is left at the end of the text."""
        return [self._take(len(self._buffer))] if self._buffer.strip() else []

    def _find_end(self) -> int | None:
        """Return where the first unit in the buffer ends, or None if more text could change that."""
        buffer, (start, starts_line) = self._buffer, self._find_start()
        line_end = buffer.find("\n", start)
        if starts_line and (fence := _FENCE.match(buffer, start)):
            closing = re.compile(rf"\n[ \t>]*{fence[1]}{fence[1][0]}*[ \t]*(?=\n)").search(buffer, fence.end())
            return closing.end() if closing else None
        if starts_line and buffer.startswith("|", start):
            after_table = _TABLE_END.search(buffer, start)
            return after_table.start() if after_table else None
        if not (starts_line and _WHOLE_LINE.match(buffer, start)):
            for found in _SENTENCE_END.finditer(buffer, start, len(buffer) if line_end < 0 else line_end):
                if _is_complete(buffer[start : found.end()], following=buffer[found.end() :].lstrip(" ")[0]):
                    return found.end()
        return None if line_end < 0 else line_end

    def _find_start(self) -> tuple[int, bool]:
        """Return where the first unit's text starts, and whether that is at the start of a line."""
        start = len(self._buffer) - len(self._buffer.lstrip())
        return start, self._is_first or "\n" in self._buffer[:start]

    def _take(self, end: int) -> Unit:
        start, starts_line = self._find_start()
        space, text = self._buffer[:start], self._buffer[start:end]
        self._buffer, self._is_first = self._buffer[end:], False
        return Unit(space, text, is_block=starts_line and (text.startswith("|") or bool(_FENCE.match(text))))


def _is_complete(sentence: str, following: str) -> bool:
    """Tell whether a full stop ends the sentence, and is not inside code, a link, a quotation or a number."""
    is_open = any(sentence.count(pair[0]) > sentence.count(pair[1]) for pair in _PAIRS)
    is_open = is_open or any(sentence.count(mark) % 2 for mark in ("`", "**", '"'))
    is_in_number = sentence[-2:-1].isdigit() and following.isdigit()
    return not (is_open or is_in_number or _ABBREVIATION.search(sentence[-12:]))
