"""Reads `data/todos.json`, the owner's goals."""

from collections.abc import Collection
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cloneapp.corpus.headers import Unreadable, make_printable, read_text
from cloneapp.languages.identify import KNOWN_CODES, parse_language_code


class Goal(BaseModel):
    """Something that the owner wants to do, or has done."""

    text: str
    done: bool = False
    locale: str | None = ""  # empty for every locale


class _Goals(BaseModel):
    items: list[Goal]


def read_goals(path: Path, locales: Collection[str]) -> list[Goal]:
    """Return the goals, each with a plain language code or none. Raise Unreadable for a file of another shape."""
    try:
        written = _Goals.model_validate_json(read_text(path)).items
    except ValidationError as error:
        shape = '{"items": [{"text": "Learn Go", "done": false}]}'
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        said = f"{place}: {first['msg']}" if place else first["msg"]
        raise Unreadable(f"{said}. Write it like {shape}.") from None
    goals = []
    for goal in written:
        named = (goal.locale or "").strip()
        locale = parse_language_code(named, {*locales, *KNOWN_CODES})
        if named and not locale:
            raise Unreadable(f'The locale {named[:40]!r} is not a language code. Write one such as "en", or none.')
        if text := " ".join(make_printable(goal.text).split()):
            goals.append(Goal(text=text, done=goal.done, locale=locale))
    return goals
