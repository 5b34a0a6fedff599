"""Decides which of the usual topics, or which intent, a question is about, and whether that is all it asks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cloneapp.answering.quotes.facts import BROAD_TOPICS, facts_on
from cloneapp.answering.triage.examples import examples_of, subject_of_examples, synonyms, words_in_examples
from cloneapp.answering.triage.wording import only_asking
from cloneapp.languages.folding import fold
from cloneapp.retrieval.query import Term, held_words, words_of
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import tokenize


@dataclass(frozen=True)
class _Thresholds:
    """How like an example a question must be, from 0 to 1."""

    sure: float  # when it uses a word of the topic's
    sure_with_no_word: float  # when it uses none, like "Where are you?"
    likely: float
    behind: float  # how far a topic may trail the likeliest one
    behind_if_broad: float  # words like "job" are in every other question


_BY_MEANING = _Thresholds(sure=0.45, sure_with_no_word=0.66, likely=0.42, behind=0.15, behind_if_broad=0.07)
_BY_WORDS = _Thresholds(sure=0.2, sure_with_no_word=0.65, likely=0.25, behind=0.4, behind_if_broad=0.4)
_TRIED = 3  # of the likeliest topics
_TIE = 0.02
_FOR_ANY_PLACE = ("visa", "relocation", "remote")  # the answer is the same for Oslo and for Lima
_PLACES, _LIKE_A_PLACE = ("city", "country", "Paris", "Germany", "USA", "Europe"), 0.77
_CLAUSE_END = re.compile(r"[.!,;:]\s|[。、！]|\s[-–—]\s")


@dataclass(frozen=True)
class Match:
    names: tuple[str, ...] = ()  # of topics or intents, likeliest first
    is_sure: bool = False  # the question asks about these, and has no other subject


def match(text: str, subject: Sequence[Term], locale: str, index: Index) -> Match:
    """What a question is about, going by the example questions and the persona's labels."""
    whole = _match_clause(text, subject, locale, index)
    if index.corpus.profile.phrases.found("why", text):  # a persona's lines give facts, not reasons
        return Match(whole.names)
    if whole.is_sure:
        return whole
    # In "We are hiring in May. What is your notice?" all but the last clause only sets the scene.
    phrases, last = index.corpus.profile.phrases, last_clause(text)
    if last != text and phrases.found("addressed", last) and not phrases.found("refers_back", last):
        found = _match_clause(last, [term for term in subject if term.word in fold(last)], locale, index)
        if found.is_sure and set(found.names) <= phrases.topics.keys() - BROAD_TOPICS:
            return found
    return whole


def last_clause(text: str) -> str:
    """What follows the last full stop, comma or dash inside a text."""
    return _CLAUSE_END.split(text.rstrip(" .!。"))[-1]


def _match_clause(text: str, subject: Sequence[Term], locale: str, index: Index) -> Match:
    """A sure match needs a like example, and a topic that explains every word of the subject."""
    needed = _BY_MEANING if index.meanings else _BY_WORDS
    topics = index.corpus.profile.phrases.topics
    if own := _by_the_owners_patterns(text, subject, locale, index):
        return own
    likeness = examples_of(index.corpus.profile).likeness(text, index.meanings)
    ranked = [name for name in likeness if name not in ("greeting", "thanks")]
    asked = words_of(subject)
    tried = {}
    for name in ranked[:_TRIED]:
        least = needed.sure if _its_own_words(name, subject, index) else needed.sure_with_no_word
        behind = needed.behind_if_broad if name in BROAD_TOPICS else needed.behind
        if likeness[name] >= max(least, likeness[ranked[0]] - behind):
            tried[name] = _explained(name, subject, locale, index)
    if whole := [name for name, explained in tried.items() if explained == asked]:
        # "Where are you from?" is as much about a passport as about a town.
        tied = [name for name in whole if name in topics and likeness[whole[0]] - likeness[name] < _TIE]
        return Match(tuple(tied) if whole[0] in topics else (whole[0],), is_sure=True)
    for name, explained in tried.items():  # "Salary and notice period?"
        if name not in topics or not explained:
            continue
        for other in topics.keys() - BROAD_TOPICS:
            if all(topics[other].label.search(word) for word in asked - explained):
                return Match((name, other), is_sure=True)
    return Match(tuple(name for name in ranked[:2] if likeness[name] >= needed.likely))


def _by_the_owners_patterns(text: str, subject: Sequence[Term], locale: str, index: Index) -> Match | None:
    """A match by the `ask` patterns that an owner's own locale file may give a topic."""
    for name, topic in index.corpus.profile.phrases.topics.items():
        rest, count = topic.ask.subn(" ", " ".join(fold(text).split()))
        others = [term for term in subject if term.word in rest]
        if count and _explained(name, others, locale, index) == words_of(others):
            return Match((name,), is_sure=True)
    return None


def _its_own_words(name: str, subject: Sequence[Term], index: Index) -> set[str]:
    """The words of a subject that are in a topic's examples, or are among its labels."""
    profile = index.corpus.profile
    found = words_in_examples(name, subject, index)
    if topic := profile.phrases.topics.get(name):
        found |= {word for word in words_of(subject) if topic.label.fullmatch(word)}
    return found


def _explained(name: str, subject: Sequence[Term], locale: str, index: Index) -> set[str]:
    """The words of a subject that belong to a topic: its own, their synonyms, and those of the persona's lines."""
    profile, asked = index.corpus.profile, words_of(subject)
    found = _its_own_words(name, subject, index)
    whole_words = (term.word for term in subject_of_examples(name, index) if len(term.word) > 1)
    found |= synonyms(asked - found, whole_words, index.meanings)
    if asked and not found:
        return found
    if len(asked - found) == 1:
        found |= only_asking(asked - found - words_of(term for term in subject if term.name), locale, index)
    # A word of the topic's is there, so the rest may be details: "English", "Lyon", "3 days".
    if name in profile.phrases.topics.keys() - BROAD_TOPICS:
        persona = index.corpus.persona(locale).document
        lines = " ".join(fact.text for fact in facts_on(name, persona, index))
        found |= held_words(subject, set(tokenize(lines, persona.locale))) | set(filter(str.isdigit, asked))
        found |= words_in_examples("seeking", subject, index)  # "for this job"
    if name in _FOR_ANY_PLACE:
        found |= synonyms(asked - found, _PLACES, index.meanings, _LIKE_A_PLACE)
    return found
