"""Reads a site's `.env`, and finds the variables that look like settings but are none."""

import difflib
import os
import re
from collections.abc import Collection, Iterator
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import Binding, parse_stream

from cloneapp import SetupError

_PREFIX = "CLONE_"
SITE = "CLONE_SITE"
# Set by the service unit. Unlike CLONE_TRUSTED_PROXIES, site.toml wins over it.
DEFAULT_PROXIES = "CLONE_DEFAULT_TRUSTED_PROXIES"
_TYPO_SIMILARITY = 0.85
# Settings of earlier releases. A site that still has one starts, and is told to remove it.
RETIRED_SETTINGS = ("triage_all",)


def read_dotenv(site: Path) -> dict[str, str]:
    """Return the variables in a site's `.env`, which need not exist. Raises SetupError."""
    path = site / ".env"
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, IsADirectoryError):  # a virtual environment may be called .env
        return {}
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be read ({error.strerror}). Check its owner and permissions.") from None
    for binding in parse_stream(StringIO(text)):
        if _is_unreadable(binding):
            raise SetupError(_describe_line(path, binding))
    return {name: value for name, value in dotenv_values(stream=StringIO(text)).items() if value is not None}


def _is_unreadable(binding: Binding) -> bool:
    """Return whether a line would be passed over, so that a default applies in place of what the owner wrote."""
    if binding.key is None:
        return binding.error
    if not re.fullmatch(r"[\w.-]+", binding.key, re.ASCII):
        return True
    # Docker passes a bare name on from its own environment. Ours would be a line that was never finished.
    return binding.value is None and not re.fullmatch(r"(?!CLONE|ANTHROPIC_|VOYAGE_)[A-Z_][A-Z\d_]*", binding.key)


def _describe_line(path: Path, binding: Binding) -> str:
    """Name the line and its variable, but never its value, which may be a secret."""
    written = binding.original.string
    line = binding.original.line + written[: len(written) - len(written.lstrip())].count("\n")
    name = re.match(r"\W*(?:\w+ +)?([A-Z]+(?:_[A-Z\d]+)+)\b", written)
    form = f"{name[1] if name else 'NAME'}=value"
    return f"{path}: line {line} cannot be read. Write it as {form}, with a plain = and any quotes closed."


def describe_unknown(site: Path, known: Collection[str]) -> Iterator[str]:
    """Yield a message for each variable that is meant for the clone and has no effect. Values are never shown."""
    for name in read_dotenv(site):
        if name.upper() in (SITE, DEFAULT_PROXIES):
            yield f"{site / '.env'}: {name} is ignored here. Set it in the environment."
        elif name.upper() not in known and _is_meant_for_us(name.upper(), known):
            yield f"{site / '.env'}: {_describe_variable(name, known)}"
    for name in os.environ:
        if name.upper().startswith(_PREFIX) and name.upper() not in (*known, SITE, DEFAULT_PROXIES):
            yield f"The environment: {_describe_variable(name, known)}"


def _is_meant_for_us(name: str, known: Collection[str]) -> bool:
    """Return whether a name has our prefix, or is a setting's with a typo or without the prefix."""
    stems = [variable.removeprefix(_PREFIX) for variable in known]
    return name.startswith("CLONE") or bool(difflib.get_close_matches(name, stems, cutoff=_TYPO_SIMILARITY))


def _describe_variable(name: str, known: Collection[str]) -> str:
    """Say that the variable is no setting, and name the known one that is most like it."""
    by_stem = {variable.removeprefix(_PREFIX): variable for variable in known}
    stem = name.upper().removeprefix(_PREFIX)
    if stem.lower() in RETIRED_SETTINGS:
        return f"{name} no longer has any effect. Remove it."
    with_all_its_words = [other for other in by_stem if set(stem.split("_")) <= set(other.split("_"))]
    closest = (
        difflib.get_close_matches(stem, by_stem, n=1, cutoff=_TYPO_SIMILARITY)
        or difflib.get_close_matches(stem, with_all_its_words, n=1, cutoff=0)
        or difflib.get_close_matches(stem, by_stem, n=1)
    )
    fix = f"Did you mean {by_stem[closest[0]]}?" if closest else "Remove it."
    return f"there is no setting called {name}, so it is ignored. {fix}"
