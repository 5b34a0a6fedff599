"""Compares a question with the locales' example questions: by its words, and by meaning when there is a model."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from cloneapp.corpus.profile import Profile
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import any_of
from cloneapp.retrieval.local.embedding_cache import EmbeddingCache
from cloneapp.retrieval.query import Term, collect_words, find_held_words
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import RELATED_WORD, WORD, pairs
from cloneapp.retrieval.vector_file import Matrix

# Cosines of the local model. Unrelated questions start at about 0.6.
_UNRELATED = 0.6
_SAME_SENSE = 0.88  # for two single words
_MOST_WORDS = 6  # past this many unknown words, no example is the same question
_MEANING_SHARE = 0.5
_SAME_COURTESY = 0.93
_SHORT_COURTESY_CHARS = 30
# How like an example a question must be, from 0 to 1, by meaning and by words alone.
_LIKELY = {True: 0.42, False: 0.25}
_SURE = {True: 0.45, False: 0.2}  # of an intent whose examples hold every word of the question's subject
_SURE_WITH_NO_SUBJECT = 0.66  # as in "How do you work?"
_ALL_BUT_THE_SAME = 0.8  # by words alone
_MOST_TOPICS = 2
Courtesy = Literal["greeting", "thanks"]
_COURTESIES: tuple[Courtesy, ...] = ("thanks", "greeting")
_OFFERED = {"digest": "ask_topics", "latest": "ask_latest", "meta": "ask_meta"}  # questions that our pages suggest

_subjects: WeakKeyDictionary[Index, dict[str, list[Term]]] = WeakKeyDictionary()  # let go with its index


class Examples:
    """The example questions of every topic and intent, in every locale."""

    def __init__(self, by_name: Mapping[str, Sequence[str]]) -> None:
        self._by_name = by_name
        self._texts = [text for texts in by_name.values() for text in texts]
        self._starts = np.cumsum([0, *map(len, by_name.values())])[:-1]  # of each name's examples
        in_names = Counter(piece for texts in by_name.values() for piece in _split_pieces(" ".join(texts)))
        self._rarest = math.log(1 + len(by_name))
        self._weights = {piece: math.log(1 + len(by_name) / count) for piece, count in in_names.items()}
        self._lengths = np.array([self._norm(_split_pieces(text)) for text in self._texts])
        self._holders: dict[str, list[int]] = {}  # the examples that hold each piece
        for number, text in enumerate(self._texts):
            for piece in _split_pieces(text):
                self._holders.setdefault(piece, []).append(number)
        self._vectors: WeakKeyDictionary[EmbeddingCache, Matrix] = WeakKeyDictionary()

    def likeness(self, text: str, embedding_cache: EmbeddingCache | None) -> dict[str, float]:
        """Score each topic and intent from 0 to 1 by its example that is most like the text, highest first."""
        scores = self._best_by_name(self._cosines_of_words(text))
        if embedding_cache:
            if embedding_cache not in self._vectors:
                self._vectors[embedding_cache] = embedding_cache.embed_and_persist(self._texts)
            for name, cosine in self._best_by_name(
                self._vectors[embedding_cache] @ embedding_cache.embed([text])[0]
            ).items():
                by_meaning = max(0.0, (cosine - _UNRELATED) / (1 - _UNRELATED))
                share = _MEANING_SHARE if by_meaning < scores[name] else 1.0  # few shared words count against nothing
                scores[name] = share * by_meaning + (1 - share) * scores[name]
        return dict(sorted(scores.items(), key=lambda item: -item[1]))

    def uses(self, name: str, text: str) -> bool:
        """Tell whether a name's examples use a word of the text."""
        return not _split_pieces(text).isdisjoint(_split_pieces(" ".join(self.texts(name))))

    def texts(self, name: str) -> Sequence[str]:
        """Return the examples of one topic or intent."""
        return self._by_name.get(name, ())

    def _cosines_of_words(self, text: str) -> NDArray[np.floating]:
        asked = _split_pieces(text)
        shared = np.zeros(len(self._texts))
        for piece in asked & self._holders.keys():
            shared[self._holders[piece]] += self._weights[piece] ** 2
        shared /= self._norm(asked) * self._lengths
        return shared

    def _norm(self, pieces: Iterable[str]) -> float:
        """Return the norm of a text's vector of weights, or 1 for a text with no words."""
        return math.hypot(*(self._weights.get(piece, self._rarest) for piece in pieces)) or 1

    def _best_by_name(self, scores: NDArray[np.floating]) -> dict[str, float]:
        return dict(zip(self._by_name, np.maximum.reduceat(scores, self._starts).tolist(), strict=True))


def _split_pieces(text: str) -> frozenset[str]:
    """Word beginnings and character pairs, which need no stemmer. Small words stay: "where" tells much."""
    found = WORD.findall(re.sub(r"\b(what|where|who|how)['’]?s\b", r"\1 is", fold(text)))
    return frozenset(piece for run, word in found for piece in (pairs(run) if run else [word[:RELATED_WORD]]))


@lru_cache(maxsize=4)
def load_examples(profile: Profile) -> Examples:
    """Return the site's example questions, with those that its pages suggest."""
    by_name: dict[str, list[str]] = {}
    for locale in profile.locales.values():
        offered = {name: [locale.text[key]] for name, key in _OFFERED.items()}
        topics = {name: [topic.question, *topic.examples] for name, topic in locale.topics.items()}
        for name, texts in (*topics.items(), *offered.items(), *locale.intents.items()):
            by_name.setdefault(name, []).extend(filter(None, texts))
    return Examples({name: list(dict.fromkeys(texts)) for name, texts in by_name.items() if texts})


