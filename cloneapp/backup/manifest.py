"""An archive's first member, which marks it as a backup and says what it lacks."""

import tarfile
import zlib
from pathlib import Path

from pydantic import BaseModel, ValidationError

NAME = "cloneapp-backup.json"
FORMAT = 1
READ_ERRORS = (tarfile.TarError, zlib.error, EOFError, ValidationError)
_MAX_BYTES = 10_000_000


class Manifest(BaseModel):
    format: int
    store: str = ""  # the path of SQLite's file in the site, if the archive holds one
    left_out: list[str] = []
    secrets: list[str] = []  # names, never values


def read_manifest(archive: tarfile.TarFile) -> Manifest | None:
    """Return the manifest of an archive that has just been opened, or None if it opens with something else."""
    first = archive.next()
    if not first or first.name != NAME or not first.isreg() or first.size > _MAX_BYTES:
        return None
    file = archive.extractfile(first)
    return Manifest.model_validate_json(file.read()) if file else None


def is_backup(path: Path) -> bool:
    """Return whether a file opens as a backup does."""
    try:
        with tarfile.open(path, "r:gz") as archive:
            return read_manifest(archive) is not None
    except (*READ_ERRORS, OSError):
        return False
