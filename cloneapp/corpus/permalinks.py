"""Works out a post's address on the owner's site from `post_url`. It is a guess: only the built site knows."""

import datetime
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote

from text_unidecode import unidecode

from cloneapp.corpus.generators import Generator
from cloneapp.corpus.headers import Header, Unreadable, normalize_key
from cloneapp.settings import Settings

PERMALINK_KEYS = ("permalink", "path", "url")
_URL_SAFE = "/@:+,~%"
_FIELD = re.compile(r"\{([^{}:]+)(?::(\w+))?\}")
_ZOLA_DATE = re.compile(r"^\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d))?\s?[-_](?=.)")


class MissingField(Exception):
    """The pattern needs something that the post lacks. The message says what to add."""


@dataclass(frozen=True)
class AddressParts:
    """All that a post's address may be made from."""

    neutral_path: PurePosixPath  # its path, without its locale or extension
    slug: str
    title: str
    date: datetime.date | None
    locale: str
    header: Header


def _slugify_hugo(text: str) -> str:
    words = re.sub(r"[^\w\s./#+~@-]", "", text).lower().split()
    return "-".join(word for word in words if word != "-")


def _slugify_zola(text: str) -> str:
    folder, slash, name = text.rpartition("/")
    return folder + slash + "-".join(re.findall(r"[a-z0-9]+", unidecode(_ZOLA_DATE.sub("", name)).lower()))


def _slugify_quartz(text: str) -> str:
    return re.sub(r"[?#]", "", re.sub(r"\s", "-", text).replace("&", "-and-").replace("%", "-percent"))


def _slugify_pelican(text: str) -> str:
    return "-".join(re.findall(r"\w+", re.sub(r"[^\w\s-]", "", unidecode(text)).lower()))


# How each generator spells a name in an address.
_SLUGIFIERS: dict[str, Callable[[str], str]] = {
    "hugo": _slugify_hugo,
    "zola": _slugify_zola,
    "quartz": _slugify_quartz,
    "pelican": _slugify_pelican,
    "astro": lambda text: re.sub(r"[^\w/ -]", "", text.lower()).replace(" ", "-"),
    "jekyll": lambda text: "-".join(text.split()),
    "exact": str,
}


def read_published_url(header: Header) -> str:
    """Return the address that the header says the post is published at, or empty. Raise Unreadable for a bad one."""
    written = header.text("publishedurl")
    if written and not re.fullmatch(r"https?://[\w.-]+(?::\d{1,5})?(?:[/?#].*)?", written, re.I):
        message = "published_url is not a web address. Write it in full, starting with https://."
        raise Unreadable(message, header.find_line(written))
    scheme, separator, rest = written.partition("://")
    return scheme.lower() + separator + quote(rest, safe=f"{_URL_SAFE}?#&=;!$*")


def guess_url(parts: AddressParts, settings: Settings, generator: Generator) -> str:
    """Return the address by the pattern for the post's folder; empty when it has none. Raise MissingField."""
    if not settings.post_url:
        return ""
    patterns = {posixpath.normpath(name.strip("/") or "."): pattern for name, pattern in settings.post_url.items()}
    folders = []
    for parent in parts.neutral_path.parents:
        folders += [str(parts.locale / parent), str(parent)]
    folder = next((folder for folder in folders if folder in patterns), None)
    if folder is None:
        return ""

    def fill(pattern: str) -> str:
        filled = _FIELD.sub(lambda field: _fill_field(field[1], field[2], parts, folder, settings, generator), pattern)
        return re.sub(r"(?<!:)//+", "/", filled)  # an optional locale leaves an empty folder

    root = fill(settings.blog_url or "/".join(patterns[folder].split("/")[:3])).rstrip("/") + "/"
    permalink = parts.header.text(*PERMALINK_KEYS)
    if permalink.startswith(root):
        return quote(permalink, safe=_URL_SAFE)
    # A link post's `url` is someone else's page, and a permalink with placeholders is a template.
    if permalink and not re.search(r"[:{}]|^//", permalink):
        return root + quote(permalink.lstrip("/").removesuffix("index.html"), safe=_URL_SAFE)
    return fill(patterns[folder])


def _fill_field(
    name: str, option: str | None, parts: AddressParts, folder: str, settings: Settings, generator: Generator
) -> str:
    """Return what stands in an address for `{name:option}`."""
    if name == "locale":
        return "" if option == "optional" and parts.locale == settings.default_locale else parts.locale
    if name in ("year", "month", "day"):
        if not parts.date:
            raise MissingField("post_url needs a date, so our own page is cited. Add date: YYYY-MM-DD.")
        return dict(zip(("year", "month", "day"), str(parts.date).split("-"), strict=True))[name]
    own_slug = parts.header.text("slug")
    spelling: str = generator if generator in _SLUGIFIERS else "exact"  # unless `option` names one
    if name == "title" or (name == "slug_or_title" and not own_slug):
        text = parts.title.replace("/", "")
        spelling = generator if generator in ("hugo", "zola") else "pelican"
    elif name == "slug_or_title":
        text = parts.slug
        if option == "pelican":  # it keeps a slug as it is
            option = None
    elif name == "slug":
        text = parts.slug
    elif name == "path":
        text = _fill_path(parts, folder)
    else:
        text = _fill_header_field(parts.header, name.removeprefix("header."))
        spelling = "exact"
    return quote(_SLUGIFIERS.get(option or spelling, str)(text), safe=_URL_SAFE)


def _fill_path(parts: AddressParts, folder: str) -> str:
    path = parts.neutral_path
    if path.name.lower() in ("index", "readme"):
        path = path.parent
    if path.is_relative_to(folder):
        path = path.relative_to(folder)
    return str(path.parent / parts.slug if parts.header.text("slug") else path)


def _fill_header_field(header: Header, key: str) -> str:
    """Return the key's value. A list gives a folder for each item, as Jekyll's categories do."""
    values = header.listed(normalize_key(key))
    if not values:
        raise MissingField(f"post_url needs {key}, so our own page is cited. Add it to the header.")
    return "/".join(values)