def find_likeliest(text: str, index: Index) -> str:
    """Return the topic or intent whose examples a question is most like, or "" if it is like none."""
    name, likeness = next(iter(_rank(text, index).items()))
    return name if likeness >= _LIKELY[bool(index.embedding_cache)] else ""


def rank_topics(text: str, index: Index) -> dict[str, float]:
    """Return the recruiter topics that a question is most like, with each one's likeness."""
    topics, least = index.corpus.profile.phrases.topics, _LIKELY[bool(index.embedding_cache)]
    likely = [(name, likeness) for name, likeness in _rank(text, index).items() if name in topics and likeness >= least]
    return dict(likely[:_MOST_TOPICS])


def find_same_topic(text: str, index: Index) -> str:
    """Return the topic of which a question is, all but word for word, an example. Empty if there is none."""
    name, likeness = next(iter(load_examples(index.corpus.profile).likeness(text, embedding_cache=None).items()))
    return name if likeness >= _ALL_BUT_THE_SAME and name in index.corpus.profile.phrases.topics else ""


def find_intent(text: str, terms: Sequence[Term], index: Index) -> str:
    """Return the intent, such as `meta` or `latest`, that a message surely has. Empty if it has another subject."""
    name, likeness = next(iter(_rank(text, index).items()))
    if name in index.corpus.profile.phrases.topics:
        return ""
    own_name = fold(index.corpus.name(index.corpus.settings.default_locale)).split()  # "A bot, or the real Ada?"
    subject = [term for term in terms if term.subject and term.word not in own_name]
    if not subject:
        # "Who do you work for at the moment?" is near "What are you working on at the moment?", but not in its words.
        by_words = load_examples(index.corpus.profile).likeness(text, embedding_cache=None)[name]
        is_sure = by_words >= _ALL_BUT_THE_SAME if name == "goals" else likeness >= _SURE_WITH_NO_SUBJECT
        return name if is_sure else ""
    unknown = collect_words(subject) - find_words_in_examples(name, subject, index)
    known = (term.word for term in _list_example_terms(name, index) if len(term.word) > 1)
    unknown -= _find_synonyms(unknown, known, index.embedding_cache)
    if len(unknown) == 1 < len(collect_words(subject)):  # one more word may only ask, as "running" does in "running on"
        unknown -= _find_synonyms(unknown, index.corpus.locales["en"].filler_words.split(), index.embedding_cache)
    return name if not unknown and likeness >= _SURE[bool(index.embedding_cache)] else ""


def find_courtesy(text: str, locale: str, index: Index) -> Courtesy | None:
    """Tell whether a message is a greeting or thanks, and nothing more."""
    examples = load_examples(index.corpus.profile)
    rest, found = " ".join(fold(text).split()), list[Courtesy]()
    for kind in _COURTESIES:
        longest_first = sorted(examples.texts(kind), key=len, reverse=True)
        rest, count = any_of(tuple(re.escape(fold(one)) for one in longest_first)).subn(" ", rest)
        if count:
            found.append(kind)
    name = set(fold(index.corpus.name(locale)).split()) if found else set()
    if not set(re.findall(r"\w+", rest)) - name:
        return found[0] if found else "greeting"
    if len(text) <= _SHORT_COURTESY_CHARS and not index.corpus.locales[locale].intents:
        for kind in _COURTESIES:
            if _find_synonyms([text.strip(" !.")], examples.texts(kind), index.embedding_cache, _SAME_COURTESY):
                return kind
    return None


def _rank(text: str, index: Index) -> dict[str, float]:
    likeness = load_examples(index.corpus.profile).likeness(text, index.embedding_cache)
    return {name: score for name, score in likeness.items() if name not in _COURTESIES}


def _list_example_terms(name: str, index: Index) -> list[Term]:
    """Return the subject words of a topic's or an intent's examples."""
    known = _subjects.setdefault(index, {})
    if name not in known:
        texts, locale = load_examples(index.corpus.profile).texts(name), index.corpus.settings.default_locale
        known[name] = [t for text in texts for t in index.vocabulary.terms(text, locale, correct=False) if t.subject]
    return known[name]


def find_words_in_examples(name: str, subject: Sequence[Term], index: Index) -> set[str]:
    """Return the words of a subject that a topic's or an intent's examples use."""
    known = _list_example_terms(name, index)
    spellings = {spelling for term in known for spelling in term.spellings}
    return find_held_words(subject, spellings) | (collect_words(subject) & collect_words(known))


def _find_synonyms(
    words: Iterable[str], known: Iterable[str], embedding_cache: EmbeddingCache | None, least: float = _SAME_SENSE
) -> set[str]:
    """Return the `words` that mean the same as a known word, in any language. Without a model, return none."""
    words, known = sorted(words), sorted(set(known))
    if not embedding_cache or not known or not 0 < len(words) <= _MOST_WORDS:
        return set()
    nearest = (embedding_cache.embed(words) @ embedding_cache.embed_and_persist(known).T).max(axis=1)
    return {word for word, cosine in zip(words, nearest, strict=True) if cosine >= least}
