"""Reads and rewrites single settings in `content/site.toml`, keeping its comments and its order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from cloneapp import SetupError
from cloneapp.owner.editing import Edit, NotSaved, SiteFile, read_file
from cloneapp.settings import Settings, list_forced_settings, load_settings

_NAME = "content/site.toml"


@dataclass(frozen=True)
class SiteToml:
    """The file as it was read."""

    file: SiteFile
    settings: Settings  # what it gives now, which a worker may not have taken in yet
    forced: set[str]  # the settings that the environment overrides

    def edit(self, values: Mapping[str, Any]) -> Edit:
        """Return the edit that gives these settings these values. Raises NotSaved."""
        try:
            document = tomlkit.parse(self.file.text)
        except TOMLKitError as error:
            raise NotSaved(f"{_NAME} cannot be edited here ({error}). Edit it by hand.") from None
        for key, value in values.items():
            if value == getattr(self.settings, key):
                continue
            if key in self.forced:
                raise NotSaved(f"Not saved: CLONE_{key.upper()} in the server's environment decides that setting.")
            if isinstance(value, dict):
                _set_table(document, key, value)
            elif isinstance(value, tuple):
                _set_array(document, key, value)
            else:
                document[key] = value
        return Edit(_NAME, tomlkit.dumps(document) or None, self.file.version)


def read_site_toml(settings: Settings) -> SiteToml:
    """Read the file. Raises NotSaved while it holds an error."""
    file = read_file(settings, _NAME)
    try:
        return SiteToml(file, load_settings(settings.site), list_forced_settings(settings.site))
    except SetupError as error:
        raise NotSaved(f"The settings have an error, to fix by hand first. {error}") from None


def _set_table(document: Any, key: str, values: Mapping[str, str]) -> None:
    """Change a table in place. A new one is inline, so that a line added at the file's end is not part of it."""
    if not isinstance(document.get(key), dict):
        document[key] = tomlkit.inline_table()
    for label in set(document[key]) - set(values):
        del document[key][label]
    for label, value in values.items():
        if document[key].get(label) != value:
            document[key][label] = value


def _set_array(document: Any, key: str, values: tuple[str, ...]) -> None:
    if not isinstance(document.get(key), list):
        document[key] = tomlkit.array().multiline(True)
    for value in set(document[key]) - set(values):
        document[key].remove(value)
    document[key].extend([value for value in values if value not in document[key]])
