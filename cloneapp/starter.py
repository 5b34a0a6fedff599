"""Tells a site that is still as `init` made it from one that holds someone's work."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

_RECORD = "data/cache/starter.json"
# Written by the server and by sync, with no act of the owner's. The store's rows are looked at apart.
_SELF_MADE = {f"data/{name}" for name in ("cache", "embeddings", "synced", "undo", "secret_key", "opt-in.json")}
_SELF_MADE |= {f"data/clone.db{ending}" for ending in ("", "-wal", "-shm", ".lock")}


def record(site: Path) -> None:
    """Note the site's files as they are now, as those of a starter site."""
    hashes = {name: _hash(site / name) for name in _list_files(site, site)}
    path = site / _RECORD
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(hashes), encoding="utf-8")


def list_changes(site: Path) -> Iterator[str]:
    """Yield the files that were added or changed since `record`. With no record, that is every file."""
    try:
        hashes = json.loads((site / _RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        hashes = {}
    for name in _list_files(site, site):
        if name not in hashes or hashes[name] != _hash(site / name):
            yield name


def _list_files(site: Path, folder: Path) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        name = path.relative_to(site).as_posix()
        if name in _SELF_MADE or path.name in ("__pycache__", "lost+found"):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _list_files(site, path)
        else:
            yield name


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
