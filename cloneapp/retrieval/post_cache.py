"""Keeps the published posts and their terms in `data/cache/posts.zip`, so that a start reads only what has changed.

The file is an uncompressed zip of JSON and raw arrays, each with its checksum. It holds nothing about any other file,
not even a name. Drafts, and the files that can hide a folder, are judged again at every start.
"""

import io
import json
import logging
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from filelock import FileLock, Timeout
from pydantic import TypeAdapter

import cloneapp
from cloneapp.corpus.blog import Blog, Stamp, fingerprint, stamp_file
from cloneapp.corpus.dates import now
from cloneapp.corpus.links import find_images
from cloneapp.corpus.postfile import PostFile
from cloneapp.files import make_cache_folder, open_atomic, remove_unfinished
from cloneapp.retrieval.keywords import TermTable
from cloneapp.settings import Settings

log = logging.getLogger(__name__)
READING_LIBRARIES = (
    "dateparser", "markdown-it-py", "numpy", "py3langid", "pydantic", "pystemmer", "python-frontmatter", "pyyaml",
    "text-unidecode",
)  # fmt: skip
READING_SETTINGS = (
    "posts", "include", "exclude", "ignored_flags", "default_locale", "post_url", "blog_url", "section_chars",
    "overlap_chars",
)  # fmt: skip
_ARRAY_TYPES = {"keys": np.int64, "starts": np.int64, "rows": np.int32, "counts": np.uint8, "lengths": np.int32}


@dataclass(frozen=True)
class _Contents:
    """Which posts the file holds, and how they were read."""

    key: str
    locales: list[str]
    config_key: str
    stamps: dict[str, Stamp]  # by path
    translation_keys: list[str]  # as when the terms were counted; another post can change one


@dataclass(frozen=True)
class _StoredPosts:
    """The whole of a cache file. `files` and the documents of `terms` are in one order."""

    contents: _Contents
    files: list[PostFile]
    terms: TermTable


_CONTENTS = TypeAdapter(_Contents)
_POST_FILE = TypeAdapter(PostFile)


class PostCache:
    """One site's cache. A missing or damaged file is no error: at worst, the next start reads every post."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._file = settings.data / "cache" / "posts.zip"
        self._last_blog: Blog | None = None  # with the file's stamp, as the last update left them
        self._last_stamp: Stamp | None = None

    def load(self) -> tuple[Blog, TermTable]:
        """Return the cached posts and their terms, for `read_blog` and `Postings` to start from.

        Both are empty when the file is missing, damaged, or was written by other code or under other settings.
        """
        stored = _read_posts(self._file, _make_cache_key(self._settings))
        if not stored:
            self._remove()
            return Blog(), TermTable()
        # An image can come or go, and a link can come to lead out of the folder, while a post's stamp stays the same.
        root, read = self._settings.posts, {}
        for file in stored.files:
            if not (root / file.path).is_symlink():
                read[file.path] = replace(file, images=find_images(file.image_sources, file.path, root))
        blog = Blog(
            locales=frozenset(stored.contents.locales),
            stamps={path: stored.contents.stamps[path] for path in read},
            read=read,
            config_key=stored.contents.config_key,
        )
        return blog, stored.terms

    def update(self, blog: Blog, terms: TermTable) -> None:
        """Make the file hold the posts of `blog` and no others. It is cheap when nothing has changed."""
        if blog is self._last_blog and stamp_file(self._file) == self._last_stamp:
            return
        if not blog.posts and not self._file.parent.exists():
            return
        try:
            make_cache_folder(self._file.parent)
            with FileLock(self._file.with_name(".posts.lock"), timeout=0):
                remove_unfinished(self._file)
                self._replace_if_outdated(blog, terms)
                self._last_blog, self._last_stamp = blog, stamp_file(self._file)
        except Timeout:
            pass  # another process is writing, and the next call checks what it wrote
        except OSError:
            self._remove_unless_published(blog)
            self._last_blog, self._last_stamp = blog, stamp_file(self._file)

    def _replace_if_outdated(self, blog: Blog, terms: TermTable) -> None:
        if not blog.posts or blog.is_behind:
            self._remove()
        elif blog is self._last_blog:
            # Another process wrote it. Writing back would never end between two whose settings differ.
            self._remove_unless_published(blog)
        elif _read_contents(self._file) != (contents := self._list_contents(blog)):
            self._remove()  # first, so that a withdrawn post is gone even if the writing fails
            files = [blog.read[post.path] for post in blog.posts]
            _write_posts(self._file, _StoredPosts(contents, files, terms))

    def _list_contents(self, blog: Blog) -> _Contents:
        return _Contents(
            key=_make_cache_key(self._settings),
            locales=sorted(blog.locales),
            config_key=blog.config_key,
            stamps={post.path: blog.stamps[post.path] for post in blog.posts},
            translation_keys=[post.translation_key for post in blog.posts],
        )

    def _remove_unless_published(self, blog: Blog) -> None:
        """Remove the file unless each post in it is one that `blog` publishes, in the same version."""
        stored = _read_contents(self._file)
        if not stored or not stored.stamps.items() <= self._list_contents(blog).stamps.items():
            self._remove()

    def _remove(self) -> None:
        try:
            self._file.unlink(missing_ok=True)
        except OSError as error:
            if stamp_file(self._file):
                log.warning("%s is out of date and cannot be removed (%s). Delete it.", self._file, error.strerror)


def fingerprint_program(package: Path) -> str:
    """Return a hash of the package's source, the versions of the libraries that read posts, and that of Python."""
    sources = (path.read_bytes().decode() for path in sorted(package.rglob("[!.]*.py")))
    return fingerprint([sys.version, sys.byteorder, *map(metadata.version, READING_LIBRARIES), *sources])


