"""A post's page on our own site, and the local images that it shows."""

import posixpath
import re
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
    """The raster image at `path`, if it is a file under `posts`."""
    try:
        file = (posts / path).resolve()
        return file if file.is_relative_to(posts) and file.suffix.lower() in _RASTER and file.is_file() else None
    except (OSError, RuntimeError, ValueError):
        return None
