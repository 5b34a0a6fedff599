"""Changes the owner's files: in one step, never over an edit made elsewhere, and with one undo.

What a change replaces may be text that the owner is withdrawing, so its copy is encrypted under a key that only the
owner's browser keeps.
"""

import base64
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from errno import EDQUOT, ENOSPC
from pathlib import Path
from uuid import uuid4

from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock, Timeout

from cloneapp.corpus import headers
from cloneapp.settings import Settings

UNDO_SECONDS = 15 * 60
# 32 bytes, set during each of the owner's requests. Without it, a change cannot be undone.
undo_key: ContextVar[bytes | None] = ContextVar("undo_key", default=None)
_LOCK_SECONDS = 10


class NotSaved(Exception):
    """Nothing was changed. The message tells the owner why, and what to do."""


class Conflict(NotSaved):
    """What a form edits was changed after the form was opened. `text` and `version` are as it stands now."""

    def __init__(self, what: str, text: str, version: str) -> None:
        super().__init__(f"Not saved: {what} was changed after you opened this page, in another tab or by hand.")
        self.text = text
        self.version = version


@dataclass(frozen=True)
class SiteFile:
    """A text file as it was read. One that does not exist has no text."""

    name: str
    text: str
    version: str


@dataclass(frozen=True)
class Edit:
    """New content for a file, which must still be at `version`."""

    name: str  # relative to the site; never from a form
    content: str | bytes | None  # None deletes the file
    version: str


@dataclass(frozen=True)
class Change:
    """The last change, while it can be undone."""

    id: str
    summary: str
    is_undone: bool


def compute_version(content: str | bytes | None) -> str:
    """Return the version of a file's content, or of the part of a file that a form edits."""
    data = _encode(content)
    return "none" if data is None else hashlib.sha256(data).hexdigest()[:20]


def read_version(settings: Settings, name: str) -> str:
    """Return the version of any of the site's files. Raises NotSaved."""
    with _explaining_errors(name):
        return compute_version(_read_bytes(settings.site / name))


def read_file(settings: Settings, name: str) -> SiteFile:
    """Read a text file to edit. Raises NotSaved for one that is not plain UTF-8, which an edit would damage."""
    version = read_version(settings, name)  # first, so that a write in between ends in a conflict
    try:
        return SiteFile(name, "" if version == "none" else headers.read_text(settings.site / name), version)
    except headers.Unreadable as error:
        raise NotSaved(f"{name}: {error}") from None


def change_files(settings: Settings, summary: str, *edits: Edit) -> None:
    """Apply all the edits or none, and keep what they replace for `undo`. Raises Conflict or NotSaved.

    `summary` is shown beside the Undo button, such as "Saved your persona". An edit that is already in its file,
    as after a double click, is no conflict.
    """
    with _locked(settings):
        _apply(settings, edits, Change(uuid4().hex, summary, is_undone=False))


def find_last_change(settings: Settings) -> Change | None:
    """Return the change that `undo` would take back."""
    record = _read_record(settings)
    return record[0] if record else None


def undo(settings: Settings, change_id: str) -> None:
    """Take back the last change, or put it back if it was undone. Raises NotSaved."""
    with _locked(settings):
        record = _read_record(settings)
        if not record or record[0].id != change_id:
            raise NotSaved("That change can no longer be undone. Only this session's last one can, for 15 minutes.")
        change, edits = record
        try:
            _apply(settings, edits, Change(uuid4().hex, change.summary, is_undone=not change.is_undone))
        except Conflict:
            raise NotSaved("That change can no longer be undone: its file has been edited since.") from None


def erase_expired_copy(settings: Settings) -> None:
    """Erase the copy that `undo` needs, once its time is over."""
    with suppress(OSError, NotSaved):
        if _is_expired(_record_path(settings)):
            with _locked(settings):
                if _is_expired(_record_path(settings)):  # unless a change came in between
                    _record_path(settings).unlink()


def _apply(settings: Settings, edits: Sequence[Edit], change: Change) -> None:
    contents: dict[str, bytes | None] = {}
    reversals = []
    for edit in edits:
        with _explaining_errors(edit.name):
            before = _read_bytes(settings.site / edit.name)
        after = _encode(edit.content)
        if before == after:
            continue
        if compute_version(before) != edit.version:
            shown = read_file(settings, edit.name).text if isinstance(edit.content, str) else ""
            raise Conflict(edit.name, shown, compute_version(before))
        contents[edit.name] = after
        copy = None if before is None else base64.b64encode(before).decode()
        reversals.append({"name": edit.name, "content": copy, "version": compute_version(after)})
    if contents:
        record = _make_cipher().encrypt(json.dumps({"change": vars(change), "edits": reversals}).encode())
        _replace(settings, {**contents, _record_path(settings).relative_to(settings.site).as_posix(): record})


def _replace(settings: Settings, contents: Mapping[str, bytes | None]) -> None:
    """Write every file beside its place before any is moved in, so that a full disk changes none."""
    staged: dict[str, Path] = {}
    try:
        for name, data in contents.items():
            if data is not None:
                target = (settings.site / name).resolve()  # a link stays a link
                staged[name] = target.with_name(f".{target.name}.new")
                with _explaining_errors(name):
                    _stage(staged[name], data, target)
        for name in contents:
            with _explaining_errors(name):
                if name in staged:
                    staged[name].replace((settings.site / name).resolve())
                else:
                    (settings.site / name).unlink()
    finally:
        for path in staged.values():
            with suppress(OSError):
                path.unlink()


def _stage(path: Path, data: bytes, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        if target.exists():
            shutil.copymode(target, path)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _read_record(settings: Settings) -> tuple[Change, list[Edit]] | None:
    path = _record_path(settings)
    try:
        if _is_expired(path):
            return None
        record = json.loads(_make_cipher().decrypt(path.read_bytes()))
    except (OSError, InvalidToken):
        return None
    edits = [
        Edit(edit["name"], None if edit["content"] is None else base64.b64decode(edit["content"]), edit["version"])
        for edit in record["edits"]
    ]
    return Change(**record["change"]), edits


def _make_cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(undo_key.get() or os.urandom(32)))


def _record_path(settings: Settings) -> Path:
    return settings.data / "undo" / "last-change.enc"


def _is_expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > UNDO_SECONDS


def _read_bytes(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _encode(content: str | bytes | None) -> bytes | None:
    return content.encode() if isinstance(content, str) else content


@contextmanager
def _locked(settings: Settings) -> Iterator[None]:
    """Hold the lock that every worker takes to change a file."""
    folder = _record_path(settings).parent
    lock = FileLock(folder / "lock", timeout=_LOCK_SECONDS)
    with _explaining_errors("data/undo"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text("*\n")
        try:
            lock.acquire()
        except Timeout:
            raise NotSaved("Not saved: another change is under way. Try again.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _explaining_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (ENOSPC, EDQUOT):
            raise NotSaved("Not saved: the server's disk is full. Free some space, and try again.") from None
        raise NotSaved(f"Not saved: {name} cannot be written ({error.strerror}). Let the server write it.") from None
