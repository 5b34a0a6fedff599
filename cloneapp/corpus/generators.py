"""Tells which site generator builds a folder, where its files make that plain."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

Generator = Literal["hugo", "zola", "jekyll", "quartz", "qiita", "obsidian", ""]
_LEVELS_UP = 3  # `content/en/posts` is that far under its site's configuration
_MARKS: dict[Generator, tuple[str, ...]] = {
    "hugo": ("hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json", "config/_default", "archetypes", ".hugo_build.lock"),
    "zola": ("zola.toml",),
    "quartz": ("quartz.config.ts", "quartz.config.yaml"),
    "qiita": ("qiita.config.json",),
}
_BUILD_FILES = ("package.json", "deno.json", "_config.yml", "_quarto.yml", "mkdocs.yml", "pelicanconf.py", "conf.py")
_SHARED_NAMES = ("config.toml", "config.yaml", "config.yml", "config.json")
_OWN_KEYS: dict[Generator, str] = {"hugo": "baseurl", "zola": "base_url"}


def find_generator(posts: Path) -> tuple[Generator, Path]:
    """Return the generator whose configuration is nearest, and the folder that holds it."""
    is_vault = False
    for folder in _folders_around(posts):
        with suppress(OSError):
            if found := _configured_in(folder):
                return found, folder
            is_vault = is_vault or (folder / ".obsidian").exists()
    return "obsidian" if is_vault else "", posts


def is_bare_vault(posts: Path) -> bool:
    """Return whether the folder is a whole Obsidian vault, with no sign that a site is built from it."""
    signs = (folder / name for folder in _folders_around(posts) for name in _BUILD_FILES)
    return _exists(posts / ".obsidian") and not any(map(_exists, signs))


def _folders_around(posts: Path) -> Iterator[Path]:
    """Yield `posts` and the folders above it, within its repository."""
    for folder in (posts, *posts.parents[:_LEVELS_UP]):
        yield folder
        if _exists(folder / ".git"):
            return


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (`Path.exists` raises for a folder that may not be entered)


def _configured_in(folder: Path) -> Generator:
    for generator, names in _MARKS.items():
        if any((folder / name).exists() for name in names):
            return generator
    for file in (folder / name for name in _SHARED_NAMES):
        text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
        for generator, key in _OWN_KEYS.items():
            if re.search(rf'^[ \t{{"]*+{key}\b', text, re.I | re.M):
                return generator
    # Hexo has a _config.yml too.
    if not (folder / "Gemfile").exists() and any((folder / name).is_dir() for name in ("source", "scaffolds")):
        return ""
    if any((folder / name).exists() for name in ("_config.yml", "_config.yaml")):
        return "jekyll"
    return ""
