"""Where a post lives on the web, and which local images it shows."""

import datetime
import posixpath
import re
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urljoin

from cloneapp.corpus.headers import Header, Unreadable
from cloneapp.markup import scan_lines
from cloneapp.settings import Settings

_IMAGE = re.compile(
    r"(?:!\[[^\[\]\n]{0,500}+\]\(\s*|^\[[^\[\]\n]{1,200}+\]: +)(?:<([^<>\n]{1,500}+)>|([^\s()]{1,500}+))"
)
_RASTER = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif")
_URL_SAFE = "/@:+,~%"


def page_url(locale: str, slug: str) -> str:
    return f"/{locale}/posts/{quote(slug, safe='@+')}"


def published_url(header: Header) -> str:
    """The address that the header says the post is published at, or empty. Raises Unreadable for a bad one."""
    written = header.text("publishedurl")
    if written and not re.fullmatch(r"https?://[\w.:-]+(?:[/?#].*)?", written, re.I):
        message = "published_url is not a web address. Write it in full, starting with https://."
        raise Unreadable(message, header.line_of(written))
    scheme, separator, rest = written.partition("://")
    return scheme.lower() + separator + quote(rest, safe=f"{_URL_SAFE}?#&=;!$*")


def external_url(
    settings: Settings,
    work: PurePosixPath,
    slug: str,
    own_slug: str,
    permalink: str,
    date: datetime.date | None,
    locale: str,
) -> str | None:
    """The address on the owner's site: empty without a pattern, None when the pattern lacks a date."""
    patterns = {posixpath.normpath(folder.strip("/") or "."): p for folder, p in settings.post_url.items()}
    folder = next(
        (f for parent in work.parents for f in (f"{locale}/{parent}".removesuffix("/."), str(parent)) if f in patterns),
        None,
    )
    if folder is None:
        return ""
    pattern = patterns[folder]
    root = (settings.blog_url or urljoin(pattern, "/")).format(locale=locale).rstrip("/") + "/"
    if permalink.startswith(root):
        return quote(permalink, safe=_URL_SAFE)
    # A link post's `url` is someone else's page, and a permalink with placeholders is a template.
    if permalink and not re.search(r"[:{}]|^//", permalink):
        return root + quote(permalink.lstrip("/").removesuffix("index.html"), safe=_URL_SAFE)
    if not date and re.search(r"\{(year|month|day)\}", pattern):
        return None
    path = work.parent if work.name.lower() in ("index", "readme") else work
    path = path.relative_to(folder) if path.is_relative_to(folder) else path
    path = path.parent / slug if own_slug else path
    year, month, day = str(date or "--").split("-")
    return pattern.format(
        slug=quote(slug, safe=_URL_SAFE),
        path=quote(str(path), safe=_URL_SAFE),
        year=year,
        month=month,
        day=day,
        locale=locale,
    )


def find_images(body: str, place: PurePosixPath, posts: Path) -> tuple[tuple[str, str], ...]:
    """Each raster image in the prose that is a file under `posts`: as written, and its path there."""
    text = (line for line, in_code in scan_lines(body) if not in_code and "]" in line)
    written = {found[1] or found[2] for line in text for found in _IMAGE.finditer(line)}
    images = []
    for source in sorted(written):
        name = unquote(source.partition("?")[0])
        if name.lower().endswith(_RASTER) and "//" not in name and "\0" not in name:
            folders = ("", "static", "public") if name[0] == "/" else (place.parent, place.with_suffix(""), "")
            paths = (posixpath.normpath(posixpath.join(folder, name.lstrip("/"))) for folder in folders)
            if path := next((p for p in paths if image_file(posts, p)), None):
                images.append((source, path))
    return tuple(images)


def image_file(posts: Path, path: str) -> Path | None:
    try:
        file = (posts / path).resolve()
        return file if file.is_relative_to(posts) and file.suffix.lower() in _RASTER and file.is_file() else None
    except (OSError, RuntimeError):
        return None
