"""Reads a locale file: interface strings, example questions and word lists."""

import re
import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import stopwordsiso
from pydantic import BaseModel, ConfigDict, ValidationError

from cloneapp import SetupError
from cloneapp.languages.folding import fold, unaccent
from cloneapp.languages.names import own_name
from cloneapp.resources import packaged
from cloneapp.settings import read_toml

# Messages that ask for no fact. A locale gives examples of each, and an owner may add phrases.
Intent = Literal["greeting", "thanks", "meta", "privacy", "fit", "latest", "digest", "goals", "more", "trivia"]
# The lists under [phrases], which en.toml explains.
PhraseList = Intent | Literal[
    "hostile", "takeover", "suspicious", "chore", "opinion", "listing", "addressed", "open_question", "why", "how",
    "has_used", "refers_back", "new_topic", "stance", "either", "wish", "denial", "study", "offer", "offer_essential",
    "offer_optional", "offer_duties", "offer_boilerplate", "offer_heading", "offer_demand", "offer_start",
    "offer_need", "offer_applying", "offer_placeholder", "offer_company", "offer_perk", "offer_strong", "offer_ideally",
    "offer_and", "offer_examples", "offer_points_back", "offer_title", "offer_no_condition", "offer_filler",
    "offer_spoken", "offer_degree", "offer_leading", "offer_own_work", "denial_label", "denial_around",
    "offer_qualification", "offer_obligatory", "offer_waived", "offer_job", "offer_permit",
]  # fmt: skip
_NOT_MID_WORD = r"(?!(?<=[a-z0-9])[a-z0-9])"


class _Formatter(string.Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        """Adds `{count:post|posts}`, which gives the first word for 1 and the second for any other number."""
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
    ask: list[str] = []  # an owner's own patterns; the built-in locales have examples instead
    label: list[str] = []
    says: list[str] = []


class Locale(BaseModel):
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
        """The string under `key`, filled in. Any string may use `{name}`."""
        return _FORMATTER.format(self.text[key], **{"name": self.text["author"], **values})


@lru_cache(maxsize=512)
def any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Matches folded text wherever one of the phrases stands as whole words."""
    choices = "|".join(f"(?:{unaccent(phrase)})" for phrase in phrases) or "(?!)"
    return re.compile(f"{_NOT_MID_WORD}(?:{choices}){_NOT_MID_WORD}")


@dataclass(frozen=True)
class TopicPatterns:
    ask: re.Pattern[str]
    label: re.Pattern[str]
    says: re.Pattern[str]


class Phrases:
    """The phrases of every locale together, since a visitor may type any language on any page."""

    def __init__(self, locales: Iterable[Locale]) -> None:
        self._locales = list(locales)
        self._patterns: dict[str, re.Pattern[str]] = {}
        names = dict.fromkeys(name for locale in self._locales for name in locale.topics)
        self.topics = {name: self._topic(name) for name in names}

    def __getitem__(self, kind: PhraseList) -> re.Pattern[str]:
        if kind not in self._patterns:
            self._patterns[kind] = any_of(tuple(p for lo in self._locales for p in lo.phrases.get(kind, ())))
        return self._patterns[kind]

    def compile_all(self) -> None:
        """Raise `re.error` now for any list that would raise it during a question."""
        for kind in {kind for locale in self._locales for kind in locale.phrases}:
            any_of(tuple(phrase for locale in self._locales for phrase in locale.phrases.get(kind, ())))

    def found(self, kind: PhraseList, text: str) -> bool:
        return bool(self[kind].search(" ".join(fold(text).split())))

    def _topic(self, name: str) -> TopicPatterns:
        topics = [locale.topics[name] for locale in self._locales if name in locale.topics]
        return TopicPatterns(
            *(any_of(tuple(p for t in topics for p in getattr(t, part))) for part in ("ask", "label", "says"))
        )


@cache
def common_words(language: str) -> frozenset[str]:
    """A language's few hundred commonest words, folded. Empty for a language that the list lacks."""
    return frozenset(map(fold, stopwordsiso.stopwords(language)))


@cache
def built_in() -> dict[str, dict[str, Any]]:
    return {path.stem: read_toml(path) for path in sorted(packaged("languages/strings").glob("*.toml"))}


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    both = {k: _merged(base[k], v) for k, v in over.items() if isinstance(v, dict) and isinstance(base.get(k), dict)}
    return {**base, **over, **both}


def read_locale(code: str, path: Path | None = None) -> Locale:
    """The built-in locale with the site's file over it. A new language starts from the English strings."""
    english = built_in()["en"]
    base = built_in().get(code) or {
        "name": own_name(code),
        "role": english["role"],
        "language_rule": english["text"]["reply_in"].format(language=code),
        "text": english["text"],
        "stop_words": " ".join(sorted(common_words(code))),
    }
    try:
        locale = Locale.model_validate(_merged(base, read_toml(path) if path else {}))
        _check_braces("role", locale.role, {"name"})
        locale.role.format(name="")
        for key, text in locale.text.items():
            allowed = _placeholders(english["text"].get(key, "")) | {"name"}
            _check_braces(key, text, set() if key == "author" else allowed)
        if path:
            Phrases([locale]).compile_all()
    except ValidationError as error:
        first = error.errors()[0]
        raise SetupError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}. Mend or remove it.") from None
    except (ValueError, OverflowError, re.error) as error:
        raise SetupError(f"{error}. Mend or remove it.") from None
    return locale


def _check_braces(key: str, text: str, allowed: set[str]) -> None:
    try:
        if unknown := _placeholders(text) - allowed:
            raise ValueError(f"it may use {sorted(allowed)} between braces, not {sorted(unknown)}")
        _FORMATTER.format(text, **dict.fromkeys(allowed, ""))
    except (ValueError, LookupError, AttributeError) as error:
        raise ValueError(f"{key}: {error}. For a plain brace, write two") from None


def _placeholders(text: str) -> set[str]:
    return {field for _, field, _, _ in string.Formatter().parse(text) if field is not None}
