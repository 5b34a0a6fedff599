"""Reads a PDF's characters into runs of text, each with its place on the page."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from statistics import median, mode

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTComponent, LTCurve, LTFigure, LTPage
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from cloneapp.cv.dates import is_date
from cloneapp.cv.layout import TextRun, reading_order
from cloneapp.cv.model import BULLET, Line, UnreadableCV, tidy

MAX_PAGES = 20
MAX_RUNS = 2000  # putting them in order is quadratic
# Distances, as shares of the type size.
_CELL_GAP = 1.05
_WORD_GAP = 0.1
_SAME_LINE = 0.45
_BULLET_REACH = 2.5
_LARGEST_DOT = 0.55

_MARGIN = 0.07  # of a page's height
_BOLD = re.compile(r"bold|black|heavy|demi|-medi|bx\d|-W[6-9]", re.I)
_PAGE_FURNITURE = re.compile(
    r"last updated.*|\W*(?:page|seite|p\.)? ?\d{1,2}(?: ?(?:/|of|sur|von) ?\d{1,2})?\W*|file:/.*", re.I
)
_ICON_FONT = re.compile(r"awesome|icons?\b|marvosym|material(?:icons|symbols)", re.I)
_TEX_FONT = re.compile(r"\+(?:CM|SF|LM)[A-Za-z]+\d")
_UNKNOWN_GLYPH = "(cid:"


def read_pdf(path: Path) -> list[Line]:
    """The PDF's paragraphs, bullets and rows, in the order that a person reads them."""
    pages = _pages(path)
    glyphs = [item.get_text() for page in pages for item in _items(page) if isinstance(item, LTChar)]
    unknown = sum(glyph.startswith(_UNKNOWN_GLYPH) for glyph in glyphs)
    if not "".join(glyphs).strip():
        raise UnreadableCV("The PDF holds no text: it is a scan or a picture. Give the document it was made from.")
    if unknown > len(glyphs) / 4:
        raise UnreadableCV("The PDF's fonts do not say which letters they draw. Give the document it was made from.")
    runs = list(islice(_one_long_page(pages), MAX_RUNS + 1))
    if len(runs) > MAX_RUNS:
        raise UnreadableCV(f"The PDF has over {MAX_RUNS:,} lines and table cells. Give a shorter CV.")
    return reading_order(runs)


def _pages(path: Path) -> list[LTPage]:
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every harmless oddity
    resources = PDFResourceManager()
    device = PDFPageAggregator(resources)
    pages = []
    with path.open("rb") as file, _explaining_damage():
        sources = list(islice(PDFPage.get_pages(file), MAX_PAGES + 1))
        if len(sources) > MAX_PAGES:
            raise UnreadableCV(f"The PDF has over {MAX_PAGES} pages. Give a shorter CV.")
        for source in sources:
            PDFPageInterpreter(resources, device).process_page(source)
            pages.append(device.get_result())
    return pages


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except UnreadableCV:
        raise
    except PDFEncryptionError:
        raise UnreadableCV("The PDF is encrypted. Save a copy with no password.") from None
    except Exception:  # a damaged file raises nearly anything
        raise UnreadableCV("This is not a PDF, or it is damaged. Export it again.") from None


def _items(container: LTPage | LTFigure) -> Iterator[LTComponent]:
    for item in container:
        if isinstance(item, LTFigure):
            yield from _items(item)
        else:
            yield item


def _one_long_page(pages: list[LTPage]) -> Iterator[TextRun]:
    """Each page's runs below the last page's, without page numbers and repeated headers or footers."""
    runs_by_page = [list(_runs(page)) for page in pages]
    margins_by_page = []
    pages_with_signature: Counter[tuple[frozenset[str], int]] = Counter()
    for page, runs in zip(pages, runs_by_page, strict=True):
        in_margins = {run for run in runs if not _MARGIN < run.y / page.height < 1 - _MARGIN}
        margins_by_page.append(in_margins)
        pages_with_signature.update({_margin_signature(run, in_margins) for run in in_margins})
    offset = 0.0
    for number, page in enumerate(pages):
        in_margins = margins_by_page[number]
        for run in runs_by_page[number]:
            if run in in_margins:
                is_first_header = number == 0 and run.y < page.height / 2  # which may be the only place with the name
                is_repeated = pages_with_signature[_margin_signature(run, in_margins)] > 1 and not is_first_header
                if is_repeated or _PAGE_FURNITURE.fullmatch(run.text):
                    continue
            yield replace(run, y=run.y + offset, page=number)
        offset += page.height


