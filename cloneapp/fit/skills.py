"""Finds the skills that a text names: technologies, ways of working, and whatever the persona lists."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal

from cloneapp.languages.folding import fold, unaccent
from cloneapp.resources import packaged
from cloneapp.settings import read_toml

Style = Literal["list", "prose"]  # in prose, a sentence's first capital does not make a word a name
_LIST_SEPARATOR = re.compile(r"[,;:/|·•・、。()（）]|\.(?:\s|$)|\s(?:and|or|et|ou|&)\s|および|または")
_ADDRESS = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Skill:
    name: str
    other_names: tuple[str, ...] = ()
    ordinary_words: frozenset[str] = frozenset()  # those of its names that need their capitals: `Go`, `Spring`
    is_tool: bool = True  # False for a way of working, such as code review

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.other_names)


class Lexicon:
    """A set of skills, ready to be looked for."""

    def __init__(self, skills: Iterable[Skill]) -> None:
        self.skills = tuple(skills)
        self._by_name = {_key(name): skill for skill in reversed(self.skills) for name in skill.names}
        self._pattern = _pattern_for(self._by_name)

    def named_in(self, text: str, style: Style = "list") -> list[Skill]:
        """The skills that a text names, in its order."""
        text = _other_senses().sub(" _ ", _ADDRESS.sub(" ", unaccent(text)))
        items = set(list_items(text)) if style == "list" else set()
        found: dict[Skill, None] = {}
        for match in self._pattern.finditer(text):
            skill = self._by_name[_key(match[0])]
            is_ordinary = _key(match[0]) in map(_key, skill.ordinary_words)
            if not is_ordinary or match[0] in items or self._is_written_as_a_name(match, skill, style):
                found[skill] = None
        return list(found)

    def tools_in(self, text: str) -> list[Skill]:
        """The technologies that a text names, without its ways of working."""
        return [skill for skill in self.named_in(text) if skill.is_tool]

    def shown_by(self, skill: Skill) -> list[Skill]:
        """The tools whose use shows a wider skill, as PostgreSQL shows SQL."""
        return [self._by_name[_key(name)] for name in _skills_file()["shown_by"].get(skill.name, ())]

    def _is_written_as_a_name(self, match: re.Match[str], skill: Skill, style: Style) -> bool:
        """Whether an ordinary word names the tool here. It does in "AWS Lambda", and not in "DGX Spark"."""
        before, after = match.string[: match.start()], match.string[match.end() :]
        if match[0] not in skill.ordinary_words and not match[0].isupper():
            return False
        maker = re.search(r"\b([A-Z]{3,}) $", before[-20:])
        if maker and _key(maker[1]) not in self._by_name and not match[0].isupper():
            return False
        opens_a_sentence = not before.strip() and bool(re.match(r" [a-z]", after))
        return style == "list" or not opens_a_sentence


@lru_cache(maxsize=32)
def lexicon_with(names: tuple[str, ...] = ()) -> Lexicon:
    """The built-in skills, and a tool for each of `names` that is none of them."""
    if not names:
        return Lexicon(_built_in())
    known = lexicon_with()
    added = [_as_a_tool(name) for name in names if not known.named_in(name)]
    return Lexicon([*known.skills, *added])


def list_items(text: str) -> list[str]:
    """The text cut at commas, slashes, brackets, "and" and "or"."""
    return [item.strip() for item in _LIST_SEPARATOR.split(text) if item.strip()]


def _pattern_for(names: Iterable[str]) -> re.Pattern[str]:
    """Matches the longest of the names that stands as a whole word, with hyphens for its spaces or not."""
    longest_first = sorted(names, key=len, reverse=True)
    choices = "|".join(re.escape(name).replace(r"\ ", "[ -]") for name in longest_first)
    start = r"(?!(?<=[a-z0-9])[a-z0-9.])(?<![a-z0-9} /]\.)"  # not inside a word, nor a file's extension
    end = r"(?!(?<=[a-z0-9])[a-z+#])(?!(?<=\b[a-z])\d)(?!_\w)"  # `Python3` counts, but not `C1` or `C_PATH`
    return re.compile(f"{start}(?:{choices}){end}", re.IGNORECASE | re.ASCII)


def _as_a_tool(name: str) -> Skill:
    """A tool that is not built in. A name such as `Notion` may be an ordinary word too, so it needs its capital."""
    may_be_ordinary = name.isalpha() and name.isascii() and (name.istitle() or name.isupper())
    return Skill(name, ordinary_words=frozenset([name] if may_be_ordinary else []))


def _key(name: str) -> str:
    return fold(name).replace("-", " ")


@cache
def _skills_file() -> Mapping[str, Any]:
    return read_toml(packaged("fit") / "skills.toml")


@cache
def _other_senses() -> re.Pattern[str]:
    return re.compile("|".join(rf"(?<![a-z]){pattern}" for pattern in _skills_file()["other_senses"]), re.IGNORECASE)


def _built_in() -> Iterator[Skill]:
    for entry in _skills_file()["tools"].split(","):
        written = [name.strip() for name in entry.split("=")]
        name, *others = (name.removeprefix("*") for name in written)
        starred = frozenset(name.removeprefix("*") for name in written if name.startswith("*"))
        yield Skill(name, other_names=tuple(others), ordinary_words=starred)
    for name, wordings in _skills_file()["practices"].items():
        yield Skill(name, other_names=tuple(wordings), is_tool=False)
