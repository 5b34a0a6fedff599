"""Groups a section's lines into entries: a title with its dates, then bullets and paragraphs."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cloneapp.cv.dates import YEAR, is_date
from cloneapp.cv.model import WIDE_CHARACTER, Entry, Item, Line
from cloneapp.languages.headings import HeadingKind, kind_of

_DATED_KINDS = ("experience", "education", "projects")
_LABELLED = re.compile(r"([^:：.!?。]{1,35}?) ?(?:: |：) ?(\S.*)")
_TWO_NAMES = re.compile(r", | [-–—|·@] | (?:at|chez|bei) ")  # a role and an employer
_LONGEST_TITLE = 130
_LONGEST_TITLE_PART = 70
_SHORTEST_PARAGRAPH = 110
_LONGEST_LABEL = 35
_MAX_LINES_BEFORE_DATE = 2


def read_entries(lines: Sequence[Line], kind: HeadingKind, body_size: float) -> list[Entry]:
    """The section's entries. The first has no title, and holds what precedes the others."""
    lines = [line for line in lines if not _is_column_header(line)]
    if kind == "languages":
        return [Entry(items=_on_one_line(_as_list(lines, kind, body_size)))]
    if not _has_dated_entries(lines, kind):
        return [Entry(items=_as_list(lines, kind, body_size))]
    lines = [_without_field_name(line) for line in lines]
    titles = _find_titles(lines, body_size)
    entries = [Entry()]
    index = 0
    while index < len(lines):
        if index in titles:
            entries.append(_entry_from_title(lines[index : titles[index]]))
            index = titles[index]
        else:
            entries[-1].items.append(as_item(lines[index]))
            index += 1
    return entries


def _has_dated_entries(lines: Sequence[Line], kind: HeadingKind) -> bool:
    """Whether the section is made of jobs or the like, rather than a plain list."""
    if kind != "other":
        return kind in _DATED_KINDS
    has_details = any(line.is_bullet or _display_width(line.text) > _LONGEST_TITLE for line in lines)
    return has_details and count_dated(lines) > 1


def count_dated(lines: Sequence[Line]) -> int:
    """How many of the lines could give a job's dates."""
    return sum(_could_be_title(line) and _is_dated(line) for line in lines)


def as_item(line: Line) -> Item:
    """A line as a bullet, with its label if it has one, or as a paragraph if it is prose."""
    first, *rest = line.cells
    if rest and is_date(first):
        return Item(", ".join([*rest, first]))
    if len(rest) == 1 and len(first) <= _LONGEST_LABEL and not YEAR.search(line.text):
        return Item(rest[0], label=first.rstrip(" :："))
    text = ", ".join(line.cells).replace(":,", ":")
    if (labelled := _LABELLED.fullmatch(text)) and len(labelled[1].split()) <= 4:
        return Item(labelled[2], label=labelled[1])
    is_prose = _display_width(text) > _SHORTEST_PARAGRAPH or text.endswith((".", "。"))
    return Item(text, is_paragraph=is_prose and not line.is_bullet)


def _as_list(lines: Sequence[Line], kind: HeadingKind, body_size: float) -> list[Item]:
    """Skills and the like. A small heading becomes the label of what is under it, and bare words share a bullet."""
    items: list[Item] = []
    is_gathering = False
    for line, below in zip(lines, [*lines[1:], None], strict=False):
        item = as_item(line)
        is_bare = kind == "stack" and not _LABELLED.match(line.text) and _is_a_few_words(line)
        is_alone = len(line.cells) == 1 and not item.label and len(line.text) <= _LONGEST_LABEL
        completes_last_item = items and not item.label and (not items[-1].text or is_date(line.text))
        if is_alone and below and _stands_out(line, body_size) and not _stands_out(below, body_size):
            items.append(Item("", label=line.text.rstrip(" :：")))
            is_gathering = True
        elif completes_last_item or (is_gathering and is_bare):
            items[-1] = replace(items[-1], text=", ".join(filter(None, [items[-1].text, *line.cells])))
        else:
            items.append(Item(", ".join(line.cells)) if is_bare else item)
            is_gathering = is_bare
    return [item if item.text else Item(item.label) for item in items]


def _on_one_line(items: list[Item]) -> list[Item]:
    """Join the items into one, so that a quotation never gives half of the list."""
    texts = [f"{item.label}, {item.text}" if item.label else item.text for item in items]
    return [Item("; ".join(texts))] if len(items) > 1 else items


def _is_a_few_words(line: Line) -> bool:
    is_label_and_value = len(line.cells) == 2 and (line.is_bold or "," in line.cells[1])
    return not is_label_and_value and all(len(cell.split()) <= 3 and _display_width(cell) <= 30 for cell in line.cells)


