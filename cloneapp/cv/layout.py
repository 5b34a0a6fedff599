"""Puts a PDF's runs of text in reading order: columns one after the other, and wrapped lines joined."""

import re
from dataclasses import dataclass, replace

from cloneapp.cv.dates import YEAR, is_date
from cloneapp.cv.model import WIDE_CHARACTER, Line, join_wrapped, tidy
from cloneapp.cv.styles import find_headings, section_kind

_NARROWEST_COLUMN = 70  # points, like the next three
_HEADING_INDENTS = (2, 12, 26)  # a heading may stand right of its column's edge, after an icon
_SAME_EDGE = 3
_NAME_SIZE = 20  # two lines this large are one name
_SAME_ROW = 0.6  # as a share of the type size, like the next
_WIDEST_LEADING = 2.0
_FULL_ENOUGH = 0.6  # of a column's width, for a line whose next one plainly goes on
_OPEN_ENDED = re.compile(r"(?:[,&、/(–-]|\b(?:and|of|the|for|with|to|in|et|de|des|du|à|und|für|mit|der|von))$")
_LABEL = re.compile(r"[^\s:：,.]{1,25}(?: [^\s:：,.]{1,20}){0,2} ?(?:: |：)")


@dataclass(frozen=True)
class TextRun:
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
        """The run as a line of one cell."""
        return Line((tidy(self.text),), size=self.size, is_bold=self.is_bold, is_bullet=self.is_bullet)


def reading_order(runs: list[TextRun]) -> list[Line]:
    """The page's lines, column by column."""
    runs = sorted(runs, key=lambda run: (run.y, run.left))
    headings = {runs[index] for index in find_headings([run.as_line() for run in runs])}
    return _read_region(runs, headings)


def _read_region(runs: list[TextRun], headings: set[TextRun]) -> list[Line]:
    """The lines of an area of the page. A column is told from a table's cells by having headings of its own."""
    for heading in (run for run in runs if run in headings):
        gutters = [heading.left - indent for indent in _HEADING_INDENTS]
        bands = {gutter: _uncrossed_band(runs, runs.index(heading), gutter) for gutter in gutters}
        gutter = max(gutters, key=lambda candidate: len(bands[candidate]))
        band = _without_last_line_above(bands[gutter], runs, gutter, headings)
        left = [runs[index] for index in band if runs[index].left < gutter]
        right = [runs[index] for index in band if runs[index].left >= gutter]
        if _are_columns(left, right, heading):
            columns = [_as_column(_read_region(column, headings)) for column in (left, right)]
            above, below = _read_region(runs[: band.start], headings), _read_region(runs[band.stop :], headings)
            return [*above, *columns[0], *columns[1], *below]
    return _rows(_paragraphs(runs, headings))


def _uncrossed_band(runs: list[TextRun], index: int, gutter: float) -> range:
    """The positions of the runs above and below `index`, as far as none crosses the gutter."""
    crossing = [number for number, run in enumerate(runs) if run.left < gutter < run.right]
    start = max((number + 1 for number in crossing if number < index), default=0)
    return range(start, min((number for number in crossing if number > index), default=len(runs)))


def _without_last_line_above(band: range, runs: list[TextRun], gutter: float, headings: set[TextRun]) -> range:
    """The band without the short last line of a wide paragraph above it, which crosses no gutter either."""
    top = next(runs[index] for index in band if runs[index] in headings or runs[index].left >= gutter)
    if band.start == 0:
        return band
    start = next(index for index in band if runs[index].y > top.y - top.size)
    return range(start, band.stop)


def _are_columns(left: list[TextRun], right: list[TextRun], heading: TextRun) -> bool:
    if len(left) < 2 or heading.left - min(run.left for run in left) < _NARROWEST_COLUMN:
        return False
    # A centred heading has nothing under it that starts where it does.
    return any(run.y > heading.y and abs(run.left - heading.left) < _HEADING_INDENTS[-1] for run in right)


def _as_column(lines: list[Line]) -> list[Line]:
    return [replace(lines[0], starts_column=True), *lines[1:]]


def _paragraphs(runs: list[TextRun], headings: set[TextRun]) -> list[list[TextRun]]:
    paragraphs: list[list[TextRun]] = []
    for run in runs:
        overlapping = [
            paragraph for paragraph in paragraphs if paragraph[-1].left < run.right and run.left < paragraph[-1].right
        ]
        above = max(overlapping, key=lambda paragraph: paragraph[-1].y, default=None)
        if above and (run in headings) == (above[-1] in headings) and _continues(above, run, runs):
            above.append(run)
        else:
            paragraphs.append([run])
    return paragraphs


