"""Options and output that the commands share."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from cloneapp import SetupError

if TYPE_CHECKING:
    from cloneapp.clone import Clone

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
locale_option = click.option("--locale", "-l", default="", help="The page's language. Default: default_locale.")


def open_clone(**settings: Any) -> Clone:
    from cloneapp.clone import Clone
    from cloneapp.settings import load_settings

    return Clone(load_settings(**settings))


def checked_locale(clone: Clone, locale: str) -> str:
    known = clone.library.corpus.locales
    if locale and locale not in known:
        raise SetupError(f"There is no locale {locale!r}. Use one of {', '.join(known)}.")
    return locale or clone.settings.default_locale


def inert(text: str) -> str:
    """Text from a visitor, a post or a model must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def echo(text: str = "", **options: Any) -> None:
    click.echo(inert(text), **options)


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def echo_table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, err: bool = False) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(stderr=err)
    console.width = console.width if console.is_terminal else 140
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(inert(str(cell))) for cell in row))
    console.print(table)
