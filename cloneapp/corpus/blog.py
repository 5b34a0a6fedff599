"""Every post under `posts_dir` and `data/synced`, read again only where a file has changed."""

import datetime
import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from cloneapp.corpus import synced
from cloneapp.corpus.dates import ALWAYS, NEVER
from cloneapp.corpus.documents import Document, Problem
from cloneapp.corpus.links import page_url
from cloneapp.corpus.posts import PostFile, read_post
from cloneapp.corpus.publication import is_bundle_index, is_folder_data
from cloneapp.settings import Settings

Stamp = tuple[int, int, int]  # modified, changed, size
MARKDOWN = (".md", ".markdown", ".mdx")
_DATA = (".json", ".11tydata.js", ".11tydata.cjs", ".11tydata.mjs")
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
    files: tuple[PostFile, ...] = ()  # by path, each with its present status
    posts: tuple[Document, ...] = ()  # published, newest first
    fingerprint: str = ""
    valid_until: datetime.datetime = ALWAYS  # when the next post is due to appear or expire
    locales: frozenset[str] = frozenset()
    stamps: Mapping[str, Stamp] = field(default_factory=dict)
    read: Mapping[str, PostFile] = field(default_factory=dict)

    @cached_property
    def by_slug(self) -> dict[tuple[str, str], PostFile]:
        return {(file.post.locale, file.post.slug): file for file in self.files if file.post}

    @cached_property
    def images(self) -> frozenset[str]:
        return frozenset(path for file in self.files for _, path in file.images)

    @cached_property
    def pages(self) -> frozenset[Document]:
        """Those of `posts` that are about or projects pages."""
        return frozenset(file.post for file in self.files if file.post and file.is_page)

    @property
    def problems(self) -> list[Problem]:
        return [file.problem for file in self.files if file.problem]


def read_blog(settings: Settings, locales: Collection[str], now: datetime.datetime, before: Blog) -> Blog:
    """`before` itself when nothing has changed."""
    stamps = {
        path: mark
        for path, mark in scan(settings.posts, MARKDOWN + _DATA).items()
        if path.lower().endswith(MARKDOWN) or is_folder_data(f"{settings.posts.name}/{path}")
    }
    for path, mark in scan(synced.synced_folder(settings), (".md",)).items():
        if "/." not in f"/{path}":
            stamps[synced.PREFIX + path] = mark
    same_locales = frozenset(locales) == before.locales
    if same_locales and stamps == before.stamps and now < before.valid_until:
        return before
    read = {
        path: before.read[path]
        if same_locales and before.stamps.get(path) == stamps[path]
        else _read(path, settings, locales)
        for path in sorted(stamps)
    }
    shown = synced.join_translations(_without_hidden([_as_of(now, file) for file in read.values()]))
    files = _with_addresses([file for file in shown if not file.path.endswith(_DATA)])
    changes = min((at for file in read.values() for at in (file.start, file.expiry) if at > now), default=NEVER)
    posts = [file.post for file in files if file.post]
    posts.sort(key=lambda post: post.date or datetime.date.min, reverse=True)
    texts = [(p.path, p.title, p.date, p.tags, p.excerpt, p.url, p.body) for p in posts]
    digest = fingerprint([*texts, *(file.path for file in files if file.is_page)])
    return Blog(files, tuple(posts), digest, changes, frozenset(locales), stamps, read)


def _read(path: str, settings: Settings, locales: Collection[str]) -> PostFile:
    try:
        path.encode()
        if synced.is_synced(path):
            return synced.read_synced(path, settings, locales)
        return read_post(path, settings, locales)
    except Exception as error:  # one bad file never stops the rest
        name = path.encode(errors="replace").decode()
        message = f"The file cannot be read ({error!r}). Check its name and its header."
        return PostFile(name, "error", problem=Problem(name, message, fatal=True))


def _as_of(now: datetime.datetime, file: PostFile) -> PostFile:
    return file if file.start <= now < file.expiry else PostFile(file.path, "draft")


def _without_hidden(files: list[PostFile]) -> list[PostFile]:
    """A hidden section takes all that is under it. A draft bundle takes its parts, but not its translations."""

    def folder(file: PostFile) -> str:
        return f"{PurePosixPath(file.path).parent}/".removeprefix("./")

    hiding = [f for f in files if f.hides_folder or (f.status == "draft" and is_bundle_index(PurePosixPath(f.path)))]
    sections = tuple(folder(file) for file in hiding if not is_bundle_index(PurePosixPath(file.path)))
    folders = tuple(map(folder, hiding))

    def is_hidden(path: str) -> bool:
        if synced.is_synced(path):
            return False
        return path.startswith(folders) and (path.startswith(sections) or not is_bundle_index(PurePosixPath(path)))

    return [PostFile(file.path, "draft") if file.post and is_hidden(file.path) else file for file in files]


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