# Taken on import: a server that outlives an upgrade must not store its old readings under the new code's name.
_PROGRAM = fingerprint_program(Path(cloneapp.__file__).parent)


def _make_cache_key(settings: Settings) -> str:
    """Return a key that changes whenever an unchanged post could be read differently.

    It includes the server's UTC offset, in which a date with no zone is read.
    """
    return fingerprint([_PROGRAM, now().utcoffset(), *(getattr(settings, name) for name in READING_SETTINGS)])


def _read_contents(path: Path) -> _Contents | None:
    """Read only the list of contents. Return None for a file that is missing, unreadable or damaged."""
    if path.is_file():
        with suppress(Exception), ZipFile(path) as archive:  # a damaged archive raises a dozen kinds
            return _CONTENTS.validate_json(archive.read("contents.json"))
    return None


def _read_posts(path: Path, key: str) -> _StoredPosts | None:
    """Read the whole file. Return None if it is missing, unreadable, damaged, or written under another key."""
    if path.is_file():
        with suppress(Exception), ZipFile(path) as archive:
            contents = _CONTENTS.validate_json(archive.read("contents.json"))
            if contents.key == key:
                return _read_members(archive, contents)
    return None


def _read_members(archive: ZipFile, contents: _Contents) -> _StoredPosts:
    with archive.open("posts.jsonl") as member:
        files = [_POST_FILE.validate_json(line) for line in io.BufferedReader(member)]  # type: ignore[type-var]
    posts = [file.post for file in files if file.post]
    counted = [replace(post, translation_key=key) for post, key in zip(posts, contents.translation_keys, strict=True)]
    arrays: dict[str, Any] = {name: np.frombuffer(archive.read(name), dtype) for name, dtype in _ARRAY_TYPES.items()}
    return _StoredPosts(contents, files, TermTable(counted, **arrays))


def _write_posts(path: Path, stored: _StoredPosts) -> None:
    """Replace the file in one step. Raises OSError."""
    with open_atomic(path) as opened, ZipFile(opened, "w") as archive:
        archive.writestr("contents.json", _CONTENTS.dump_json(stored.contents))
        with archive.open("posts.jsonl", "w", force_zip64=True) as member:
            for file in stored.files:
                # Not `dump_json`, which leaves a UTF-8 copy attached to each string for as long as it lives.
                line = json.dumps(_POST_FILE.dump_python(file), ensure_ascii=False, default=str)
                member.write(line.encode(errors="replace") + b"\n")
        for name in _ARRAY_TYPES:
            archive.writestr(name, getattr(stored.terms, name).view(np.uint8).data)
