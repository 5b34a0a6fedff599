"""Puts a PDF's runs of text in reading order: columns one after the other, and wrapped lines joined."""

import re
from dataclasses import dataclass, replace

from cloneapp.cv.dates import YEAR, is_date
from cloneapp.cv.model import WIDE, Line, join_wrapped, tidy
from cloneapp.cv.styles import find_headings, section_kind

_NARROWEST_COLUMN = 70  # points, like the next three
_HEADING_INDENTS = (2, 12, 26)  # a heading may stand right of its column's edge, after an icon
_SAME_EDGE = 3
_NAME_SIZE = 20  # two lines this large are one name
_SAME_ROW, _WIDEST_LEADING = 0.6, 2.0  # as shares of the type size
_FULL_ENOUGH = 0.6  # of a column's width, for a line whose next one plainly goes on
_OPEN_ENDED = re.compile(r"(?:[,&、/(–-]|\b(?:and|of|the|for|with|to|in|et|de|des|du|à|und|für|mit|der|von))$")
_LABEL = re.compile(r"[^\s:：,.]{1,25}(?: [^\s:：,.]{1,20}){0,2} ?(?:: |：)")


@dataclass(frozen=True)
class Run:
    """Text on one line with no wide gap in it. `y` is its baseline, from the top of the first page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    is_bold: bool
    ends_bold: bool
    is_bullet: bool
    page: int = 0

    def as_line(self) -> Line:
        return Line((tidy(self.text),), self.size, self.is_bold, self.is_bullet)


def reading_order(runs: list[Run]) -> list[Line]:
    """The page's lines, column by column."""
    runs = sorted(runs, key=lambda run: (run.y, run.left))
    headings = {runs[at] for at in find_headings([run.as_line() for run in runs])}
    return _region(runs, headings)


def _region(runs: list[Run], headings: set[Run]) -> list[Line]:
    """A column is told from a table's cells, which are read across, by having headings of its own."""
    for heading in (run for run in runs if run in headings):
        gutters = [heading.left - indent for indent in _HEADING_INDENTS]
        bands = {gutter: _band(runs, runs.index(heading), gutter) for gutter in gutters}
        gutter = max(gutters, key=lambda one: len(bands[one]))
        band = _from_its_top(bands[gutter], runs, gutter, headings)
        left = [runs[at] for at in band if runs[at].left < gutter]
        right = [runs[at] for at in band if runs[at].left >= gutter]
        if _are_columns(left, right, heading):
            columns = [_as_column(_region(column, headings)) for column in (left, right)]
            above, below = _region(runs[: band.start], headings), _region(runs[band.stop :], headings)
            return [*above, *columns[0], *columns[1], *below]
    return _rows(_paragraphs(runs, headings))


def _band(runs: list[Run], at: int, gutter: float) -> range:
    """The runs above and below `at`, as far as none crosses the gutter."""
    crossing = [number for number, run in enumerate(runs) if run.left < gutter < run.right]
    start = max((number + 1 for number in crossing if number < at), default=0)
    return range(start, min((number for number in crossing if number > at), default=len(runs)))


def _from_its_top(band: range, runs: list[Run], gutter: float, headings: set[Run]) -> range:
    """The short last line of a wide paragraph crosses no gutter, but is no part of the columns below it."""
    top = next(runs[at] for at in band if runs[at] in headings or runs[at].left >= gutter)
    return range(next(at for at in band if not band.start or runs[at].y > top.y - top.size), band.stop)


def _are_columns(left: list[Run], right: list[Run], heading: Run) -> bool:
    if len(left) < 2 or heading.left - min(run.left for run in left) < _NARROWEST_COLUMN:
        return False
    # A centred heading has nothing under it that starts where it does.
    return any(run.y > heading.y and abs(run.left - heading.left) < _HEADING_INDENTS[-1] for run in right)


def _as_column(lines: list[Line]) -> list[Line]:
    return [replace(lines[0], starts_column=True), *lines[1:]]


def _paragraphs(runs: list[Run], headings: set[Run]) -> list[list[Run]]:
    paragraphs: list[list[Run]] = []
    for run in runs:
        over_it = [one for one in paragraphs if one[-1].left < run.right and run.left < one[-1].right]
        above = max(over_it, key=lambda one: one[-1].y, default=None)
        if above and (run in headings) == (above[-1] in headings) and _continues(above, run, runs):
            above.append(run)
        else:
            paragraphs.append([run])
    return paragraphs


