"""Follows the settings that apply with no reload: those that choose the posts, and the look of the page."""

import logging
from collections.abc import Sequence
from time import sleep
from typing import Any

from cloneapp import SetupError
from cloneapp.corpus.blog import stamp_file
from cloneapp.retrieval.debounce import DEBOUNCE_SECONDS
from cloneapp.settings import Settings, load_settings

log = logging.getLogger(__name__)
FILTERS = ("include", "exclude", "sources", "authors")
LOOK = ("name", "tagline", "photo", "cv", "links", "booking_url", "accent")


class LiveSettings:
    """Watches some of the settings in one site's `site.toml`."""

    def __init__(self, settings: Settings, names: Sequence[str]) -> None:
        self._file = settings.content / "site.toml"
        self._site = settings.site
        self._stamp = stamp_file(self._file)
        try:
            self._written = load_settings(settings.site)
        except SetupError:  # the file is usable only together with what `create_app` was given
            self._written = Settings.model_construct()
        # A value that was given to `create_app` wins over the file.
        self._followed = [name for name in names if getattr(settings, name) == getattr(self._written, name)]
        self._values = {name: getattr(settings, name) for name in self._followed}

    def read_changes(self, *, debounced: bool = False) -> dict[str, Any]:
        """Return the followed settings if one has changed since the last call, else nothing."""
        found = stamp_file(self._file)
        if found in (None, self._stamp):
            return {}
        if debounced:
            sleep(DEBOUNCE_SECONDS)
            if stamp_file(self._file) != found:
                return {}
        self._stamp = found
        try:
            written = load_settings(self._site)
        except SetupError as error:
            log.warning("%s The old settings stay in use.", error)
            return {}
        values = {name: getattr(written, name) for name in self._followed}
        is_another_blog = written.posts_dir != self._written.posts_dir
        if is_another_blog or values == self._values:
            return {}
        self._values = values
        return values
