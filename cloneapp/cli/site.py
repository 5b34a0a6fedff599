"""Opens the site that a command works on."""

from typing import Any

import click

from cloneapp import SetupError
from cloneapp.clone import Clone
from cloneapp.settings import Settings, load_settings

locale_option = click.option("--locale", "-l", default="", help="The page's language. Default: default_locale.")


def open_clone(**settings: Any) -> Clone:
    """Open the clone of the current site. Keywords override its settings. Raises SetupError."""
    return Clone(load_settings(**settings))


def prepare_for_questions(clone: Clone) -> None:
    """Warn about a stale index, and load what the first search would wait for."""
    clone.library.health.warn()
    clone.library.queries.warm_up()


def resolve_locale(clone: Clone, locale: str) -> str:
    """Return the locale, or the site's default when it is empty. Raises SetupError for one that the site lacks."""
    known = clone.library.corpus.locales
    if locale and locale not in known:
        raise SetupError(f"There is no locale {locale!r}. Use one of {', '.join(known)}.")
    return locale or clone.settings.default_locale


def load_existing_site() -> Settings:
    """Load the site's settings. Raises SetupError outside a site, so that no stray secret or store is made there."""
    settings = load_settings()
    signs = (settings.content / "site.toml", settings.content / "persona", settings.data / "clone.db")
    if not any(path.exists() for path in signs) and not settings.secret_key.get_secret_value():
        raise SetupError(f"There is no site here ({settings.site}). Go to its folder, or set CLONE_SITE.")
    return settings
