"""The personas that `init` writes, from the outline or from a CV, and what it says of them."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from cloneapp.resources import packaged

if TYPE_CHECKING:
    from cloneapp.cv.model import CV

_LEFT_OUT = {
    "phone": "phone number",
    "address": "street address",
    "birth": "birth date or age",
    "personal": "personal detail",
    "referees": "referees' details",
}


@dataclass(frozen=True)
class ReadCV:
    cv: CV
    language: str  # empty when there is too little text to tell

    def in_a_language(self, fallback: str) -> ReadCV:
        return replace(self, language=self.language or fallback)


def read_cv_file(path: Path) -> ReadCV:
    """The CV and its language. Raises SetupError for a file that cannot be read."""
    from cloneapp.cv.files import read_cv
    from cloneapp.cv.persona import language_of

    cv = read_cv(path)
    return ReadCV(cv, language_of(cv))


def outline_in(language: str) -> str:
    """A persona to fill in, in English for a language that has no outline."""
    own = packaged("outline") / f"{language}.md"
    return (own if own.is_file() else own.with_stem("en")).read_text(encoding="utf-8")


def add_cv(read: ReadCV, folder: Path, files: dict[str, str]) -> list[str]:
    """Adds the CV's persona to `files`, as a draft when the site has one already. Returns what to tell the owner."""
    from cloneapp.cv.persona import write_persona

    text = write_persona(read.cv, read.language, preface=outline_in(read.language).partition("\n\n")[0])
    target = next(name for name in _targets(read.language) if _is_free(folder / name, text))
    persona, written = folder / f"content/persona/{read.language}.md", folder / target
    files[target] = text
    if written != persona:
        notes = [
            f"\nThe CV is not in use yet: {persona} exists, and was left as it is.",
            f"The CV is in the draft {written}. Copy what you want from it, or replace the persona:",
            f"  mv {shlex.quote(str(written))} {shlex.quote(str(persona))}",
        ]
    elif persona.exists():
        return [f"\n{persona} already holds this CV. Nothing was changed."]
    else:
        notes = [f"\nYour CV is now {persona}. That file is public: it is your about page."]
    return [*notes, *_left_out_notes(read.cv, written)]


def _targets(language: str) -> Iterator[str]:
    yield f"content/persona/{language}.md"
    yield f"content/persona/_{language}.cv.md"
    yield from (f"content/persona/_{language}.cv{number}.md" for number in count(2))


def _is_free(path: Path, text: str) -> bool:
    """Whether the path is new, or holds this very text."""
    return not path.exists() or (path.is_file() and path.read_text(encoding="utf-8", errors="replace") == text)


def _left_out_notes(cv: CV, persona: Path) -> list[str]:
    if not cv.left_out:
        return ["No phone number or street address was found in it. Read it to be sure."]
    details = [f"  {_LEFT_OUT[detail.kind]}: {detail.text}" for detail in dict.fromkeys(cv.left_out)]
    return ["Left out:", *details, f'To put one back, add a line such as "- **Phone**: …" to {persona}.']


def translation_notes(folder: Path, languages: Sequence[str]) -> Iterator[str]:
    """How to translate the interface, for each of the site's languages that has no strings."""
    from cloneapp.languages.locales import built_in

    for language in languages:
        strings = folder / f"content/locales/{language}.toml"
        if language not in built_in() and not strings.exists():
            yield f'\nThe interface has no "{language}" strings, so its buttons and notices will be in English.'
            yield f"To translate it, write {strings} with `name` and any keys under [text] of"
            yield f"  {packaged('languages/strings') / 'en.toml'}"