def _find_titles(lines: Sequence[Line], body_size: float) -> dict[int, int]:
    """The position after each title's last line, by the position of its first."""
    possible = {index for index, line in enumerate(lines) if _could_be_title(line)}
    dated = [index for index in sorted(possible) if _is_dated(lines[index])]
    starts = _title_starts(lines, dated=dated, possible=possible, body_size=body_size)
    titles = {}
    for start, date_line in zip(starts, dated, strict=True):
        end = date_line + 1
        while end in possible and end not in starts and _lacks_a_name(lines[start:end], lines[end]):
            end += 1
        titles[start] = end
    taken = {index for start, end in titles.items() for index in range(start, end)}
    for index in possible - taken:
        if _stands_out(lines[index], body_size):  # a title with no dates
            titles[index] = index + 1
    return titles


def _title_starts(lines: Sequence[Line], *, dated: list[int], possible: set[int], body_size: float) -> list[int]:
    """Where the title of each dated line starts. Entries are laid out alike, so the first shows how far above."""
    lines_before_date = 0
    if dated and dated[0] <= _MAX_LINES_BEFORE_DATE and possible.issuperset(range(dated[0])):
        lines_before_date = dated[0]
    starts = []
    for date_line in dated:
        start = date_line
        while start - 1 in possible and start - 1 not in dated and date_line - start < lines_before_date:
            is_top_of_title = _stands_out(lines[start], body_size) and not _stands_out(lines[start - 1], body_size)
            if start < date_line and is_top_of_title:
                break
            start -= 1
        starts.append(start)
    return starts


def _could_be_title(line: Line) -> bool:
    if line.is_bullet:
        return False
    if len(line.cells) > 1 and is_date(line.cells[0]):
        return True
    labelled = _LABELLED.match(line.text)
    if labelled and not YEAR.search(labelled[1]) and not is_date(labelled[2]):
        return False
    is_sentence = line.text.endswith((".", "。")) and not re.search(r"\b[A-Z]\w{0,3}\.$", line.text)
    return _display_width(line.text) <= _LONGEST_TITLE and not is_sentence


def _is_dated(line: Line) -> bool:
    """Whether it has the entry's dates, and not only a year inside a sentence."""
    parts = [part for cell in line.cells for part in re.split(r"[,|·()（）:：]| [–—-] (?=\D)", cell)]
    has_period = len(YEAR.findall(line.text)) > 1 or re.search(r"\d{4} ?[-–—]|^\d{4}", line.text)
    return any(map(is_date, parts)) or bool(has_period and YEAR.search(line.text))


def _lacks_a_name(title: Sequence[Line], following: Line) -> bool:
    """Whether the next line is needed for the title to have both a role and an employer."""
    names = [cell for line in title for cell in line.cells if not is_date(cell)]
    parts = [part for name in names for part in _TWO_NAMES.split(name) if not is_date(part)]
    is_short = all(_display_width(cell) <= _LONGEST_TITLE_PART for cell in following.cells)
    if not parts:
        return True
    if not is_short:
        return False
    is_a_name = following.text[0].isupper() and not re.search(r" [a-zà-ÿ]{4}", following.text)
    is_a_place = is_a_name and "," in following.text and len(following.text.split()) <= 4
    if len(following.cells) > 1 and len(title) == 1:
        return True
    return len(parts) < 2 or (is_a_name and len(names) == 1) or (is_a_place and _is_dated(title[-1]))


def _entry_from_title(title: Sequence[Line]) -> Entry:
    """An entry whose title is the lines' cells, with the dates last. A cell too long for it is a paragraph."""
    cells = [cell.strip(" ,|·") for line in title for cell in line.cells]
    long = [cell for cell in cells if _display_width(cell) > _LONGEST_TITLE]
    parts = sorted((cell for cell in cells if cell not in long), key=is_date)
    return Entry(re.sub(r" [|·] ", ", ", ", ".join(parts)), [Item(cell, is_paragraph=True) for cell in long])


def _stands_out(line: Line, body_size: float) -> bool:
    return not line.is_bullet and (line.is_bold or line.size > body_size * 1.08 or line.text.endswith((":", "：")))


def _is_column_header(line: Line) -> bool:
    return kind_of(line.cells[0]) == "noise" and all(map(kind_of, line.cells))


def _without_field_name(line: Line) -> Line:
    """The line without the "Dates" or "Employer" that a form such as Europass writes beside each value."""
    is_a_field = len(line.cells) == 2 and kind_of(line.cells[0]) == "noise"
    return Line(line.cells[1:]) if is_a_field else line


def _display_width(text: str) -> int:
    """The length of the text, in which a wide character counts twice."""
    return len(text) + len(re.findall(WIDE_CHARACTER, text))
