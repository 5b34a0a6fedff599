"""The format of the cache of posts: an uncompressed zip of JSON and raw arrays, each with its checksum."""

import io
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from pydantic import TypeAdapter

from cloneapp.corpus.blog import Stamp
from cloneapp.corpus.postfile import PostFile
from cloneapp.retrieval.files import replacing
from cloneapp.retrieval.term_table import TermTable

_ARRAY_TYPES = {"keys": np.int64, "starts": np.int64, "rows": np.int32, "counts": np.uint8, "lengths": np.int32}


@dataclass(frozen=True)
class Contents:
    """Which posts the file holds, and how they were read."""

    key: str
    locales: list[str]
    config_key: str
    stamps: dict[str, Stamp]  # by path
    translation_keys: list[str]  # as when the terms were counted; another post can change one


@dataclass(frozen=True)
class StoredPosts:
    """The whole of a cache file. `files` and the documents of `terms` are in one order."""

    contents: Contents
    files: list[PostFile]
    terms: TermTable


_CONTENTS = TypeAdapter(Contents)
_POST_FILE = TypeAdapter(PostFile)


def read_contents(path: Path) -> Contents | None:
    """The list of contents alone. None for a file that is missing, unreadable or damaged."""
    if path.is_file():
        with suppress(Exception), ZipFile(path) as archive:  # a damaged archive raises a dozen kinds
            return _CONTENTS.validate_json(archive.read("contents.json"))
    return None


def read_posts(path: Path, key: str) -> StoredPosts | None:
    """The whole file. None for one that is missing, unreadable, damaged, or written under another key."""
    if path.is_file():
        with suppress(Exception), ZipFile(path) as archive:
            contents = _CONTENTS.validate_json(archive.read("contents.json"))
            if contents.key == key:
                return _read_members(archive, contents)
    return None


def _read_members(archive: ZipFile, contents: Contents) -> StoredPosts:
    with archive.open("posts.jsonl") as member:
        files = [_POST_FILE.validate_json(line) for line in io.BufferedReader(member)]  # type: ignore[type-var]
    posts = [file.post for file in files if file.post]
    counted = [replace(post, translation_key=key) for post, key in zip(posts, contents.translation_keys, strict=True)]
    arrays: dict[str, Any] = {name: np.frombuffer(archive.read(name), dtype) for name, dtype in _ARRAY_TYPES.items()}
    return StoredPosts(contents, files, TermTable(counted, **arrays))


def write_posts(path: Path, stored: StoredPosts) -> None:
    """Replace the file in one step. Raises OSError."""
    with replacing(path) as opened, ZipFile(opened, "w") as archive:
        archive.writestr("contents.json", _CONTENTS.dump_json(stored.contents))
        with archive.open("posts.jsonl", "w", force_zip64=True) as member:
            for file in stored.files:
                # Not `dump_json`, which leaves a UTF-8 copy attached to each string for as long as it lives.
                line = json.dumps(_POST_FILE.dump_python(file), ensure_ascii=False, default=str)
                member.write(line.encode(errors="replace") + b"\n")
        for name in _ARRAY_TYPES:
            archive.writestr(name, getattr(stored.terms, name).view(np.uint8).data)
