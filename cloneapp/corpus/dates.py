"""Reads the day that an author wrote, never guessing between day and month."""

import datetime
import re
import unicodedata
from contextlib import suppress

_MONTHS = (
    "jan", "feb|f[eé]v", "mar", "apr|avr", "may|mai", "jun|juin",
    "jul|juil", "aug|ao[uû]", "sep", "oct", "nov", "dec|déc",
)  # fmt: skip
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.]|年 ?)(\d{1,2})(?:[-/.]|月 ?)(\d{1,2})(?!\d)|(\d{4})(\d\d)(\d\d)(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d:])(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})")
_YEAR = re.compile(r"(?<![\d+-])[12]\d{3}(?!\d)|(?<=[^\W\d]-)[12]\d{3}(?!\d)")
_LONGEST_DATE = 100
# In the order in which they are tried. Trying all of dateparser's 200 takes seconds.
_LANGUAGES = (
    "en fr es de pt it nl ja zh ko ru pl cs sk uk tr sv da nb fi hu ro bg el ca eu et lt lv sl hr sr id ms vi he hi ar"
).split()
_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_](\d\d)[-/_](\d\d)(?!\d)")
_TIME = re.compile(r"[T ](?P<clock>\d?\d:\d\d)(?::[\d.]+)? ?(?P<zone>Z|[+-]\d\d:?\d\d)?")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:[a-zéû]*(?:ary|ber|bre|ier)|ch|il|let|ust|[elsty])?\b"
_DAY_AND_MONTH = re.compile(
    rf"(?<=\d{{4}})-\d\d-\d\d\b|(?<!\d)\d\d?(?:月(?:\d\d?日)?|(?:st|nd|rd|th|er)? {_MONTH})"
    rf"|\b{_MONTH} \d\d?(?:st|nd|rd|th)?(?=, \d{{4}})"
)
ALWAYS = datetime.datetime.min.replace(tzinfo=datetime.UTC)
NEVER = datetime.datetime.max.replace(tzinfo=datetime.UTC)


class AmbiguousDate(ValueError):
    """A date such as `03/04/2021`, which is one day in Boston and another in London."""


def parse_date(written: str) -> datetime.date:
    """Return the day as written, whatever the time zone. Raise a ValueError that says what is wrong."""
    text = unicodedata.normalize("NFKC", written).lower()
    if found := _YEAR_FIRST.match(text):
        year, month, day = (int(part) for part in found.groups() if part)
    elif found := _YEAR_LAST.search(text):
        first, second, year = map(int, found.groups())
        if first != second and max(first, second) <= 12:
            raise AmbiguousDate("could be day first or month first")
        month, day = sorted((first, second))
    else:
        return _parse_spelled(text)
    try:
        return datetime.date(year, month, day)
    except ValueError:
        raise ValueError("is not a day of the calendar") from None


def _parse_spelled(text: str) -> datetime.date:
    """Return a date whose month is a word, in any of `_LANGUAGES`. Raise ValueError."""
    if len(text) > _LONGEST_DATE or not _YEAR.search(text):
        raise ValueError("is not a full date")
    import dateparser  # late: it takes 0.3 s, and most sites write every date in figures

    readings: set[datetime.date] = set()
    for order in ("DMY", "MDY"):
        settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order}
        with suppress(ValueError, OverflowError):
            if found := dateparser.parse(text, languages=_LANGUAGES, settings=settings):
                readings.add(found.date())
    if len(readings) > 1:
        raise AmbiguousDate("could be day first or month first")
    if not readings:
        raise ValueError("is not a full date")
    return readings.pop()


def find_start_time(day: datetime.date, written: str = "") -> datetime.datetime:
    """Return when a date begins: at the time written with it, or else at midnight, in its zone or else the server's."""
    found, time = _TIME.search(written), datetime.time()
    if found:
        with suppress(ValueError):
            time = datetime.time.fromisoformat(found["clock"].zfill(5) + (found["zone"] or ""))
    return datetime.datetime.combine(day, time, time.tzinfo or now().tzinfo)


def find_date_in_path(path: str) -> datetime.date | None:
    """Return the day that a path or a permalink names, as in `2021/03/04`."""
    found = _IN_PATH.search(path)
    try:
        return datetime.date(*map(int, found.groups())) if found else None
    except ValueError:
        return None


def remove_days_and_months(text: str) -> str:
    """Return lower-case text without the days and months of its dates."""
    return _DAY_AND_MONTH.sub(" ", text)


def now() -> datetime.datetime:
    """Return the present time, in the server's zone."""
    return datetime.datetime.now().astimezone()


def today() -> datetime.date:
    """Return today's date, in the server's zone."""
    return now().date()
