"""Vaults in which only marked notes are published. Removing the last mark must not publish all the others."""

import json
import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cloneapp.corpus import flags
from cloneapp.corpus.generators import Generator, is_bare_vault
from cloneapp.corpus.headers import Header
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.site_config import SiteConfig
from cloneapp.settings import Settings

log = logging.getLogger(__name__)
_KEYS_BY_FOLDER = TypeAdapter(dict[str, str])
_USED_BEFORE = "notes here have opted in before"


@dataclass(frozen=True)
class OptIn:
    """The key by which a note asks to be published, and how we know that the others do not."""

    key: str
    evidence: str
    is_marked: bool = False  # a note has the key now

    @property
    def reason(self) -> str:
        """What the owner is told about a note that lacks the key."""
        return (
            f"Only notes that opt in are used, since {self.evidence}. Give it {self.key}: true, "
            "or set publish_unmarked = true in site.toml to use every note."
        )


def opt_in_key(header: Header, generator: Generator) -> str:
    """Return the key, if any, by which this note shows that only marked notes of its vault are published."""
    if header.texts("dgpublish"):
        return "dg-publish"
    if flags.is_set(header, "publish"):
        return "publish"
    # Outside a vault, `share: true` turns on a theme's share buttons.
    return "share" if generator == "obsidian" and flags.is_set(header, "share") else ""


def find_opt_in(
    files: Iterable[PostFile], config: SiteConfig, settings: Settings, before: OptIn | None
) -> OptIn | None:
    """Return how the notes under `posts_dir` opt in, or None if they need not. `before` is the last result."""
    if settings.publish_unmarked:
        return None
    if marked := next((file for file in files if file.opt_in_key), None):
        return OptIn(marked.opt_in_key, f"{marked.path} has {marked.opt_in_key}", is_marked=True)
    if config.opt_in_key:
        return OptIn(config.opt_in_key, "Quartz has ExplicitPublish on")
    if config.generator == "obsidian" and is_bare_vault(settings.posts):
        return OptIn("publish", "posts_dir is a whole Obsidian vault")
    if before and (before.is_marked or before.evidence == _USED_BEFORE):
        return OptIn(before.key, _USED_BEFORE)
    key = _read_record(settings).get(str(settings.posts_dir))
    return OptIn(key, _USED_BEFORE) if key else None


def record_opt_in(opt_in: OptIn | None, settings: Settings) -> None:
    """Note in `data/` that this folder's notes opt in, for the processes that start after the last mark has gone."""
    if not opt_in or not opt_in.is_marked:
        return
    record, folder = _read_record(settings), str(settings.posts_dir)
    if folder not in record:
        try:
            settings.data.mkdir(exist_ok=True)
            _record_path(settings).write_text(json.dumps({**record, folder: opt_in.key}) + "\n")
        except OSError as error:
            log.warning("%s cannot be written (%s). Make data/ writable.", _record_path(settings), error.strerror)


def _record_path(settings: Settings) -> Path:
    return settings.data / "opt-in.json"


def _read_record(settings: Settings) -> dict[str, str]:
    """Return the key of each `posts_dir` whose notes have opted in. A damaged record counts for the present one."""
    path = _record_path(settings)
    if not os.path.exists(path):  # noqa: PTH110 (`Path.exists` raises for a folder that may not be entered)
        return {}
    try:
        return _KEYS_BY_FOLDER.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return {str(settings.posts_dir): "publish"}
