"""Compares two questions by their words, for the owner's answers and the inbox."""

from collections.abc import Sequence
from dataclasses import dataclass

from cloneapp.answering.wording import in_second_person
from cloneapp.languages.folding import fold
from cloneapp.retrieval.query import Term, held_words, words_of
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import WORD

_WORDS_WORTH = 0.1  # what sharing every word adds to a cosine


@dataclass(frozen=True)
class Phrasing:
    """One way of putting a question."""

    text: str  # with the owner's name turned into "you"
    words: tuple[str, ...]  # all of them, folded
    terms: tuple[Term, ...]
    tokens: frozenset[str]  # every spelling of every term

    @property
    def subject(self) -> list[Term]:
        return [term for term in self.terms if term.subject]


def read_phrasing(question: str, locale: str, index: Index) -> Phrasing:
    """Read a question for comparing. No typo is corrected, since "Bern" is no slip for "Berlin"."""
    text = in_second_person(question, locale, index.corpus)
    terms = tuple(index.vocabulary.terms(text, locale, correct=False))
    words = tuple(run or word for run, word in WORD.findall(fold(text)))
    return Phrasing(text, words, terms, frozenset(spelling for term in terms for spelling in term.spellings))


def share_held(terms: Sequence[Term], tokens: frozenset[str]) -> float:
    """Return how much of the terms' weight is among the tokens, from 0 to 1."""
    held = sum(term.weight for term in terms if not term.spellings.isdisjoint(tokens))
    return held / (sum(term.weight for term in terms) or 1)


def measure_nearness(one: Phrasing, other: Phrasing, cosine: float | None) -> float:
    """Return the cosine with a little for shared words or, with no model, the share of words alone."""
    shared = (share_held(one.terms, other.tokens) + share_held(other.terms, one.tokens)) / 2
    return shared if cosine is None else cosine + _WORDS_WORTH * shared


def name_different_things(one: Phrasing, other: Phrasing) -> bool:
    """Tell whether each has a name or a number that the other lacks, like "Paris" and "Berlin"."""
    return _has_own_name(one, other) and _has_own_name(other, one)


def _has_own_name(one: Phrasing, other: Phrasing) -> bool:
    names = [term for term in one.subject if term.name or term.word.isdigit()]
    return bool(words_of(names) - held_words(names, other.tokens))
