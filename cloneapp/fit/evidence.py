"""Searches the owner's statements for those that bear on a line of an offer. It judges nothing.

A statement bears on a line when both name the same thing, or when they share enough words and are near in meaning.
"I have never run Kubernetes" is found as "I run Kubernetes" is, and is shown as written.
"""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import split_into_sentences
from cloneapp.fit.names import Names, name_key, read_names, remove_addresses
from cloneapp.fit.statements import Statement, list_career_passages, split_statements
from cloneapp.retrieval.query import Term, find_held_words
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import tokenize

_MOST_FOR_A_LINE = 6
_SHORT_SENTENCE = 4  # words that matter
_LONG_SENTENCE = 8  # in a longer one, two are shared by chance
_VERY_LONG_SENTENCE = 14
_PASSAGES_SEARCHED = 4
_CANDIDATES_COMPARED = 3
_MOST_SENTENCES = 600  # that are searched for one offer
_MOST_POST_SEARCHES = 150
_MOST_COMPARISONS = 60  # for one offer, since each takes the processor for a moment
_LONGEST_COMPARED = 400  # characters
_SHORTEST_FROM_A_POST = 30  # bytes
# The least cosine, for the local model. The less that two texts share, the nearer they must be.
_NEAR, _NEARER, _NEAREST = 0.58, 0.68, 0.72
_LABEL = re.compile(r"[^:：.。]{1,80}?\s?[:：](?!//)")


@dataclass(frozen=True)
class _Candidate:
    """A statement, read for matching."""

    statement: Statement
    tokens: frozenset[str]
    title_tokens: frozenset[str]  # of a persona line's label, or a post's title and tags
    names: Names

    @property
    def is_persona(self) -> bool:
        return self.statement.passage.document.kind == "persona"


class EvidenceSearch:
    """Finds evidence for the lines of one offer."""

    def __init__(self, index: Index, locale: str, offer: str) -> None:
        self._index, self._locale = index, locale
        career = list_career_passages(index.corpus, locale)
        self._read: dict[Passage, list[_Candidate]] = {}
        self._persona = [candidate for passage in career for candidate in self._list_candidates(passage)]
        # A word that either side writes in lower case is no name, even where a title gives it a capital.
        self._own_ordinary = frozenset().union(*(line.names.lower_case for line in self._persona))
        self._ordinary = read_names(offer).lower_case | self._own_ordinary
        self._owner = read_names(index.corpus.name(locale)).capitalised
        self._shown: set[Statement] = set()
        self._sentences = self._comparisons = 0

    def find(self, line: str) -> list[Statement]:
        """Return the statements that bear on the line: the persona's first, and one for each thing that it names."""
        found: list[Statement] = []
        parts = split_into_sentences(line)
        for sentence in parts:
            if sentence.endswith((":", "：")):  # it only leads to the lines below
                continue
            if len(set(found)) < _MOST_FOR_A_LINE and self._sentences < _MOST_SENTENCES:
                self._sentences += 1
                time.sleep(0.001)  # under gevent, this lets the worker's other streams go on
                found += self._find_for_sentence(sentence)
        if len(parts) > 1:  # an offer's prose keeps coming back to its subject
            found = [statement for statement in found if statement not in self._shown]
        found = list(dict.fromkeys(found))[:_MOST_FOR_A_LINE]
        self._shown.update(found)
        return found

    def _find_for_sentence(self, sentence: str) -> list[Statement]:
        terms = self._index.vocabulary.terms(remove_addresses(sentence), self._locale, correct=False)
        terms = [term for term in terms if term.subject and not term.word.isdigit() and len(term.word) > 1]
        candidates = [*self._persona, *self._search_posts(terms)]
        return self._cover_names(sentence, terms, candidates) or self._find_nearest(sentence, terms, candidates)

    def _cover_names(self, sentence: str, terms: Sequence[Term], candidates: Sequence[_Candidate]) -> list[Statement]:
        """Pick statements until each name in the sentence that the owner also uses has one."""
        offered = read_names(sentence)
        words = {name_key(term.word) for term in terms}
        length = len(words)
        words = (words | offered.listed | offered.certain) - self._owner
        capitalised = offered.certain | {word for word in offered.capitalised if len(word) > 2}  # not "Go beyond"

        def shared_names(candidate: _Candidate) -> set[str]:
            own = candidate.names
            shared = words & own.certain & capitalised
            if length > 1:  # a word alone, such as "Location", is a heading
                shared |= words & own.capitalised & offered.certain
            shared -= self._ordinary - own.listed - (own.certain & offered.certain)
            if length <= _SHORT_SENTENCE and candidate.is_persona:  # as typed in haste: "good at python"
                shared |= {word for word in (words & own.certain) - self._own_ordinary if len(word) > 2}
            if length <= _LONG_SENTENCE:
                return shared | (words & own.listed)
            # In a company's account of itself, one name in common is mostly a town's.
            return shared if length <= _VERY_LONG_SENTENCE or len(shared) > 1 else shared & own.listed

        def preference(candidate: _Candidate) -> tuple[int, ...]:
            return candidate.is_persona, len(shared_names(candidate)), len(find_held_words(terms, candidate.tokens))

        picked = []
        while matching := list(filter(shared_names, candidates)):
            best = max(matching, key=preference)
            picked.append(best.statement)
            words -= shared_names(best)
        return picked

    def _find_nearest(self, sentence: str, terms: Sequence[Term], candidates: Sequence[_Candidate]) -> list[Statement]:
        """Return the statement whose words and meaning both agree with the sentence, if there is one."""
        needs = [(candidate, cosine) for candidate in candidates if (cosine := _choose_min_cosine(terms, candidate))]
        needs = sorted(needs, key=lambda need: (need[1], not need[0].is_persona))[:_CANDIDATES_COMPARED]
        if not needs:
            return []
        embedding_cache = self._index.embedding_cache
        if not embedding_cache or self._comparisons >= _MOST_COMPARISONS:
            return [candidate.statement for candidate, cosine in needs[:1] if cosine == _NEAR]
        self._comparisons += 1
        texts = [sentence, *(candidate.statement.text for candidate, _ in needs)]
        asked, *vectors = embedding_cache.embed([text[:_LONGEST_COMPARED] for text in texts])
        margins = [float(asked @ vector) - cosine for (_, cosine), vector in zip(needs, vectors, strict=True)]
        return [needs[margins.index(max(margins))][0].statement] if max(margins) >= 0 else []

    def _search_posts(self, terms: Sequence[Term]) -> list[_Candidate]:
        if not terms or self._sentences > _MOST_POST_SEARCHES:
            return []
        hits = self._index.rank(self._locale, terms, _PASSAGES_SEARCHED)
        passages = (hit.passage for hit in hits if hit.passage.document.kind in ("post", "answer"))
        return [candidate for passage in passages for candidate in self._list_candidates(passage)]

    def _list_candidates(self, passage: Passage) -> list[_Candidate]:
        if passage not in self._read:
            read = _read_persona_line if passage.document.kind == "persona" else _read_post_sentence
            self._read[passage] = list(filter(None, map(read, split_statements(passage))))
        return self._read[passage]


