"""Gives Markdown as a visitor will read it: after entities, escapes and emphasis."""

import html
import re
import unicodedata
from dataclasses import dataclass

_UNIT = re.compile(
    r"""
    (?P<entity> &\#\d{1,8};? | &\#[xX][0-9a-fA-F]{1,8};? | &[A-Za-z]{2,32}; )
  | \\ (?P<escaped> [!-/:-@\[-`{-~] )
  | (?P<emphasis> [*`~]+ | (?<!\w)_+ | (?<!_)_++(?!\w) )
  | .
    """,
    re.X | re.S,
)


@dataclass(frozen=True)
class ReadText:
    """What is read, and where in the Markdown each of its characters comes from."""

    text: str
    origins: tuple[tuple[int, int], ...]

    def written_span(self, start: int, end: int) -> tuple[int, int]:
        """The part of the Markdown that `text[start:end]` was written as."""
        return self.origins[start][0], self.origins[end - 1][1]


def as_read(markdown: str) -> ReadText:
    """Also folds full-width forms and drops invisible characters, neither of which stops a reader."""
    characters: list[str] = []
    origins: list[tuple[int, int]] = []
    for unit in _UNIT.finditer(markdown):
        if unit["emphasis"]:
            continue
        shown = html.unescape(unit[0]) if unit["entity"] else unit["escaped"] or unit[0]
        for character in unicodedata.normalize("NFKC", shown):
            if unicodedata.category(character) not in ("Cf", "Mn"):
                characters.append(character)
                origins.append(unit.span())
    return ReadText("".join(characters), tuple(origins))
