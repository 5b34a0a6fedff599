"""Reads a locale file: interface strings, example questions and word lists."""

import re
import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal, get_args

import stopwordsiso
from pydantic import BaseModel, ConfigDict, ValidationError

from cloneapp import SetupError
from cloneapp.languages.folding import fold, unaccent
from cloneapp.languages.identify import get_native_name
from cloneapp.resources import packaged
from cloneapp.settings import read_toml

# The lists under [phrases], which en.toml explains.
PhraseList = Literal["hostile", "takeover", "chore", "opinion", "listing", "addressed", "refers_back", "this_post"]
_RETIRED_STRINGS = ("busy", "error_title", "quoting_posts", "fit_skills", "fit_skills_found", "fit_skills_not_found")
_NOT_MID_WORD = r"(?!(?<=[a-z0-9])[a-z0-9])"


class _Formatter(string.Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        """Add `{count:post|posts}`, which gives the first word for 1 and the second for any other number."""
        singular, bar, plural = format_spec.partition("|")
        if bar:
            return singular if value == 1 else plural
        try:
            return format(value, format_spec)
        except (ValueError, TypeError):  # an owner may write `{limit:,}` without knowing that the value is already text
            return str(value)


_FORMATTER = _Formatter()


class Topic(BaseModel):
    """One of the usual recruiter questions: how it is asked, and how a persona answers it."""

    model_config = ConfigDict(extra="forbid")
    question: str = ""
    examples: list[str] = []
    lines: list[str] = []
    label: list[str] = []
    says: list[str] = []


class Locale(BaseModel):
    """One language's file: see `strings/en.toml`, which explains each key."""

    model_config = ConfigDict(extra="forbid")
    name: str
    examples: list[str] = []
    role: str
    language_rule: str
    stop_words: str = ""
    filler_words: str = ""
    text: dict[str, str]
    intents: dict[str, list[str]] = {}
    phrases: dict[str, list[str]] = {}
    topics: dict[str, Topic] = {}

    def say(self, key: str, /, **values: object) -> str:
        """Return the string under `key`, filled in. Any string may use `{name}`."""
        return _FORMATTER.format(self.text[key], **{"name": self.text["author"], **values})


@lru_cache(maxsize=512)
def any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Return a pattern that matches folded text wherever one of the phrases stands as whole words."""
    choices = "|".join(f"(?:{unaccent(phrase)})" for phrase in phrases) or "(?!)"
    return re.compile(f"{_NOT_MID_WORD}(?:{choices}){_NOT_MID_WORD}")


@dataclass(frozen=True)
class TopicPatterns:
    """A topic's `label` and `says` lists from every locale, compiled."""

    label: re.Pattern[str]
    says: re.Pattern[str]


class Phrases:
    """The phrases of every locale together, since a visitor may type any language on any page."""

    def __init__(self, locales: Iterable[Locale]) -> None:
        self._locales = list(locales)
        self._patterns: dict[str, re.Pattern[str]] = {}
        names = dict.fromkeys(name for locale in self._locales for name in locale.topics)
        self.topics = {name: self._compile_topic(name) for name in names}

    def __getitem__(self, kind: PhraseList) -> re.Pattern[str]:
        """Return the pattern of one list, for text that is already folded."""
        if kind not in self._patterns:
            self._patterns[kind] = self._compile(kind)
        return self._patterns[kind]

    def found(self, kind: PhraseList, text: str) -> bool:
        """Return whether the text holds a phrase of this list, whatever its case, accents and spacing."""
        folded = " ".join(fold(text).split())
        return bool(self[kind].search(folded))

    def compile_all(self) -> None:
        """Raise `re.error` now for any list that would raise it during a question."""
        for kind in get_args(PhraseList):
            self._compile(kind)

    def _compile(self, kind: str) -> re.Pattern[str]:
        return any_of(tuple(phrase for locale in self._locales for phrase in locale.phrases.get(kind, ())))

    def _compile_topic(self, name: str) -> TopicPatterns:
        topics = [locale.topics[name] for locale in self._locales if name in locale.topics]
        return TopicPatterns(
            label=any_of(tuple(phrase for topic in topics for phrase in topic.label)),
            says=any_of(tuple(phrase for topic in topics for phrase in topic.says)),
        )


@cache
def common_words(language: str) -> frozenset[str]:
    """Return a language's few hundred commonest words, folded. Empty for a language that the list lacks."""
    return frozenset(map(fold, stopwordsiso.stopwords(language)))


@cache
def built_in() -> dict[str, dict[str, Any]]:
    """Return the content of each locale file that ships with the package, by its language's code."""
    return {path.stem: read_toml(path) for path in sorted(packaged("languages/strings").glob("*.toml"))}


def _merge_tables(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `base` with `overrides` over it. A table that both have is merged key by key."""
    merged = dict(base)
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merge_tables(base[key], value)
        else:
            merged[key] = value
    return merged


def read_locale(code: str, path: Path | None = None) -> Locale:
    """Return the built-in locale with the site's file over it. Raises SetupError for an error in that file."""
    base = built_in().get(code) or _make_default_locale(code)
    try:
        written = read_toml(path) if path else {}
        for *tables, key in find_unused_keys(written):
            del reduce(getitem, tables, written)[key]
        locale = Locale.model_validate(_merge_tables(base, written))
        _check_strings(locale)
        if path:
            Phrases([locale]).compile_all()
    except ValidationError as error:
        first = error.errors()[0]
        raise SetupError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}. Fix or remove it.") from None
    except (ValueError, OverflowError, re.error) as error:
        raise SetupError(f"{error}. Fix or remove it.") from None
    return locale


def find_unused_keys(written: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """Return the path of each key in a locale file that nothing reads, such as those of earlier releases.

    Other unknown strings are not listed, since a site's own templates may use them.
    """
    text, phrases, topics = (_get_table(written, name) for name in ("text", "phrases", "topics"))
    return [
        *(("text", key) for key in text if key in _RETIRED_STRINGS),
        *(("phrases", key) for key in phrases if key not in get_args(PhraseList)),
        *(("topics", name, "ask") for name in topics if "ask" in _get_table(topics, name)),
    ]


def _get_table(parent: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    """Return a table, or an empty one for any other value, which validation then reports."""
    table = parent.get(name)
    return table if isinstance(table, dict) else {}


def _make_default_locale(code: str) -> dict[str, Any]:
    """Return the defaults for a language with no built-in file: its name, its stop words and English strings."""
    english = built_in()["en"]
    return {
        "name": get_native_name(code),
        "role": english["role"],
        "language_rule": english["text"]["reply_in"].format(language=code),
        "text": english["text"],
        "stop_words": " ".join(sorted(common_words(code))),
    }


def _check_strings(locale: Locale) -> None:
    """Raise ValueError for a string that could not be filled in. Each may use what the English one does."""
    _check_braces("role", locale.role, allowed={"name"})
    locale.role.format(name="")  # the role is filled in by `str.format`, which has no plurals
    english = built_in()["en"]["text"]
    for key, text in locale.text.items():
        if key == "author":  # it stands in for `{name}`
            _check_braces(key, text, allowed=set())
        else:
            _check_braces(key, text, allowed=_list_placeholders(english.get(key, "")) | {"name"})


def _check_braces(key: str, text: str, *, allowed: set[str]) -> None:
    try:
        if unknown := _list_placeholders(text) - allowed:
            raise ValueError(f"it may use {sorted(allowed)} between braces, not {sorted(unknown)}")
        _FORMATTER.format(text, **dict.fromkeys(allowed, ""))
    except (ValueError, LookupError, AttributeError) as error:
        raise ValueError(f"{key}: {error}. For a plain brace, write two") from None


def _list_placeholders(text: str) -> set[str]:
    return {field for _, field, _, _ in string.Formatter().parse(text) if field is not None}
