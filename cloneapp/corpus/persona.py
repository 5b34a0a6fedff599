"""What sets a persona apart from other documents: a name, a tagline, and an outline that may be left unfilled."""

import re
import sys
from dataclasses import dataclass
from functools import lru_cache

from cloneapp.corpus import flags, prose
from cloneapp.corpus.documents import Document
from cloneapp.corpus.fields import TITLE_CHARS
from cloneapp.corpus.headers import Header
from cloneapp.corpus.sections import find_headings, split_sections
from cloneapp.markup import LIST_ITEM

_TAGLINE_CHARS = 1000
_MIN_SECTIONS_TO_COMPARE = 4  # two shorter personas can have one shape by chance
_UNFILLED = re.compile(
    r"[-*+] +(?:\*\*[^*]*[:：] *\*\*|\*\*[^*]*\*\* *[:：])? *$"
    r"|(?:.*[:：|])?\W{0,9}(?:TODO|TBD)\b|.*\b(?:TODO|TBD)\W*$"  # but not "I built a TODO app"
)
AFTER_NAME = re.compile(r",| [-–—|] ")  # in a title such as "Ada Example, back-end engineer"
_GREETING = re.compile(r"^(?:hi|hey|hello|salut|bonjour)\W+(?:i.m|i am|je suis|moi c.est) ", re.I)
_GENERIC_TITLE = re.compile(
    r"about( me)?|persona|profile?|cv|r[eé]sum[eé]|à propos.*|自己紹介|プロフィール|職務経歴書", re.I
)


@dataclass(frozen=True)
class Persona:
    """The owner's account of themselves in one language."""

    document: Document
    name: str = ""
    tagline: str = ""
    is_sample: bool = False


def read_persona(header: Header, document: Document) -> Persona:
    """Return the persona, named by its header, or else by a title that starts with a name."""
    name = header.text("name")
    if not name and not _GENERIC_TITLE.fullmatch(document.title):
        name = AFTER_NAME.split(_GREETING.sub("", document.title))[0]
    return Persona(
        document,
        name=prose.shorten(prose.clean_header_value(name), TITLE_CHARS),
        tagline=prose.shorten(prose.clean_header_value(header.text("tagline", "description")), _TAGLINE_CHARS),
        is_sample=flags.is_set(header, "sample"),
    )


def is_translation(one: Document, other: Document) -> bool:
    """Return whether two personas of some length match section by section and line by line, as translations do."""
    shape = _count_paragraphs(one)
    return len(shape) >= _MIN_SECTIONS_TO_COMPARE and shape == _count_paragraphs(other)


def is_much_shorter(one: Document, other: Document) -> bool:
    """Return whether `one` is a few notes beside `other`, and not the same story in another language."""
    return 2 * prose.estimate_tokens(one.body) < prose.estimate_tokens(other.body)


@lru_cache(maxsize=32)
def _count_paragraphs(persona: Document) -> tuple[int, ...]:
    """Return how many paragraphs and list items each section has."""
    sections = split_sections(persona.body, sys.maxsize, 0)
    return tuple(len(list(prose.iter_own_paragraphs(section.text))) for section in sections)


def remove_unfilled(body: str) -> str:
    """Drop outline lines that were never filled in, and the headings left with nothing under them."""
    written = body.split("\n")
    lines = [
        line
        for line, below in zip(written, [*written[1:], ""], strict=True)
        if not _UNFILLED.match(line) or (below.startswith(" ") and LIST_ITEM.match(below))
    ]
    found = list(find_headings("\n".join(lines)))
    for heading, following in reversed(list(zip(found, [*found[1:], None], strict=False))):
        is_a_fact = heading.level > 2 and re.search(r"\d{4}", heading.text)  # "### Acme, 2019 to 2022"
        if is_a_fact or (following and following.level > heading.level):
            continue
        end = following.line if following else len(lines)
        if not "".join(lines[heading.line + 1 : end]).strip():
            lines[heading.line] = ""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
