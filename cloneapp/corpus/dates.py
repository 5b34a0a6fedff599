"""Reads the day that an author wrote, never guessing between day and month."""

import datetime
import re
import unicodedata

_MONTHS = (
    "jan", "feb|f[eé]v", "mar", "apr|avr", "may|mai", "jun|juin",
    "jul|juil", "aug|ao[uû]", "sep", "oct", "nov", "dec|déc",
)  # fmt: skip
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.]|年 ?)(\d{1,2})(?:[-/.]|月 ?)(\d{1,2})(?!\d)|(\d{4})(\d\d)(\d\d)(?!\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})")
_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_](\d\d)[-/_](\d\d)(?!\d)")


def parse_date(written: str) -> datetime.date:
    """The day as written, whatever the time zone. A ValueError says what is wrong."""
    text = unicodedata.normalize("NFKC", written).lower()
    if found := _YEAR_FIRST.match(text):
        year, month, day = (int(part) for part in found.groups() if part)
    elif found := _YEAR_LAST.match(text):
        first, second, year = map(int, found.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError("could be day first or month first")
        month, day = sorted((first, second))
    else:
        year, month, day = _spelled(text)
    try:
        return datetime.date(year, month, day)
    except ValueError:
        raise ValueError("is not a day of the calendar") from None


def _spelled(text: str) -> tuple[int, int, int]:
    months = [n for n, names in enumerate(_MONTHS, 1) if re.search(rf"\b(?!mardi)(?:{names})", text)]
    year = re.search(r"(?<![\d+-])\d{4}\b|(?<=[a-z]-)\d{4}\b", text)
    day = re.search(r"(?<![\d:])(\d{1,2})(?:st|nd|rd|th|er)?\b(?!:)", text)
    if len(months) != 1 or not year or not day:
        raise ValueError("is not a full date")
    return int(year[0]), months[0], int(day[1])


def date_in_path(path: str) -> datetime.date | None:
    found = _IN_PATH.search(path)
    try:
        return datetime.date(*map(int, found.groups())) if found else None
    except ValueError:
        return None


def today() -> datetime.date:
    return datetime.datetime.now().astimezone().date()