def _margin_signature(run: TextRun, in_margins: set[TextRun]) -> tuple[frozenset[str], int]:
    """What a header or footer has in common on every page: its row's words but for the page's number, and its place."""
    row = (other.text for other in in_margins if abs(other.y - run.y) < run.size)
    return frozenset(re.sub(r"\b\d\d?\b", "", text) for text in row), round(run.y / 4)


def _runs(page: LTPage) -> Iterator[TextRun]:
    items = list(_items(page))
    # Browsers draw a bullet as a shape, and word processors set it as a character a tab away.
    marks = [item for item in items if _is_round_or_square(item)]
    groups: list[list[LTChar]] = []
    chars = [item for item in items if isinstance(item, LTChar) and item.upright]
    for group in _character_groups([char for char in chars if not _ICON_FONT.search(char.fontname)]):
        text = _text(group)
        is_a_mark = len(text) == 1 and BULLET.match(f"{text} item")
        if is_a_mark:
            marks.append(group[0])
        if not is_a_mark or text == "–":  # which may be the middle of a wrapped period
            groups.append(group)
    for group in groups:
        if run := _as_run(group, marks, page.height):
            yield run


def _is_round_or_square(item: LTComponent) -> bool:
    return isinstance(item, LTCurve) and item.height > 0 and 0.7 < item.width / item.height < 1.4


def _as_run(group: list[LTChar], marks: list[LTComponent], page_height: float) -> TextRun | None:
    """The characters as a run, which is a bullet if it starts with one or follows one of `marks`. None if blank."""
    text = _text(group)
    shown = [char for char in group if tidy(char.get_text()) and _UNKNOWN_GLYPH not in char.get_text()]
    if not shown:
        return None
    ends_a_period = text.startswith(("-", "–", "—")) and is_date(f"2000 {text}")  # "– present", wrapped
    bullet = None if ends_a_period else BULLET.match(text)
    if bullet and len(shown) > 1 and tidy(text[0]):
        shown = shown[1:]
    return TextRun(
        text=text[bullet.end() :] if bullet else text,
        left=shown[0].x0,
        right=shown[-1].x1,
        y=page_height - shown[0].matrix[5],
        size=mode(round(char.size, 1) for char in shown),
        is_bold=all(_BOLD.search(char.fontname) for char in shown[:3]),
        ends_bold=bool(_BOLD.search(shown[-1].fontname)),
        is_bullet=bool(bullet) or any(_is_bullet_of(mark, shown[0]) for mark in marks),
    )


def _character_groups(chars: list[LTChar]) -> Iterator[list[LTChar]]:
    """Characters that follow one another on a line. A wide gap ends a group, even when spaces fill it."""
    group: list[LTChar] = []
    last: LTChar | None = None
    for char in chars:
        if char.get_text().isspace():
            if group:
                group.append(char)
            continue
        if last:
            size, gap = max(last.size, char.size), char.x0 - last.x1
            if abs(char.matrix[5] - last.matrix[5]) > _SAME_LINE * size or not -size < gap < _CELL_GAP * size:
                yield group
                group = []
        group.append(char)
        last = char
    if group:
        yield group


def _text(group: list[LTChar]) -> str:
    """The group's text. A gap is a space only if it is wider than those between letters, which a heading may spread."""
    pairs = list(pairwise(group))
    tracking = max(0.0, median(after.x0 - before.x1 for before, after in pairs)) if len(pairs) > 2 else 0.0
    text = group[0].get_text()
    for before, after in pairs:
        if after.x0 - before.x1 > tracking + _WORD_GAP * after.size:
            text += " "
        text += after.get_text()
    text = re.sub(r"\(cid:\d+\)", "", text).strip()
    if _TEX_FONT.search(group[0].fontname):  # TeX breaks words with an ordinary hyphen
        text = re.sub(r"(?<=[a-z])-$", "\xad", text)
    return re.sub("\xad(?=.)", "-", text)  # some fonts call every hyphen a soft one


def _is_bullet_of(mark: LTComponent, first: LTChar) -> bool:
    is_small = isinstance(mark, LTChar) or 1 < mark.width < _LARGEST_DOT * first.size
    is_level = first.y0 < (mark.y0 + mark.y1) / 2 < first.y1
    return is_small and is_level and 0 < first.x0 - mark.x1 < _BULLET_REACH * first.size
