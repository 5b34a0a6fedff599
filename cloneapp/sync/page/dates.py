"""Finds the day on which a page says that it was published."""

import datetime
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from lxml.html import HtmlElement

from cloneapp.corpus.dates import date_in_path, parse_date, today
from cloneapp.sync.page.tree import HEADINGS, body_of, is_inside, select, text_of

DATE = re.compile(
    r"""(?<!\d)(?: \d{4}\ ?[-/.年년]\ ?\d\d?\ ?[-/.月월]\ ?\d\d?[日일]?
                | \d\d?[-/.]\d\d?[-/.]\d{4}
                | \d\d?(?:st|nd|rd|th|er|\.|º)?[ -](?:de\ |of\ )?[^\W\d]{3,12}\.?,?[ -](?:de\ )?\d{4}
                | \b[^\W\d]{3,12}\.?[ -]\d\d?(?:st|nd|rd|th)?,?[ -]\d{4} )(?!\d)""",
    re.X,
)
_DOTTED = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})")  # no country writes the month first with dots
_MARKED = "[itemprop~=datePublished], .dt-published, time.published, time[pubdate]"
_NOT_THE_POSTS = ("blockquote", "pre", "code", "nav")
_FIRST_YEAR = 1990
_ELEMENTS_AFTER, _ELEMENTS_BEFORE = 20, 6
_LINE_CHARS = 120
_SENTENCE_WORDS = 7


def find_date(
    root: HtmlElement, address: str, headline: HtmlElement | None, *, declared: list[str], guessed: str | None
) -> datetime.date | None:
    """Return the date in the address, in the page's markup or beside its title. Failing those, `guessed`."""
    if in_address := date_in_path(address):
        return in_address
    shown = _parse_first(_list_dates_near(headline)) if headline is not None else None
    stated = _parse_first([*declared, *_list_marked_dates(root)])
    is_in_other_zone = shown and stated and abs(shown - stated).days == 1  # markup is often in UTC
    if date := shown if is_in_other_zone else stated or shown:
        return date
    guess = datetime.date.fromisoformat(guessed) if guessed else None
    return None if guess and _has_two_readings(guess, root) else guess


def _parse_first(candidates: Iterable[str]) -> datetime.date | None:
    """Return the first that is a day on which a page could have been published."""
    for written in candidates:
        with suppress(ValueError):
            date = parse_date(_DOTTED.sub(r"\3-\2-\1", written))
            if _FIRST_YEAR <= date.year <= today().year + 1:
                return date
    return None


def _list_marked_dates(root: HtmlElement) -> Iterator[str]:
    """Yield the date that is marked as that of publication, if there is one alone. Others may be other posts'."""
    marked = [element for element in select(root, _MARKED) if not is_inside(element, *_NOT_THE_POSTS)]
    written = {element.get("datetime") or element.get("content") or text_of(element) for element in marked}
    if len(written) == 1:
        yield from written


def _list_dates_near(headline: HtmlElement) -> Iterator[str]:
    """Yield the dates in the short lines between the title and the text, and then in those just above the title."""
    after = []
    for element in islice(headline.xpath("following::*"), _ELEMENTS_AFTER):
        if element.tag == "p" and len(text_of(element)) > _LINE_CHARS:
            break
        after.append(element)
    before = headline.xpath("preceding::*[ancestor::body]")[-_ELEMENTS_BEFORE:]
    for element in (*after, *reversed(before)):
        if element.tag in _NOT_THE_POSTS or is_inside(element, *_NOT_THE_POSTS, *HEADINGS[1:3]):
            continue
        line = " ".join(" ".join(element.itertext()).split())
        is_sentence = line.endswith((".", "。", "!", "?")) and len(line.split()) >= _SENTENCE_WORDS
        if len(line) <= _LINE_CHARS and not is_sentence and element.find(".//*[@datetime]") is None:
            yield from DATE.findall(line.replace(" ,", ","))
        if element.get("datetime"):
            yield element.get("datetime", "")


def _has_two_readings(date: datetime.date, root: HtmlElement) -> bool:
    """Return whether the date was guessed from one such as `03/04/2021`."""
    if date.day > 12 or date.day == date.month or root.xpath("//@*[starts-with(., $day)]", day=str(date)):
        return False
    either = f"0?(?:{date.day}|{date.month})"
    return bool(re.search(rf"(?<!\d){either}[-/]{either}[-/](?:{date.year}|{date:%y})(?!\d)", text_of(body_of(root))))
