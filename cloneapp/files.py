"""Writes files so that no reader, crash or full disk leaves half of one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4


@contextmanager
def open_atomic(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` in one step, unless the block raises.

    The file keeps the permissions that it had, or with `private` only its owner may read it. Missing folders are
    made. A symbolic link is replaced: pass `path.resolve()` to write to its target.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        temporary.touch(0o600 if private else 0o666)
        with temporary.open("wb") as file:
            if not private:
                with suppress(FileNotFoundError):
                    shutil.copymode(path, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_unfinished(path: Path) -> None:
    """Remove the temporary files that `open_atomic(path)` left in killed processes. Nothing else may be writing."""
    for leftover in path.parent.glob(f".{path.name}.*"):
        leftover.unlink(missing_ok=True)


def make_cache_folder(folder: Path) -> None:
    """Make a folder that Git ignores, whatever the site's own `.gitignore` says."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
