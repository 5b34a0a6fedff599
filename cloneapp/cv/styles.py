"""Tells a CV's section headings from its other lines, by their names and by how they are set."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cloneapp.cv.model import Line
from cloneapp.languages.headings import HeadingKind, kind_of

_SECTIONS = frozenset(
    "who facts experience education stack languages certifications projects other seeking contact referees".split()
)
_ALSO_LABELS = frozenset(("availability", "location", "visa", "pay", "remote", "address", "birth", "phone"))
_LARGER = 1.08  # than the body
_CLEARLY_LARGER = 1.2
_NEARLY_AS_LARGE = 0.75  # as the main headings, like those of a sidebar
_LONGEST_HEADING = 45


@dataclass(frozen=True)
class _Style:
    size: float
    is_bold: bool
    is_upper_case: bool


def section_kind(text: str) -> HeadingKind | None:
    """The kind of section that has this name, if there is one."""
    if len(text) > _LONGEST_HEADING or re.search(r"[:：] *\S|\d|\.$", text):
        return None
    kind = kind_of(text)
    return kind if kind in _SECTIONS else None


def body_size(lines: Sequence[Line]) -> float:
    """The size that most of the text is set in."""
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    return sizes.most_common(1)[0][0] if sizes else 0.0


def find_headings(lines: Sequence[Line]) -> set[int]:
    """The positions of the lines whose first cell is a heading. Known names show what the others look like."""
    body = body_size(lines)
    short = {index: line for index, line in enumerate(lines) if _could_be_heading(line)}
    named = [line for line in short.values() if section_kind(line.cells[0])]
    alone = [line for line in named if len(line.cells) == 1]
    larger = [line for line in short.values() if line.size > body * _LARGER]
    examples = alone if len(alone) > 1 else (named or larger)
    counts = Counter(_style(line) for line in examples)
    if not counts or (not named and max(counts.values()) < 2):
        return set()
    main = max(counts, key=lambda style: (counts[style] > 1, style.size, style.is_upper_case, counts[style]))
    found = {index for index, line in short.items() if _is_heading(line, main, body)}

    # A sidebar's headings are often smaller than the others, and those in a margin share a row with their text.
    large_styles = {_style(lines[index]) for index in found if lines[index].size > body * _CLEARLY_LARGER}
    are_in_the_margin = len(alone) < len(named) / 2 and main.is_upper_case
    for index, line in short.items():
        is_in_the_margin = are_in_the_margin and _style(line) == main and len(line.cells) > 1
        if (_style(line) in large_styles or is_in_the_margin) and kind_of(line.cells[0]) != "noise":
            found.add(index)
    return found


def _could_be_heading(line: Line) -> bool:
    first = line.cells[0] if line.cells else ""
    return not line.is_bullet and 1 < len(first) <= _LONGEST_HEADING and not re.search(r"\d{2}|@|[:：] *\S", first)


def _style(line: Line) -> _Style:
    first = line.cells[0]
    return _Style(line.size, line.is_bold, first.isupper() and bool(re.search("[A-Z]{3}", first)))


def _is_heading(line: Line, main: _Style, body: float) -> bool:
    """Whether the line is a heading, where `main` is the headings' usual style and `body` the text's size."""
    style, name = _style(line), line.cells[0]
    is_large = style.size > body * _LARGER
    has_main_type = style.size == main.size and style.is_bold == main.is_bold
    is_like_main = has_main_type and (style.is_upper_case or not main.is_upper_case)
    if section_kind(name):
        if len(line.cells) > 1:
            return is_like_main and (is_large or style.is_bold or style.is_upper_case)
        if section_kind(name) == "referees":  # to miss this one would publish other people's details
            return True
        return is_like_main or style.is_upper_case or (is_large and style.size >= main.size * _NEARLY_AS_LARGE)
    if not is_like_main or kind_of(name) == "noise":
        return False
    if kind_of(name) in _ALSO_LABELS:
        return is_large or style.is_upper_case
    is_marked = bool(re.match("[■◆【]", name))
    return is_large or is_marked or (style.is_bold and main.is_upper_case and len(line.cells) == 1)
