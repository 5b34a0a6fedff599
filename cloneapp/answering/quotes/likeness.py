"""Compares two questions: how near they are, and whether they surely ask the same thing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cloneapp.answering.triage import wording
from cloneapp.answering.triage.reading import Manner
from cloneapp.languages.contrasts import contrasts_in, idle_words
from cloneapp.languages.folding import fold
from cloneapp.retrieval.local.meanings import Meanings
from cloneapp.retrieval.query import Term, held_words, words_of
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import UNSPACED, WORD

_SAME_MEANING = 0.85  # a cosine, needed as well as the same words
_WORDS_WORTH = 0.1  # what sharing every word adds to a cosine
_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True)
class Phrasing:
    """One way of putting a question."""

    text: str  # with the owner's name turned into "you"
    words: tuple[str, ...]  # all of them, folded
    terms: tuple[Term, ...]
    tokens: frozenset[str]  # every spelling of every term
    manner: Manner
    words_for_use: frozenset[str]  # those that ask whether a thing was used, such as "know" or "worked with"

    @property
    def subject(self) -> list[Term]:
        return [term for term in self.terms if term.subject]

    @property
    def fillers(self) -> list[Term]:
        """The words that mostly only ask, such as "experience", though "day" matters in "day rate"."""
        subject = words_of(self.subject)
        others = (term for term in self.terms if term.word not in subject)
        return [term for term in others if not _UNSPACED.match(term.word)]

    @property
    def small_words(self) -> set[str]:
        """The words that search ignores, though "have a mentor" is not "are a mentor"."""
        spaced = {word for word in self.words if not _UNSPACED.match(word)}
        return spaced - words_of(self.terms) - idle_words()

    @property
    def names(self) -> list[str]:
        """Its names and numbers, in order."""
        return list(dict.fromkeys(term.word for term in self.subject if term.name or term.word.isdigit()))


def phrasing_of(question: str, locale: str, index: Index) -> Phrasing:
    """Reads a question for comparing. No typo is mended, since "Bern" is no slip for "Berlin"."""
    text = wording.in_second_person(question, locale, index.corpus)
    terms = tuple(index.vocabulary.terms(text, locale, correct=False))
    phrases = index.corpus.profile.phrases
    for_use = " ".join(found[0] for found in phrases["has_used"].finditer(fold(text)))
    return Phrasing(
        text=text,
        words=_folded_words(text),
        terms=terms,
        tokens=frozenset(spelling for term in terms for spelling in term.spellings),
        manner=wording.manner(text, phrases),
        words_for_use=frozenset(_folded_words(for_use)),
    )


def _folded_words(text: str) -> tuple[str, ...]:
    return tuple(run or word for run, word in WORD.findall(fold(text)))


def share_held(terms: Sequence[Term], tokens: frozenset[str]) -> float:
    """How much of the terms' weight is among the tokens, from 0 to 1."""
    held = sum(term.weight for term in terms if not term.spellings.isdisjoint(tokens))
    return held / (sum(term.weight for term in terms) or 1)


def nearness(one: Phrasing, other: Phrasing, cosine: float | None) -> float:
    """The cosine with a little for shared words; or, with no model, the share of words alone."""
    shared = (share_held(one.terms, other.tokens) + share_held(other.terms, one.tokens)) / 2
    return shared if cosine is None else cosine + _WORDS_WORTH * shared


def name_different_things(one: Phrasing, other: Phrasing) -> bool:
    """Whether each has a name or a number that the other lacks, like "Paris" and "Berlin"."""
    only_in_one = _missing(one.subject, other) & set(one.names)
    only_in_other = _missing(other.subject, one) & set(other.names)
    return bool(only_in_one and only_in_other)


def asks_the_same(asked: Phrasing, answered: Phrasing, meanings: Meanings | None) -> bool:
    """Whether the answer to `answered` surely answers `asked`. Nearness is not enough: opposites are near too."""
    if not _has_the_same_words(asked, answered):
        return False
    if not meanings:
        return True
    one, other = meanings.vectors([asked.text, answered.text])
    return float(one @ other) >= _SAME_MEANING


def _has_the_same_words(asked: Phrasing, answered: Phrasing) -> bool:
    if not asked.subject or _missing(asked.subject, answered) or _swaps_names(asked, answered):
        return False
    if contrasts_in(asked.words) != contrasts_in(answered.words):
        return False
    left_out = _missing(answered.subject, asked)
    if asked.manner == answered.manner == "has_used":  # "Do you know Go?" and "Have you used Go?"
        added = _missing(asked.fillers, answered) - asked.words_for_use
        dropped = _missing(answered.fillers, asked) - answered.words_for_use
        return not (left_out or added or dropped)
    if _adds_words(asked, to=answered):
        return False
    if left_out:
        return _is_a_detail(left_out, asked, answered)
    return asked.manner == "search" or not _adds_words(answered, to=asked)  # bare keywords leave out the asking


def _adds_words(one: Phrasing, *, to: Phrasing) -> bool:
    """Whether `one` has a word outside its subject that the other lacks, like "want" in "Do you want children?"."""
    return bool(_missing(one.fillers, to) or one.small_words - to.small_words)


def _missing(terms: Sequence[Term], other: Phrasing) -> set[str]:
    """The words of those terms that `other` does not have."""
    return words_of(terms) - held_words(terms, other.tokens)


def _swaps_names(one: Phrasing, other: Phrasing) -> bool:
    """Whether the names come in another order, as in "Go over Rust" and "Rust over Go"."""
    names = {*one.names, *other.names} & set(one.words) & set(other.words)
    return sorted(names, key=one.words.index) != sorted(names, key=other.words.index)


def _is_a_detail(left_out: set[str], asked: Phrasing, answered: Phrasing) -> bool:
    """Whether what is left out is a lesser part of an open question, and no name. A yes holds only for the whole."""
    if asked.manner in ("yes_no", "has_used") or answered.manner != "open" or left_out & set(answered.names):
        return False
    return len(left_out) < len(words_of([*answered.subject, *answered.fillers])) / 2
