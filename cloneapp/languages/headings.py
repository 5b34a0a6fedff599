"""Tells what a CV's heading or label stands for, from the names in `headings.toml`."""

import re
from functools import cache

from cloneapp.languages.folding import fold
from cloneapp.resources import packaged
from cloneapp.settings import read_toml

_AND = re.compile(r" (?:and|et|und|y|e) |[&/,・+]")


@cache
def _names() -> dict[str, dict[str, list[str]]]:
    tables = read_toml(packaged("languages") / "headings.toml")
    return {code: {kind: names.split(" | ") for kind, names in table.items()} for code, table in tables.items()}


@cache
def _kinds(language: str | None) -> dict[str, str]:
    """Each name's kind. Where two languages share a name, the first in the file decides."""
    tables = [table for code, table in reversed(_names().items()) if language in (None, code)]
    return {_letters(name): kind for table in tables for kind, names in table.items() for name in names}


def _letters(text: str) -> str:
    return re.sub(r"\W", "", fold(text))


def kind_of(name: str, language: str | None = None) -> str:
    """`education` for "Formation" or "Education & training", in one language or in any. Empty when unknown."""
    kinds = _kinds(language)
    parts = [name, _AND.split(name.lower())[0]] if len(name.split()) <= 6 else []
    return next((kinds[_letters(part)] for part in parts if _letters(part) in kinds), "")


def name_of(kind: str, language: str) -> str:
    """What to call a kind of section or label, in English for a language that has no names."""
    return _names().get(language, _names()["en"])[kind][0]
