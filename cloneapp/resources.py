"""Finds the files that ship with the package."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent


def packaged(folder: str) -> Path:
    """Return the path of a folder that ships with the package.

    A wheel has every folder inside the package. A checkout has `templates` and `static` beside it.
    """
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


@cache
def read_prompt(name: str) -> str:
    """Return the text of `prompts/NAME.md`."""
    return (packaged("prompts") / f"{name}.md").read_text(encoding="utf-8").strip()
