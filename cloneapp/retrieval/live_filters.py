"""Follows the settings that choose the posts, so that a post which the owner excludes needs no reload to go."""

import logging
from time import sleep

from cloneapp import SetupError
from cloneapp.corpus.blog import stamp
from cloneapp.retrieval.stillness import STILL_SECONDS
from cloneapp.settings import Settings, load_settings

log = logging.getLogger(__name__)
_FILTERS = ("include", "exclude", "sources", "authors")


class LiveFilters:
    """Watches one site's `site.toml`."""

    def __init__(self, settings: Settings) -> None:
        self._file = settings.content / "site.toml"
        self._stamp = stamp(self._file)
        try:
            self._written = load_settings(settings.site)
        except SetupError:  # the file is usable only together with what `create_app` was given
            self._written = Settings.model_construct()
        # A value that was given to `create_app` wins over the file.
        self._followed = [name for name in _FILTERS if getattr(settings, name) == getattr(self._written, name)]

    def apply(self, settings: Settings) -> Settings:
        """Return `settings` with the filters that the file has now, or `settings` itself when none has changed."""
        found = stamp(self._file)
        if found in (None, self._stamp):
            return settings
        sleep(STILL_SECONDS)  # a file that is half written would exclude nothing
        if stamp(self._file) != found:
            return settings
        self._stamp = found
        try:
            written = load_settings(settings.site)
        except SetupError as error:
            log.warning("%s The old settings stay in use.", error)
            return settings
        if written.posts_dir != self._written.posts_dir:  # the filters are those of another blog
            return settings
        filters = {name: getattr(written, name) for name in self._followed}
        is_same = all(getattr(settings, name) == value for name, value in filters.items())
        return settings if is_same else settings.model_copy(update=filters)
