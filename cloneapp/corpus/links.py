"""Resolves what a post points to: its own page here, its local images, and other posts."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from cloneapp.corpus.documents import Document
from cloneapp.markup import scan_lines

_IMAGE = re.compile(
    r"(?:!\[[^\[\]\n]{0,500}+\]\(\s*|^\[[^\[\]\n]{1,200}+\]: +)(?:<([^<>\n]{1,500}+)>|([^\s()]{1,500}+))"
)
_RASTER = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif")

BY_NAME = "post:"  # in a cleaned body, starts the target of a wikilink or of a generator's own reference

_EXTENSION = re.compile(r"(?:\.[a-z]{2})?\.(?:mdx?|markdown|qmd|rmd|html?)$")
_DATE_PREFIX = re.compile(r"^\d{4}-\d\d-\d\d[-_](?=.)")
_LISTINGS = {"tag", "tags", "category", "categories", "series", "topics", "author", "authors"}


def make_page_url(locale: str, slug: str) -> str:
    """Return the address of a post on our own pages."""
    return f"/{locale}/posts/{quote(slug, safe='@+')}"


def list_image_sources(body: str) -> tuple[str, ...]:
    """Return the address of each local raster image in the prose, as written."""
    lines = (line for line, in_code in scan_lines(body) if not in_code and ("![" in line or "]: " in line))
    written = {found[1] or found[2] for line in lines for found in _IMAGE.finditer(line)}
    return tuple(source for source in sorted(written) if _is_local_raster(_get_file_name(source)))


def find_images(sources: Iterable[str], post_path: str, posts: Path) -> tuple[tuple[str, str], ...]:
    """Return each of a post's images that is a file under `posts`: as written, and its path there."""
    images = []
    for source in sources:
        name, place = _get_file_name(source), PurePosixPath(post_path)
        folders = ("", "static", "public") if name.startswith("/") else (place.parent, place.with_suffix(""), "")
        for folder in folders:
            path = posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
            if resolve_image(posts, path):
                images.append((source, path))
                break
    return tuple(images)


def _get_file_name(source: str) -> str:
    return unquote(source.partition("?")[0])


def _is_local_raster(name: str) -> bool:
    return name.lower().endswith(_RASTER) and "//" not in name and "\0" not in name


def resolve_image(posts: Path, path: str) -> Path | None:
    """Return the raster image at `path`, if it is a file under `posts`."""
    try:
        file = (posts / path).resolve()
        return file if file.is_relative_to(posts) and file.suffix.lower() in _RASTER and file.is_file() else None
    except (OSError, RuntimeError, ValueError):
        return None


def _split_path(path: str) -> list[str]:
    """Return a path's folders and name, without what differs between a file and its address."""
    bare = _EXTENSION.sub("", "-".join(path.lower().split()))
    return [_DATE_PREFIX.sub("", part) for part in bare.split("/") if part not in ("", ".", "..", "index")]


class PostFinder:
    """Looks published posts up by file, slug or title."""

    def __init__(self, posts: Sequence[Document]) -> None:
        self._by_path = {post.path: post for post in posts}
        self._by_name: dict[str, list[Document]] = {}
        for post in posts:
            for name in {
                *_split_path(post.path)[-1:],
                *_split_path(post.slug),
                *_split_path(post.title.replace("/", "-")),
            }:
                self._by_name.setdefault(name, []).append(post)

    def find(self, target: str, source: Document) -> Document | None:
        """Return the post that `target`, a link in `source`, leads to.

        Of several with that name, prefer the nearest path, and then the same language.
        """
        path = unquote(re.split("[#?]", target.removeprefix(BY_NAME))[0])
        beside_source = posixpath.normpath(posixpath.join(posixpath.dirname(source.path), path))
        if source.kind == "post" and beside_source in self._by_path:
            return self._by_path[beside_source]
        parts = _split_path(path)
        if not parts or _LISTINGS.intersection(parts[:-1]):
            return None

        def rate_nearness(post: Document) -> tuple[int, bool]:
            return len(set(parts).intersection(_split_path(post.path))), post.locale == source.locale

        return max(self._by_name.get(parts[-1], []), key=rate_nearness, default=None)
