"""A post's page on our own site, and the local images that it shows."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from cloneapp.markup import scan_lines

_IMAGE = re.compile(
    r"(?:!\[[^\[\]\n]{0,500}+\]\(\s*|^\[[^\[\]\n]{1,200}+\]: +)(?:<([^<>\n]{1,500}+)>|([^\s()]{1,500}+))"
)
_RASTER = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif")


def page_url(locale: str, slug: str) -> str:
    """The address of a post on our own pages."""
    return f"/{locale}/posts/{quote(slug, safe='@+')}"


def image_sources(body: str) -> tuple[str, ...]:
    """The address of each local raster image in the prose, as written."""
    lines = (line for line, in_code in scan_lines(body) if not in_code and ("![" in line or "]: " in line))
    written = {found[1] or found[2] for line in lines for found in _IMAGE.finditer(line)}
    return tuple(source for source in sorted(written) if _is_local_raster(_file_name(source)))


def find_images(sources: Iterable[str], post_path: str, posts: Path) -> tuple[tuple[str, str], ...]:
    """Each of a post's images that is a file under `posts`: as written, and its path there."""
    images = []
    for source in sources:
        name, place = _file_name(source), PurePosixPath(post_path)
        folders = ("", "static", "public") if name.startswith("/") else (place.parent, place.with_suffix(""), "")
        for folder in folders:
            path = posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
            if image_file(posts, path):
                images.append((source, path))
                break
    return tuple(images)


def _file_name(source: str) -> str:
    return unquote(source.partition("?")[0])


def _is_local_raster(name: str) -> bool:
    return name.lower().endswith(_RASTER) and "//" not in name and "\0" not in name


def image_file(posts: Path, path: str) -> Path | None:
    """The raster image at `path`, if it is a file under `posts`."""
    try:
        file = (posts / path).resolve()
        return file if file.is_relative_to(posts) and file.suffix.lower() in _RASTER and file.is_file() else None
    except (OSError, RuntimeError, ValueError):
        return None
