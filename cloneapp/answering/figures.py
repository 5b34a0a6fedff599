"""Finds the years and figures in an answer that the model was not given."""

import re
import unicodedata

from cloneapp.answering.phones import USUAL_PHONE
from cloneapp.corpus.dates import years_only

_FIGURE = re.compile(r"(?:\d{1,3}(?:[ ,.]\d{3}(?!\d))+|\d+)(?:[.,]\d{1,3}(?!\d))?(?: ?[k万](?![a-z]))?")
# Digits that count nothing.
_NO_FIGURE = re.compile(
    rf"""
      \b[a-z]+\d+[a-z]+\d*\b | \b[a-z]{{1,3}}\d\b         # in a name, such as K8s or S3
    | \[\d+\] | ^\ *\d+[.)]\  | (?:id|shown)="\d+"      # citations, list numbers and passage ids
    | \]\([^)]*\) | https?://[!-~]+ | {USUAL_PHONE}
    """,
    re.M | re.X,
)


def find_unverified(answer: str, context: str) -> tuple[str, ...]:
    """Return the figures in `answer` that stand nowhere in `context`."""
    if not (claimed := _figures(answer)):
        return ()
    given = {_value(figure) for figure in _figures(context)}
    return tuple(figure for figure in claimed if _value(figure) not in given)


def _figures(text: str) -> list[str]:
    lines = (line for line in unicodedata.normalize("NFKC", text).lower().split("\n") if re.search(r"\d", line))
    return list(dict.fromkeys(_FIGURE.findall(years_only(_NO_FIGURE.sub(" ", "\n".join(lines))))))


def _value(figure: str) -> str:
    """`75,000`, `75 000` and `75k` are one figure; so are `1.8` and `1,8`."""
    scale = {"k": 1000, "万": 10_000}.get(figure[-1], 1)
    digits = re.sub(r"[ ,.](?=\d{3}(?!\d))", "", figure.rstrip(" k万")).replace(",", ".")
    return f"{float(digits) * scale:.12g}"
