"""Turns a CV's text into Markdown in which it is only ever text."""

import re
import unicodedata

from cloneapp.languages.folding import replace_radicals

_BULLET = re.compile(r"(?:[•●○◦▪▫‣∙·‧・･►▸▹➢➤\uf0a7\uf0b7\uf0d8\uf0fc]\s*|[-–—*]\s+)(?=\S)")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# Control characters, soft hyphens, zero-width spaces, lone surrogates and an icon font's glyphs.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\ufeff\ud800-\uf8ff\U000f0000-\U0010ffff]")
# A persona is read twice: for comments, templates and entities, then as Markdown. These pass through both.
_ESCAPES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"&(?=#?\w+;)", "&amp;amp;"),
        (r"[\\*\[\]~|}]|(?<![^\W_])_|_(?![^\W_])|^[#+-]|#$", r"\\\g<0>"),
        (r"[{`]", lambda found: f"&amp;#{ord(found[0])};"),
        (r"<", "&lt;"),
        (r"^>|(?<=--)>", "&gt;"),
        (r"^(\d+)([.)])(?= |$)", r"\1\\\2"),
        (r"\$(?=\$|.*\S\$)", "&amp;#36;"),
        (r"(?<=%)%|(?<=data):(?=\S)|^[:!?=@]|^(?=import |export ).", lambda found: f"&#{ord(found[0])};"),
    )
]


class UnreadableCV(Exception):
    """Says what is wrong with the file, and what to do."""


def tidy(text: str) -> str:
    """Put the text on one line, without ligatures or invisible characters."""
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), replace_radicals(text))
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def escape(text: str) -> str:
    """Return Markdown that shows exactly this line of text."""
    for pattern, replacement in _ESCAPES:
        text = pattern.sub(replacement, text)
    return text


def split_bullet(line: str) -> tuple[bool, str]:
    """Return whether the line starts with a typed bullet, and its tidied text without it."""
    line = line.strip()
    bullet = _BULLET.match(line)
    return bool(bullet), tidy(line[bullet.end() :] if bullet else line)


def text_to_markdown(text: str) -> str:
    """Keep every line, in order, as a paragraph or a list item. A line in lower case continues the one above."""
    markdown = ""
    is_open = in_list = False
    for line in text.splitlines():
        is_item, words = split_bullet(line)
        if not words:
            is_open = False
            continue
        if is_item:
            markdown += "\n- " if in_list else "\n\n- "
            in_list = True
        elif is_open and words[0].islower() and not re.match(r"\S*[@:/]", words):
            markdown += "\n  " if in_list else "\n"
        else:
            markdown += "\n\n"
            in_list = False
        markdown += escape(words)
        is_open = True
    return markdown.strip()