def _continues(paragraph: list[Run], run: Run, column: list[Run]) -> bool:
    """Whether `run` is the next line of the paragraph above it."""
    first, last = paragraph[0], paragraph[-1]
    is_close = 0 < run.y - last.y < _WIDEST_LEADING * run.size or run.page > last.page
    is_aligned = -run.size * 1.5 < run.left - first.left < run.size * 1.5
    is_alike = abs(run.size - last.size) < 0.3 and run.is_bold == last.ends_bold
    if run.is_bullet or not (is_close and is_aligned and is_alike) or _LABEL.match(run.text):
        return False
    if is_date(" ".join(one.text for one in (*paragraph, run))):
        return bool(_OPEN_ENDED.search(last.text)) or not is_date(run.text) or run.text[0] in "-–—"
    if is_date(run.text):
        return bool(_OPEN_ENDED.search(last.text))
    beside = [other.left for other in column if other.left > last.right and _is_level(other, first)]
    is_a_margin_heading = bool(beside) and f"{last.text} {run.text}".isupper() and not section_kind(run.text)
    if is_a_margin_heading or run.size >= _NAME_SIZE:
        return True
    if _starts_a_row(run, column):
        return False
    edge = min(beside, default=max(other.right for other in column))
    first_word = re.match(rf"{WIDE}{{1,2}}|\S+?(?:-|(?={WIDE})|(?!\S))", run.text)
    word_width = (run.right - run.left) * (len(first_word[0]) + 2 if first_word else 1) / len(run.text)
    is_full = last.right + word_width > edge
    words = len(last.text.split()) + len(re.findall(WIDE, last.text)) // 3
    if "@" in last.text + run.text and words < 6:
        return False
    if _OPEN_ENDED.search(last.text) or (run.text[0].islower() and words > 1) or run.text[0] == "(":
        return is_full or last.right - last.left > _FULL_ENOUGH * (edge - last.left) or is_date(last.text)
    if first.is_bullet:
        # A typed bullet's second line starts under the bullet, as the next job's title does.
        could_be_a_title = last.text.endswith((".", "。")) or bool(YEAR.search(run.text))
        return is_full and (run.left > first.left - _SAME_EDGE or not could_be_a_title)
    return is_full and words >= 5 and not _has_space_before(run, paragraph)


def _starts_a_row(run: Run, column: list[Run]) -> bool:
    """Whether a new label or date stands to the run's left."""
    labels = [other for other in column if other.right < run.left and abs(other.y - run.y) < 1]
    return bool(labels) and not run.text[0].islower() and any(one.is_bold or is_date(one.text) for one in labels)


def _has_space_before(run: Run, paragraph: list[Run]) -> bool:
    if len(paragraph) < 2:
        return run.page == paragraph[0].page and run.y - paragraph[0].y > 1.75 * run.size
    return run.y - paragraph[-1].y > 1.15 * (paragraph[1].y - paragraph[0].y)


def _is_level(one: Run, other: Run) -> bool:
    return abs(one.y - other.y) < _SAME_ROW * min(one.size, other.size)


def _rows(paragraphs: list[list[Run]]) -> list[Line]:
    """Paragraphs that start level with each other are the cells of a row. A bullet beside a date has its own line."""
    rows: list[list[list[Run]]] = []
    for paragraph in paragraphs:
        if not re.search(r"\w", _joined(paragraph)):
            continue
        if rows and _is_level(rows[-1][0][0], paragraph[0]):
            rows[-1].append(paragraph)
        else:
            rows.append([paragraph])
    lines: list[Line] = []
    for row in rows:
        row.sort(key=lambda paragraph: paragraph[0].left)
        if len(row) > 1 and row[0][0].is_bullet and not row[1][0].is_bullet:  # a job's title, set as a list item
            row[0][0] = replace(row[0][0], is_bullet=False)
        cells = [paragraph for paragraph in row if not paragraph[0].is_bullet]
        if cells:
            lines.append(replace(cells[0][0].as_line(), cells=tuple(map(_joined, cells))))
        lines += [replace(one[0].as_line(), cells=(_joined(one),)) for one in row if one[0].is_bullet]
    return lines


def _joined(paragraph: list[Run]) -> str:
    text = paragraph[0].text
    for run in paragraph[1:]:
        text = join_wrapped(text, run.text)
    return tidy(text)
