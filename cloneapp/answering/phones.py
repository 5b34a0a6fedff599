"""Tells a phone number from a date or an amount."""

import re

_GAP = r"[\s().\-‐-―−ー/・·]"
DIGIT_RUN = rf"(?<!\d[.,]) \+?\(?\d (?:{_GAP}{{0,3}}\d){{7,}}+"
# The shapes that nothing but a phone number has.
USUAL_PHONE = rf"""
    (?: \+\(?\d (?:{_GAP}{{0,2}}\d){{7,14}}
      | (?<![.,]) \(?0\d (?:{_GAP}{{0,2}}\d){{8,11}}
      | \(?\d{{3}} (?:\)\ ?|[.-]) \d{{3}} [\ .-] \d{{4}} | \d{{3}}\ \d{{3}}\ \d{{4}} ) (?!\d)
"""
_YEAR = r"(?:19|20)\d\d"
_DATE = rf"{_YEAR} [-/.] [01]?\d [-/.] [0-3]?\d | [0-3]?\d [-/.] [0-3]?\d [-/.] {_YEAR} | [01]\d / {_YEAR}"
_HUNDREDS = r"[1-9]\d{0,2} [\ .]? \d00"
_FIGURE = re.compile(
    rf"""(?<!\d) (?: {_DATE} | {_YEAR}
                   | {_HUNDREDS} \ ?[-‐-―]\ ? {_HUNDREDS}
                   | [1-9]\d{{0,2}} (?:[\ .]\d{{3}}){{0,4}} [\ .]000 | [1-9]\d{{0,3}} 0{{3,12}}
                   | \A [1-9]\d? (?:\ \d{{3}}){{2}} \Z | \A \d\.\d+ \Z ) (?!\d)""",
    re.X,
)
_FEWEST_STRAY_DIGITS = 4  # `2019-2021 (3` is no phone number, and `415 555 2019` is


def is_phone(digit_run: str) -> bool:
    """Whether a match of `DIGIT_RUN` is anything but dates, years and amounts."""
    if has_usual_shape(digit_run):
        return True
    stray_digits = re.findall(r"\d", _FIGURE.sub("", digit_run))
    return len(stray_digits) >= _FEWEST_STRAY_DIGITS


def has_usual_shape(digit_run: str) -> bool:
    """Whether the digits are written as only phone numbers are."""
    starts_with_a_date = re.match(rf"(?:{_DATE})(?!\d)", digit_run, re.X)
    return not starts_with_a_date and bool(re.fullmatch(USUAL_PHONE, digit_run, re.X))
