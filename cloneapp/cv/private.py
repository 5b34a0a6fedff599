"""Points out lines that look private. It is a hint for the owner, and removes nothing."""

import re
import unicodedata

_MIN_PHONE_DIGITS = 9
_LINK = re.compile(r"(?:https?://|www\.)(?!wa\.me)\S+")
_YEAR_OR_MONTH = re.compile(r"(?<![\d-])(?:[01]?\d[./])?(?:19|20)\d\d(?:[./-][01]?\d)?(?!\d)")
_DIGIT_RUN = re.compile(r"\d(?:[ ()./‐‑−–-]{0,2}\d)+")
_SIGNS = {
    "a birth date or an age": r"""
        \b(?:born|birth\w*|d\.?o\.?b|aged?\W+\d\d|n[ée]e?(?:\(e\))?\ (?:le|en)|naissance|geb(?:oren|urts\w+)|nacimiento
            |nascita|\d\d\ (?:ans(?!\ d)|years\ old|jahre\ alt|años(?!\ de)))\b
        | 生年月日 | [日年月]\ ?生(?![産成]) | \d\ ?[歳岁] | 出生 | \b\d\d?[./]\d\d?[./]19\d\d\b""",
    "an address": r"""
        \b(?:address|adresse|anschrift|dirección|indirizzo)\ ?: | 住所 | 地址 | 〒 | \d丁目
        | [区市町村][^\s\d]{0,8}\d+-\d
        | \b\d{1,5}\w?,?\ (?:[\w.'’-]+\ ){1,3}(?:street|st|road|rd|avenue|ave|lane|drive|row|way|close|court|place
            |terrace|crescent|square|boulevard|blvd|gardens)\b(?:[.,]|$|\ (?-i:[A-Z\W]))
        | \b\d{1,4}(?:\ ?bis|\ ?ter)?,?\ (?:rue|avenue|boulevard|bd|allée|impasse|chemin|quai|route|place)\b
        | (?:stra(?:ß|ss)e|str\.|weg|gasse|platz|straat|gracht|laan)\ \d | \b(?:flat|apt|apartment)\.?\ \#?\d
        | (?-i:\b[A-Z]{1,2}\d[A-Z\d]?\ \d[A-Z]{2}\b | \b[A-Z]\d[A-Z]\ \d[A-Z]\d\b | \b(?!ISO|RFC)[A-Z]{2},?\ \d{5}\b
            | (?:^|[,–-]\ )\d{5}\ [A-ZÀ-Þ] | ^\d{1,3}[a-z]?,?(?:\ [A-ZÀ-Þ][^\W\d]+){1,3}(?:,|$))""",
    "a personal detail": r"""
        \b(?:marital|married|mariée?|célibataire|familienstand|verheiratet|estado\ civil|passport|ssn
            |(?:gender|sexe?|religion)\ ?:) | 性別 | 配偶者 | 扶養""",
    "other people's details": r"^\W*(?:r[eé]f[eé]rences?|referees?|referenzen)\W*(?::|$)",
}
_PATTERNS = {kind: re.compile(pattern, re.I | re.X) for kind, pattern in _SIGNS.items()}


def detect_private_detail(line: str) -> str:
    """Return what the line seems to hold, such as "a phone number", or an empty string."""
    line = _LINK.sub(" ", unicodedata.normalize("NFKC", line).replace("\\", "").replace("**", "")).strip()
    for kind, pattern in _PATTERNS.items():
        if pattern.search(line):
            return kind
    for run in _DIGIT_RUN.findall(line):
        is_a_period = not re.search(r"\d", _YEAR_OR_MONTH.sub("", run))
        if sum(map(str.isdigit, run)) >= _MIN_PHONE_DIGITS and not is_a_period:
            return "a phone number"
    return ""