def _continues(paragraph: list[TextRun], run: TextRun, column: list[TextRun]) -> bool:
    """Whether `run` is the next line of the paragraph above it."""
    first, last = paragraph[0], paragraph[-1]
    if run.is_bullet or _LABEL.match(run.text) or not _is_set_like(paragraph, run):
        return False
    is_open_ended = bool(_OPEN_ENDED.search(last.text))
    if is_date(" ".join(line.text for line in (*paragraph, run))):
        return is_open_ended or not is_date(run.text) or run.text[0] in "-–—"
    if is_date(run.text):
        return is_open_ended
    edges_beside = [other.left for other in column if other.left > last.right and _is_level(other, first)]
    is_a_margin_heading = bool(edges_beside) and f"{last.text} {run.text}".isupper() and not section_kind(run.text)
    if is_a_margin_heading or run.size >= _NAME_SIZE:
        return True
    if _starts_a_row(run, column):
        return False
    right_edge = min(edges_beside, default=max(other.right for other in column))
    return _was_wrapped(paragraph, run, right_edge)


def _is_set_like(paragraph: list[TextRun], run: TextRun) -> bool:
    """Whether the run is close under the paragraph, aligned with it, and in the same type."""
    first, last = paragraph[0], paragraph[-1]
    is_close = 0 < run.y - last.y < _WIDEST_LEADING * run.size or run.page > last.page
    is_aligned = abs(run.left - first.left) < run.size * 1.5
    has_same_type = abs(run.size - last.size) < 0.3 and run.is_bold == last.ends_bold
    return is_close and is_aligned and has_same_type


def _was_wrapped(paragraph: list[TextRun], run: TextRun, right_edge: float) -> bool:
    """Whether the paragraph's last line ended for lack of room, rather than because its author ended it."""
    first, last = paragraph[0], paragraph[-1]
    is_full = last.right + _first_word_width(run) > right_edge
    words = len(last.text.split()) + len(re.findall(WIDE_CHARACTER, last.text)) // 3
    if "@" in last.text + run.text and words < 6:
        return False
    is_mid_sentence = _OPEN_ENDED.search(last.text) or (run.text[0].islower() and words > 1) or run.text[0] == "("
    if is_mid_sentence:
        is_nearly_full = last.right - last.left > _FULL_ENOUGH * (right_edge - last.left)
        return is_full or is_nearly_full or is_date(last.text)
    if first.is_bullet:
        # A typed bullet's second line starts under the bullet, as the next job's title does.
        could_be_a_title = last.text.endswith((".", "。")) or bool(YEAR.search(run.text))
        return is_full and (run.left > first.left - _SAME_EDGE or not could_be_a_title)
    return is_full and words >= 5 and not _has_space_before(run, paragraph)


def _first_word_width(run: TextRun) -> float:
    """About how much room the run's first word would have needed on the line above."""
    first_word = re.match(rf"{WIDE_CHARACTER}{{1,2}}|\S+?(?:-|(?={WIDE_CHARACTER})|(?!\S))", run.text)
    characters = len(first_word[0]) + 2 if first_word else 1
    return (run.right - run.left) * characters / len(run.text)


def _starts_a_row(run: TextRun, column: list[TextRun]) -> bool:
    """Whether a new label or date stands to the run's left."""
    labels = [other for other in column if other.right < run.left and abs(other.y - run.y) < 1]
    return bool(labels) and not run.text[0].islower() and any(other.is_bold or is_date(other.text) for other in labels)


def _has_space_before(run: TextRun, paragraph: list[TextRun]) -> bool:
    if len(paragraph) < 2:
        return run.page == paragraph[0].page and run.y - paragraph[0].y > 1.75 * run.size
    return run.y - paragraph[-1].y > 1.15 * (paragraph[1].y - paragraph[0].y)


def _is_level(run: TextRun, other: TextRun) -> bool:
    return abs(run.y - other.y) < _SAME_ROW * min(run.size, other.size)


def _rows(paragraphs: list[list[TextRun]]) -> list[Line]:
    """Paragraphs that start level with each other are the cells of a row. A bullet beside a date has its own line."""
    rows: list[list[list[TextRun]]] = []
    for paragraph in paragraphs:
        if not re.search(r"\w", _joined(paragraph)):
            continue
        if rows and _is_level(rows[-1][0][0], paragraph[0]):
            rows[-1].append(paragraph)
        else:
            rows.append([paragraph])
    return [line for row in rows for line in _row_lines(row)]


def _row_lines(row: list[list[TextRun]]) -> list[Line]:
    """One line with the row's cells from left to right, then one for each bullet."""
    row = sorted(row, key=lambda paragraph: paragraph[0].left)
    parts = [replace(paragraph[0].as_line(), cells=(_joined(paragraph),)) for paragraph in row]
    if len(parts) > 1 and parts[0].is_bullet and not parts[1].is_bullet:  # a job's title, set as a list item
        parts[0] = replace(parts[0], is_bullet=False)
    cells = [part for part in parts if not part.is_bullet]
    bullets = [part for part in parts if part.is_bullet]
    if not cells:
        return bullets
    return [replace(cells[0], cells=tuple(cell.text for cell in cells)), *bullets]


def _joined(paragraph: list[TextRun]) -> str:
    text = paragraph[0].text
    for run in paragraph[1:]:
        text = join_wrapped(text, run.text)
    return tidy(text)
