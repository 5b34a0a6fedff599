"""Finds the small words that make another question of the same subject, from the lists in `contrasts.toml`."""

from functools import cache

from cloneapp.resources import packaged
from cloneapp.settings import read_toml


@cache
def _words_by_kind() -> dict[str, list[str]]:
    kinds = read_toml(packaged("languages") / "contrasts.toml")["kinds"]
    return {kind: words.split() for kind, words in kinds.items()}


@cache
def idle_words() -> frozenset[str]:
    """The words, such as articles, that never make another question."""
    return frozenset(read_toml(packaged("languages") / "contrasts.toml")["idle"].split())


def contrasts_in(words: tuple[str, ...]) -> frozenset[str]:
    """The kinds, such as `negation` or `when`, that these folded words hold."""
    unspaced = " ".join(word for word in words if not word.isascii())  # Japanese has its small words inside others
    kinds = set()
    for kind, listed in _words_by_kind().items():
        if any(word in words or word in unspaced for word in listed):
            kinds.add(kind)
    return frozenset(kinds)
