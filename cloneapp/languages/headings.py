"""Tells what a CV's heading or label stands for, from the names in `headings.toml`."""

import re
from functools import cache
from typing import Literal

from cloneapp.languages.folding import fold
from cloneapp.resources import packaged
from cloneapp.settings import read_toml

# The keys of `headings.toml`, which explains them.
HeadingKind = Literal[
    "who", "name", "facts", "experience", "education", "stack", "languages", "certifications", "projects", "other",
    "seeking", "contact", "email", "website", "location", "visa", "availability", "remote", "contract", "pay", "phone",
    "address", "birth", "personal", "referees", "noise",
]  # fmt: skip

_AND = re.compile(r" (?:and|et|und|y|e) |[&/,・+]")
_MAX_WORDS = 6


def kind_of(name: str, language: str | None = None) -> HeadingKind | None:
    """`education` for "Formation" or "Education & training", in one language or in any. None when unknown."""
    if len(name.split()) > _MAX_WORDS:
        return None
    kinds = _kinds_by_name(language)
    first_part = _AND.split(name.lower())[0]
    return kinds.get(_letters(name)) or kinds.get(_letters(first_part))


def name_of(kind: HeadingKind, language: str) -> str:
    """What to call a kind of section or label, in English for a language that has no names."""
    table = _tables().get(language, _tables()["en"])
    return table[kind].split(" | ")[0]


@cache
def _tables() -> dict[str, dict[HeadingKind, str]]:
    return read_toml(packaged("languages") / "headings.toml")


@cache
def _kinds_by_name(language: str | None) -> dict[str, HeadingKind]:
    """Each name's kind. Where two languages share a name, the first in the file decides."""
    kinds: dict[str, HeadingKind] = {}
    for code, table in reversed(_tables().items()):
        if language in (None, code):
            for kind, names in table.items():
                for name in names.split(" | "):
                    kinds[_letters(name)] = kind
    return kinds


def _letters(text: str) -> str:
    return re.sub(r"\W", "", fold(text))
