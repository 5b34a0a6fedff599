"""Finds the dates of a job or a degree."""

import re

YEAR = re.compile(
    r"(?<![\d.,$€£])(?:19[5-9]|20[0-4])\d(?![\d%+]|,\d)|(?<=\b\d\d\.)(?:19|20)\d\d\b|[平令][成和][\d元]+年"
)
_DATE_WORDS = re.compile(
    r"""\b(?: (?:jan|feb|f[eé]v|mar|mär|apr|avr|abr|ma[iy]|jun|jui|jul|aug|ao[uû]|ago|sep|o[ck]t|nov|de[cz]|déc|ene|dic)
              (?:uary?|ruary?|vier|v|rier|r|ch|s|z|il|[eiy]|n|llet|l|ust|t|tember|tembre|ober|obre|ember|embre)?
            | present|now|today|current|ongoing|date|since|from|to|until|spring|summer|autumn|fall|winter|expected
            | présent|aujourd.hui|actuel|depuis|de|à|ce\ jour|en\ cours|seit|bis|heute|aktuell|actualidad|oggi )\b
        | [平令][成和]|現在|至今|[年月日元]""",
    re.I | re.X,
)


def is_date(text: str) -> bool:
    """Whether the text is a date or a period and nothing else, such as "Mar 2019 – present"."""
    return bool(YEAR.search(text)) and not re.search(r"[^\W\d]", _DATE_WORDS.sub("", text))
