"""`cloneapp backup` and `cloneapp restore`: a site as one archive."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

import click

from cloneapp import SetupError
from cloneapp.backup.manifest import Manifest, is_backup
from cloneapp.backup.restoring import restore_backup
from cloneapp.backup.saving import write_backup
from cloneapp.cli.output import echo
from cloneapp.cli.site import load_existing_site
from cloneapp.files import open_atomic
from cloneapp.settings import Settings, load_settings
from cloneapp.variables import SITE


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
def backup(file: str) -> None:
    """Write the whole site to FILE, a .tar.gz, or to standard output for -. Safe while serving."""
    settings = load_existing_site()
    if file == "-" and sys.stdout.isatty():
        raise SetupError("A terminal would garble the archive. Send it to a file, and give docker compose exec -T.")
    try:
        manifest = write_backup(settings, sys.stdout.buffer) if file == "-" else _write_file(settings, Path(file))
    except OSError as error:
        raise SetupError(f"No backup was made: {error}. Fix that, and run it again.") from None
    echo(f"Backed up {settings.site}, without its caches.", err=True)
    _print_list("Left out:", manifest.left_out)
    _print_list("Keep the archive private. It is not encrypted, and holds:", manifest.secrets)


def _write_file(settings: Settings, path: Path) -> Manifest:
    """Write an archive that only its owner can read. An earlier one is replaced only by a whole one."""
    path = path.resolve()
    if path.is_relative_to((settings.site / "static").resolve()):
        raise SetupError(f"Anyone could download {path}, since static/ is public. Choose another folder.")
    if path.exists() and not is_backup(path) and not (path.is_file() and path.stat().st_size == 0):
        raise SetupError(f"{path} exists, and is no backup. Choose another name.")
    if not path.parent.is_dir():
        raise SetupError(f"There is no folder {path.parent}. Make it, or choose another.")
    with open_atomic(path, private=True) as output:
        return write_backup(settings, output)


@click.command()
@click.argument("file", type=click.File("rb"))
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
def restore(file: BinaryIO, folder: Path | None) -> None:
    """Unpack the backup in FILE, or on standard input for -.

    DIR must be new, empty or an untouched starter site. Default: the current site's folder.
    """
    site = (folder or Path(os.environ.get(SITE) or ".")).expanduser().resolve()
    try:
        manifest = restore_backup(file, site)
    except OSError as error:
        raise SetupError(f"Nothing was restored: {error}. Fix that, and run it again.") from None
    echo(f"Restored {site}. If its server is running, restart it.", err=True)
    _print_list("The backup left out:", manifest.left_out)
    try:
        load_settings(site)
    except SetupError as error:
        echo(f"The site will not start until you fix this:\n  {error}", err=True)


def _print_list(heading: str, lines: list[str]) -> None:
    if lines:
        echo("\n  ".join([heading, *lines]), err=True)
