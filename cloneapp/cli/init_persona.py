"""The personas that `init` writes, from the outline or from a CV, and what it says of them."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from cloneapp.resources import packaged

if TYPE_CHECKING:
    from cloneapp.cv.model import CV

_DETAIL_NAMES = {
    "phone": "phone number",
    "address": "street address",
    "birth": "birth date or age",
    "personal": "personal detail",
    "referees": "referees' details",
}


@dataclass(frozen=True)
class PlannedPersona:
    """A CV as a persona's file that is not written yet."""

    path: str  # from the site's folder
    text: str
    notes: list[str]  # what to tell the owner


def read_cv_and_language(path: Path) -> tuple[CV, str]:
    """The CV, and its language if there is enough text to tell. Raises SetupError for a file that cannot be read."""
    from cloneapp.cv.files import read_cv
    from cloneapp.cv.persona import language_of

    cv = read_cv(path)
    return cv, language_of(cv)


def persona_outline(language: str) -> str:
    """A persona to fill in, in English for a language that has no outline."""
    path = packaged("outline") / f"{language}.md"
    if not path.is_file():
        path = path.with_stem("en")
    return path.read_text(encoding="utf-8")


def plan_cv_persona(cv: CV, language: str, folder: Path) -> PlannedPersona:
    """The CV's persona for the site in `folder`. It is a draft when the site has another persona already."""
    from cloneapp.cv.persona import write_persona

    opening_comment = persona_outline(language).partition("\n\n")[0]
    text = write_persona(cv, language, preface=opening_comment)
    path = next(path for path in _possible_paths(language) if _is_free(folder / path, text))
    persona = folder / f"content/persona/{language}.md"
    target = folder / path
    if target != persona:
        notes = [
            f"\nThe CV is not in use yet: {persona} exists, and was left as it is.",
            f"The CV is in the draft {target}. Copy what you want from it, or replace the persona:",
            f"  mv {shlex.quote(str(target))} {shlex.quote(str(persona))}",
            *_left_out_notes(cv, target),
        ]
    elif persona.exists():
        notes = [f"\n{persona} already holds this CV. Nothing was changed."]
    else:
        notes = [f"\nYour CV is now {persona}. That file is public: it is your about page."]
        notes += _left_out_notes(cv, target)
    return PlannedPersona(path, text, notes)


def _possible_paths(language: str) -> Iterator[str]:
    """The persona's own path, then an endless row of drafts."""
    yield f"content/persona/{language}.md"
    yield f"content/persona/_{language}.cv.md"
    for number in count(2):
        yield f"content/persona/_{language}.cv{number}.md"


def _is_free(path: Path, text: str) -> bool:
    """Whether the path is new, or holds this very text."""
    return not path.exists() or (path.is_file() and path.read_text(encoding="utf-8", errors="replace") == text)


def _left_out_notes(cv: CV, persona: Path) -> list[str]:
    if not cv.left_out:
        return ["No phone number or street address was found in it. Read it to be sure."]
    details = [f"  {_DETAIL_NAMES[detail.kind]}: {detail.text}" for detail in dict.fromkeys(cv.left_out)]
    return ["Left out:", *details, f'To put one back, add a line such as "- **Phone**: …" to {persona}.']
