"""Writes a site's archive, while the site may be serving."""

import io
import os
import sqlite3
import stat
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from cloneapp import SetupError
from cloneapp.backup.manifest import FORMAT, NAME, Manifest, is_backup
from cloneapp.corpus.urls import is_web_address
from cloneapp.settings import Settings
from cloneapp.store import sqlite
from cloneapp.store.database import store_url
from cloneapp.variables import read_dotenv

# These are the site's own wherever a link puts them. Any other link must stay inside.
_OWN_PARTS = ("content", "data", "static", "templates", ".env")
_CACHE_NAMES = ("__pycache__", "node_modules", "lost+found")
_SECRET_SETTINGS = ("ANTHROPIC_API_KEY", "VOYAGE_API_KEY", "CLONE_SECRET_KEY", "CLONE_API_TOKEN", "CLONE_NOTIFY_URLS")
_LOCK_SECONDS = 60  # erasing rewrites the whole store


@dataclass
class _Walk:
    """One pass over the site's folder, which notes what it leaves out."""

    site: Path
    skipped: set[Path]  # resolved, and passed over in silence
    left_out: list[str] = field(default_factory=list)

    def list_paths(self, folder: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
        parents = (*parents, folder.resolve())
        for path in sorted(folder.iterdir()):
            target = Path(os.path.realpath(path))
            if path.name in _CACHE_NAMES or target in self.skipped:
                continue
            if reason := self._find_reason(path, target, parents):
                self.left_out.append(f"{path.relative_to(self.site)}: {reason}")
                continue
            yield path
            if path.is_dir():
                yield from self.list_paths(path, parents)

    def holds(self, target: Path) -> bool:
        roots = (self.site, *((self.site / name).resolve() for name in _OWN_PARTS))
        return any(target.is_relative_to(root) for root in roots)

    def _find_reason(self, path: Path, target: Path, parents: tuple[Path, ...]) -> str:
        if path.is_symlink() and not self.holds(target):
            return f"a link to {target}, outside the site"
        if path.is_symlink() and (target in parents or not path.exists()):
            return "a link that leads nowhere"
        if path.is_dir():
            return "a virtual environment" if (path / "pyvenv.cfg").exists() else ""
        if path.exists() and not path.is_file():
            return "not a plain file"
        return "an earlier backup" if (path.parent == self.site or path.suffix == ".gz") and is_backup(path) else ""


def write_backup(settings: Settings, output: BinaryIO) -> Manifest:
    """Write the archive, and return what it says of itself. Raises SetupError and OSError."""
    site, store = settings.site, _find_store(settings)
    skipped = {(settings.data / name).resolve() for name in ("cache", "undo")}  # undo holds withdrawn text
    if store:
        skipped |= {Path(f"{store.resolve()}{ending}") for ending in ("", "-wal", "-shm", "-journal", ".lock")}
    walk = _Walk(site, skipped)
    paths = [path for path in walk.list_paths(site) if not _is_output(path, output)]
    manifest = Manifest(format=FORMAT, left_out=walk.left_out + list(_list_outside(settings, walk)))
    if store and store.is_relative_to(site) and store.exists():
        manifest.store = store.relative_to(site).as_posix()
    manifest.secrets = list(_list_secrets(settings, manifest))

    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "store"
        if manifest.store:
            _copy_store(site / manifest.store, copy)
        with tarfile.open(fileobj=output, mode="w|gz") as archive:
            _add_manifest(archive, manifest)
            for path in paths:
                _add(archive, path, path.relative_to(site).as_posix())
            if manifest.store:
                _add(archive, copy, manifest.store)
    return manifest


def _find_store(settings: Settings) -> Path | None:
    """Return SQLite's file, or None for PostgreSQL."""
    url = store_url(settings)
    return Path(os.path.normpath(str(url.database))) if url.get_backend_name() == "sqlite" else None


def _is_output(path: Path, output: BinaryIO) -> bool:
    """Return whether this is the archive itself, as when the shell has sent standard output into the site."""
    try:
        return os.path.samestat(path.stat(), os.fstat(output.fileno()))
    except OSError:
        return False


def _list_outside(settings: Settings, walk: _Walk) -> Iterator[str]:
    """Yield what the site uses but does not hold."""
    site, store = settings.site, _find_store(settings)
    if not walk.holds(settings.posts):
        yield f"posts_dir: {settings.posts} is outside the site"
    for source in settings.sources:
        path = (site / Path(source.source).expanduser()).resolve()
        if not is_web_address(source.source) and path.exists() and not walk.holds(path):
            yield f"the source {path}: it is outside the site, though what was synced from it is held"
    if not store:
        yield "the store, with its leads, conversations and spend: it is in PostgreSQL, so back it up with pg_dump"
    elif not store.is_relative_to(site):
        yield f"the store, with its leads, conversations and spend: {store} is outside the site"
    written = read_dotenv(site)
    names = (name for name, value in os.environ.items() if value and name != "CLONE_SITE" and name not in written)
    ours = (name for name in names if name in _SECRET_SETTINGS or name.startswith("CLONE_"))
    if variables := sorted(name for name in ours if not name.startswith("CLONE_DEFAULT_")):
        yield f"set in the environment: {', '.join(variables)}"


def _list_secrets(settings: Settings, manifest: Manifest) -> Iterator[str]:
    if names := [name for name, value in read_dotenv(settings.site).items() if value]:
        yield f".env: {', '.join(names)}"
    if (settings.data / "secret_key").exists():
        yield "data/secret_key: whoever has it can sign in as you"
    for name in ("database_url", "limiter_url"):
        if "@" in getattr(settings, name) and f"CLONE_{name.upper()}" not in (*names, *os.environ):
            yield f"content/site.toml: {name}"
    if manifest.store:
        yield f"{manifest.store}: visitors' questions, and leads with their addresses"


def _copy_store(store: Path, copy: Path) -> None:
    """Copy one moment of the store, with what is still in its log and without what has been deleted."""
    sqlite.check_size(store, store.stat().st_size)
    copy.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(store, timeout=_LOCK_SECONDS)) as connection:
            connection.execute("VACUUM INTO ?", (str(copy),))
    except sqlite3.Error as error:
        raise SetupError(f"{store} cannot be copied to {copy.parent} ({error}), so no backup was made.") from None


def _add_manifest(archive: tarfile.TarFile, manifest: Manifest) -> None:
    text = manifest.model_dump_json(indent=2).encode()
    member = tarfile.TarInfo(NAME)
    member.size, member.mtime = len(text), int(time.time())
    archive.addfile(member, io.BytesIO(text))


def _add(archive: tarfile.TarFile, path: Path, name: str) -> None:
    member = tarfile.TarInfo(name)
    try:
        if path.is_dir():
            member.type = tarfile.DIRTYPE
            _describe(member, path.stat())
            archive.addfile(member)
            return
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            member.size = status.st_size
            _describe(member, status)
            archive.addfile(member, file)
    except FileNotFoundError:
        pass  # the server or sync has removed it since it was listed


def _describe(member: tarfile.TarInfo, status: os.stat_result) -> None:
    member.mode, member.mtime = stat.S_IMODE(status.st_mode), status.st_mtime
