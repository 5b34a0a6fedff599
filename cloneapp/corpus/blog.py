"""Every post under `posts_dir`, read again only where a file has changed."""

import datetime
import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from cloneapp.corpus.documents import Document, Problem
from cloneapp.corpus.links import page_url
from cloneapp.corpus.posts import PostFile, read_post
from cloneapp.settings import Settings

Stamp = tuple[int, int, int]  # modified, changed, size
MARKDOWN = (".md", ".markdown", ".mdx")
_NEVER_ENTERED = {".git", ".venv", "node_modules"}


def scan(root: Path, suffixes: tuple[str, ...] = MARKDOWN) -> dict[str, Stamp]:
    """A stamp for each file under `root`, by relative path. Linked folders are not entered."""
    stamps = {}
    folders = [(str(root), "")]
    while folders:
        folder, prefix = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError:
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _NEVER_ENTERED:
                    folders.append((entry.path, f"{prefix}{entry.name}/"))
            elif entry.name.lower().endswith(suffixes) and (found := stamp(entry.path)):
                stamps[prefix + entry.name] = found
    return stamps


def stamp(path: str | Path) -> Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would double the time of a scan)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def fingerprint(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(f"{part}\0".encode(errors="replace"))
    return digest.hexdigest()[:24]


@dataclass(frozen=True, eq=False)
class Blog:
    files: tuple[PostFile, ...] = ()  # by path, each with today's status
    posts: tuple[Document, ...] = ()  # published, newest first
    fingerprint: str = ""
    day: datetime.date = datetime.date.min
    locales: frozenset[str] = frozenset()
    stamps: Mapping[str, Stamp] = field(default_factory=dict)
    read: Mapping[str, PostFile] = field(default_factory=dict)

    @cached_property
    def by_slug(self) -> dict[tuple[str, str], PostFile]:
        return {(file.post.locale, file.post.slug): file for file in self.files if file.post}

    @cached_property
    def images(self) -> frozenset[str]:
        return frozenset(path for file in self.files for _, path in file.images)

    @property
    def problems(self) -> list[Problem]:
        return [file.problem for file in self.files if file.problem]


def read_blog(settings: Settings, locales: Collection[str], day: datetime.date, before: Blog) -> Blog:
    """`before` itself when nothing has changed."""
    stamps = scan(settings.posts)
    same_locales = frozenset(locales) == before.locales
    if same_locales and stamps == before.stamps and day == before.day:
        return before
    read = {
        path: before.read[path]
        if same_locales and before.stamps.get(path) == stamps[path]
        else _read(path, settings, locales)
        for path in sorted(stamps)
    }
    hidden = tuple(f"{PurePosixPath(p).parent}/".removeprefix("./") for p, f in read.items() if f.hides_folder)
    files = _with_addresses([_on_day(file, day, hidden) for file in read.values()])
    posts = [file.post for file in files if file.post]
    posts.sort(key=lambda post: post.date or datetime.date.min, reverse=True)
    mark = fingerprint((p.path, p.title, p.date, p.tags, p.excerpt, p.url, p.body) for p in posts)
    return Blog(files, tuple(posts), mark, day, frozenset(locales), stamps, read)


def _read(path: str, settings: Settings, locales: Collection[str]) -> PostFile:
    try:
        path.encode()
        return read_post(path, settings, locales)
    except Exception as error:  # one bad file never stops the rest
        name = path.encode(errors="replace").decode()
        message = f"The file cannot be read ({error!r}). Check its name and its header."
        return PostFile(name, "error", problem=Problem(name, message, fatal=True))


def _on_day(file: PostFile, day: datetime.date, hidden: tuple[str, ...]) -> PostFile:
    if file.post and (file.path.startswith(hidden) or not file.first_day <= day < file.expiry):
        return PostFile(file.path, "draft")
    return file


def _with_addresses(files: list[PostFile]) -> tuple[PostFile, ...]:
    """Give each post its own URL. The oldest keeps a shared slug, so links outlive later posts."""
    taken: set[tuple[str, str]] = set()
    wanted = {(file.post.locale, file.post.slug) for file in files if file.post}
    addressed = {}
    for file in sorted(files, key=lambda f: (f.post and f.post.date) or datetime.date.max):
        if post := file.post:
            slug = post.slug
            if (post.locale, slug) in taken:
                slug = f"{post.slug}-{post.date}"
                if not post.date or (post.locale, slug) in taken or (post.locale, slug) in wanted:
                    slug = f"{post.slug}-{fingerprint([post.path])[:6]}"
            taken.add((post.locale, slug))
            url = post.url or page_url(post.locale, slug)
            addressed[file.path] = replace(file, post=replace(post, slug=slug, url=url))
    return tuple(addressed.get(file.path, file) for file in files)
