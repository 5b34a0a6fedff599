"""Unpacks a backup beside the site, checks it, and only then puts it in place."""

import gzip
import os
import shutil
import sqlite3
import tarfile
import tempfile
from collections.abc import Collection
from contextlib import closing
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from cloneapp import SetupError, starter
from cloneapp.backup.manifest import FORMAT, NAME, READ_ERRORS, Manifest, is_backup, read_manifest
from cloneapp.store.tables import VERSION

_NOTHING_CHANGED = "Nothing was changed."
_RECORDS = {"leads": "leads", "totals": "a record of spend", "questions": "visitors' questions"}


def restore_backup(file: BinaryIO, site: Path) -> Manifest:
    """Make `site` the site in the archive. Raises SetupError or OSError, and then nothing has changed."""
    is_new = not site.exists()
    site.mkdir(parents=True, exist_ok=True)
    kept = [path.name for path in site.iterdir() if path.name == "lost+found" or (path.is_file() and is_backup(path))]
    _check_replaceable(site, kept)
    # Inside the site, since its folder may be a volume's top, and a rename cannot cross that.
    scratch = Path(tempfile.mkdtemp(prefix=".restoring-", dir=site))
    kept.append(scratch.name)
    try:
        manifest = _unpack(file, scratch / "new")
        _check_store(manifest, scratch / "new")
        _check_replaceable(site, kept)  # a running server may have taken a lead meanwhile
        _swap(site, scratch, kept)
    finally:
        shutil.rmtree(scratch)
        if is_new and not any(site.iterdir()):
            site.rmdir()
    return manifest


def _check_replaceable(site: Path, kept: Collection[str]) -> None:
    changes = (name for name in starter.list_changes(site) if name.partition("/")[0] not in kept)
    if found := [*_list_records(site / "data/clone.db"), *islice(changes, 3)]:
        raise SetupError(
            f"{site} is not an untouched starter site: it holds {', '.join(found)}. {_NOTHING_CHANGED} "
            "Move that folder aside, or restore into an empty one."
        )


def _list_records(store: Path) -> list[str]:
    """Return what a store holds that its owner would miss."""
    if not store.exists():
        return []
    try:
        with closing(sqlite3.connect(store)) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            present = (table for table in _RECORDS if table in tables)
            return [_RECORDS[table] for table in present if connection.execute(f"SELECT 1 FROM {table}").fetchone()]
    except sqlite3.Error:
        return ["a store that cannot be read"]


def _unpack(file: BinaryIO, folder: Path) -> Manifest:
    folder.mkdir()
    try:
        with gzip.GzipFile(fileobj=file) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            manifest = read_manifest(archive)
            if not manifest:
                raise SetupError(f"This archive was not made by cloneapp backup: it has no {NAME}. {_NOTHING_CHANGED}")
            if manifest.format > FORMAT:
                raise SetupError(f"This backup was made by a newer cloneapp. Upgrade first. {_NOTHING_CHANGED}")
            while member := archive.next():
                _extract(archive, member, folder)
            while stream.read(1 << 20):  # gzip's checksum comes last
                pass
    except (*READ_ERRORS, gzip.BadGzipFile, FileExistsError, NotADirectoryError) as error:
        cause = str(error).partition("\n")[0]
        raise SetupError(f"The archive is damaged, or is no backup ({cause}). {_NOTHING_CHANGED}") from None
    return manifest


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    path = _inside(folder, member.name)
    if member.isdir():
        path.mkdir(mode=member.mode & 0o755 | 0o700, parents=True, exist_ok=True)
        return
    # With no link among the members, no later path can lead outside.
    content = archive.extractfile(member) if member.isreg() else None
    if not content:
        raise SetupError(f"The archive holds {member.name!r}, which is not a plain file. {_NOTHING_CHANGED}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        path.chmod(member.mode & 0o755 | 0o600)
        shutil.copyfileobj(content, file)
    os.utime(path, (member.mtime, member.mtime))


def _inside(folder: Path, name: str) -> Path:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or "\0" in name:
        raise SetupError(f"The archive holds {name!r}, a path that leaves the site's folder. {_NOTHING_CHANGED}")
    return folder / path


def _check_store(manifest: Manifest, folder: Path) -> None:
    if not manifest.store:
        return
    store = _inside(folder, manifest.store)
    if not store.is_file() or not store.stat().st_size:
        raise SetupError(f"The archive is damaged: its store is missing or empty. {_NOTHING_CHANGED}")
    try:
        with closing(sqlite3.connect(store)) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            has_schema = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone()
            version = has_schema and connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0]
    except sqlite3.Error as error:
        verdict, version = str(error), ""
    if verdict != "ok":
        raise SetupError(f"The store in the archive is damaged ({verdict}). {_NOTHING_CHANGED}")
    if str(version or "") > VERSION:
        raise SetupError(f"This backup's store was written by a newer cloneapp. Upgrade first. {_NOTHING_CHANGED}")


def _swap(site: Path, scratch: Path, kept: Collection[str]) -> None:
    """Move the starter out and the backup in, or put everything back."""
    (scratch / "old").mkdir()
    moves = [(path, scratch / "old" / path.name) for path in site.iterdir() if path.name not in kept]
    moves += [(path, site / path.name) for path in (scratch / "new").iterdir() if path.name not in kept]
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise
