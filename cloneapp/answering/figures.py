"""Finds the years and figures in an answer that the model was not given."""

import re
import unicodedata

from cloneapp.answering.addresses import USUAL_PHONE
from cloneapp.corpus.dates import remove_days_and_months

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
    if not (claimed := _find_figures(answer)):
        return ()
    given = {_normalize(figure) for figure in _find_figures(context)}
    return tuple(figure for figure in claimed if _normalize(figure) not in given)


def _find_figures(text: str) -> list[str]:
    lines = (line for line in unicodedata.normalize("NFKC", text).lower().split("\n") if re.search(r"\d", line))
    return list(dict.fromkeys(_FIGURE.findall(remove_days_and_months(_NO_FIGURE.sub(" ", "\n".join(lines))))))


def _normalize(figure: str) -> str:
    """Return one spelling for a figure, so that `75,000`, `75 000` and `75k` are equal, as are `1.8` and `1,8`."""
    scale = {"k": 1000, "万": 10_000}.get(figure[-1], 1)
    digits = re.sub(r"[ ,.](?=\d{3}(?!\d))", "", figure.rstrip(" k万")).replace(",", ".")
    return f"{float(digits) * scale:.12g}"
