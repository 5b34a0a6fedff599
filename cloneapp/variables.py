"""Reads a site's `.env`, and finds the variables that look like settings but are none."""

import difflib
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from dotenv import dotenv_values

from cloneapp import SetupError

_PREFIX = "CLONE_"
SITE = "CLONE_SITE"
# Set by the service unit. Unlike CLONE_TRUSTED_PROXIES, site.toml wins over it.
DEFAULT_PROXIES = "CLONE_DEFAULT_TRUSTED_PROXIES"
_TYPO_SIMILARITY = 0.85


def read_dotenv(site: Path) -> dict[str, str]:
    """The variables in a site's `.env`, which need not exist. Raises SetupError."""
    path = site / ".env"
    try:
        written = dotenv_values(path, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be read ({error.strerror}). Check its owner and permissions.") from None
    return {name: value for name, value in written.items() if value is not None}


def describe_unknown(site: Path, known: Collection[str]) -> Iterator[str]:
    """A message for each variable that is meant for the clone and has no effect. Values are never shown."""
    for name in read_dotenv(site):
        if name.upper() in (SITE, DEFAULT_PROXIES):
            yield f"{site / '.env'}: {name} is ignored here. Set it in the environment."
        elif name.upper() not in known and _is_meant_for_us(name.upper(), known):
            yield f"{site / '.env'}: {_describe(name, known)}"
    for name in os.environ:
        if name.upper().startswith(_PREFIX) and name.upper() not in (*known, SITE, DEFAULT_PROXIES):
            yield f"The environment: {_describe(name, known)}"


def _is_meant_for_us(name: str, known: Collection[str]) -> bool:
    """Whether a name has our prefix, or is a setting's with a typo or without the prefix."""
    stems = [variable.removeprefix(_PREFIX) for variable in known]
    return name.startswith("CLONE") or bool(difflib.get_close_matches(name, stems, cutoff=_TYPO_SIMILARITY))


def _describe(name: str, known: Collection[str]) -> str:
    """Say that the variable is no setting, and name the known one that is most like it."""
    by_stem = {variable.removeprefix(_PREFIX): variable for variable in known}
    stem = name.upper().removeprefix(_PREFIX)
    with_all_its_words = [other for other in by_stem if set(stem.split("_")) <= set(other.split("_"))]
    if with_all_its_words:
        closest = difflib.get_close_matches(stem, with_all_its_words, n=1, cutoff=0)
    else:
        closest = difflib.get_close_matches(stem, by_stem, n=1)
    mend = f"Did you mean {by_stem[closest[0]]}?" if closest else "Remove it."
    return f"there is no setting called {name}, so it is ignored. {mend}"
