"""The kinds of value that settings take, each with the message for a wrong one."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator
from pydantic_core import from_json
from pydantic_settings import NoDecode

_URL_SPELLINGS = ("hugo", "zola", "quartz", "astro", "pelican", "jekyll", "exact")
_URL_FIELD = (
    rf"year|month|day|locale(:optional)?|(slug|path|title|slug_or_title|header\.[\w-]+)(:({'|'.join(_URL_SPELLINGS)}))?"
)
Route = Literal["experience", "meta", "opinion", "fit"]


def require_pattern(pattern: str, fix: str) -> AfterValidator:
    """Return a validator that takes an empty value or one that matches `pattern`. `fix` is its error message."""

    def check(value: str) -> str:
        if value and not re.fullmatch(pattern, value):
            raise ValueError(fix)
        return value

    return AfterValidator(check)


def _parse_list(value: Any) -> Any:
    """Parse a list from the environment, where it is JSON or comma-separated."""
    if not isinstance(value, str):
        return value
    return from_json(value) if value.startswith("[") else [v.strip() for v in value.split(",") if v.strip()]


def _parse_table(value: Any) -> Any:
    """Parse a table from the environment, where it is JSON."""
    return from_json(value or "{}") if isinstance(value, str) else value


def parse_folder_table(value: Any) -> Any:
    """Parse `post_url` as a table of folder = pattern. A single pattern applies to the top folder."""
    if isinstance(value, str) and not value.startswith('{"'):
        return {"": value} if value else {}
    return _parse_table(value)


def _check_rate(value: str) -> str:
    from limits import parse_many

    try:
        if value:
            parse_many(value)
    except ValueError:
        raise ValueError('write it like "10/minute;100/day"') from None
    return value


Listed = (NoDecode, BeforeValidator(_parse_list))
Tabled = (NoDecode, BeforeValidator(_parse_table))
Url = Annotated[str, require_pattern(r"https?://\S+", "write a full address, starting with https://")]
Rate = Annotated[str, AfterValidator(_check_rate)]
LocaleCode = Annotated[str, require_pattern(r"[a-z]{2,3}", 'write a language code such as "en"')]
Link = Annotated[str, require_pattern(r"(https?://|mailto:|/)\S*", "start it with https://, mailto: or /")]
WorkspaceId = Annotated[
    str,
    AfterValidator(str.strip),
    require_pattern(r"[A-Za-z0-9_-]+", "write the workspace's ID alone, like wrkspc_01AbC"),
]
Origin = Annotated[
    str,
    AfterValidator(lambda origin: origin.rstrip("/")),
    require_pattern(r"https?://[\w.-]+(:\d+)?", 'write an origin with no path, like "https://example.org"'),
]
UrlPattern = Annotated[
    str,
    require_pattern(
        rf"https?://([^{{}}\s]|\{{({_URL_FIELD})\}})+",
        'write it like "https://example.org/{year}/{slug}/", using only slug, path, title, slug_or_title, header.KEY, '
        "year, month, day, locale, locale:optional, or a generator's spelling such as path:hugo",
    ),
]