def _read_persona_line(statement: Statement) -> _Candidate | None:
    """Read a line of the persona for matching. Skip the names in a job's title: they are an employer and a town."""
    text, language = remove_addresses(statement.text), statement.passage.document.locale
    label = found[0] if (found := _LABEL.match(text)) else ""
    if statement.passage.section.heading.endswith(statement.text):
        label = text
    is_a_job = bool(re.search(r"\d{4}", label))
    return _Candidate(
        statement,
        tokens=frozenset(tokenize(text, language)),
        title_tokens=frozenset(() if is_a_job else tokenize(label, language)),
        names=read_names(text.removeprefix(label) if is_a_job else text),
    )


def _read_post_sentence(statement: Statement) -> _Candidate | None:
    """Read a post's sentence for matching, or return None for a short one, a question or a lead-in to code.

    A name counts only if the post's title, tags or categories have it too.
    """
    text, document = statement.text, statement.passage.document
    if len(text.encode()) < _SHORTEST_FROM_A_POST or text.endswith((":", "：", "?", "？")):
        return None
    title = ", ".join((document.title, *document.tags, *document.categories))
    in_title = read_names(title)
    names = read_names(text).certain & (in_title.lower_case | in_title.capitalised)
    return _Candidate(
        statement,
        tokens=frozenset(tokenize(text, document.locale)),
        title_tokens=frozenset(tokenize(title, document.locale)),
        names=Names(lower_case=frozenset(), capitalised=names, certain=names, listed=frozenset()),
    )


def _choose_min_cosine(terms: Sequence[Term], candidate: _Candidate) -> float | None:
    """Return how near in meaning the statement must be, given the words that it shares; None if they are too few."""
    asked = len({term.word for term in terms})
    shared = len(find_held_words(terms, candidate.tokens))
    is_in_title = bool(find_held_words(terms, candidate.title_tokens))
    if shared >= 2 and 2 * shared > asked:
        return _NEAR if candidate.is_persona else _NEARER if is_in_title else _NEAREST
    if not candidate.is_persona or (asked > _LONG_SENTENCE and shared < 3):
        return None
    if asked < 2 or not shared or candidate.statement.text.isalpha():  # a word alone is nearly always a heading
        return None
    if 2 * shared >= asked or (shared >= 2 and is_in_title):
        return _NEARER
    return _NEAREST if shared >= 2 or is_in_title else None
