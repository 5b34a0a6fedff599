"""Finds a sentence for a requirement that names no skill. Its words and its meaning must agree."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cloneapp.corpus.documents import Passage, passages_of
from cloneapp.fit.claims import Finding, is_evidence
from cloneapp.fit.evidence import holds, quotable, titles_hold
from cloneapp.fit.skills import list_items
from cloneapp.languages.folding import fold
from cloneapp.retrieval.query import Term, words_of
from cloneapp.retrieval.search import Hit, Index

_MOST_COMPARED = 4  # sentences for each requirement: embedding one takes the processor for a moment
_MOST_ALTERNATIVES = 4
_FEWEST_WORDS = 2
_SHARE_OF_WORDS = 0.5
# Least cosines with the requirement, for the local model. The fewer words in common, the nearer a text must be.
_SENTENCE_WITH_ALL_WORDS = 0.6
_SENTENCE_WITH_HALF = 0.72
_PASSAGE_WITH_ONE_WORD = 0.77


@dataclass(frozen=True)
class _Candidate:
    text: str
    passage: Passage
    share: float  # of the requirement's words, in the sentence or its titles
    own_words: int  # in the sentence itself
    is_plainly_about: bool  # the persona's line, or the titles alone, hold every word
    is_in_a_near_passage: bool
    is_listed: bool  # the subject is a whole item of a list in the persona: "logistics and payments"

    @property
    def least_cosine(self) -> float:
        return _SENTENCE_WITH_ALL_WORDS if self.share == 1 or self.is_in_a_near_passage else _SENTENCE_WITH_HALF


def similar_sentence(requirement: str, hits: Sequence[Hit], locale: str, index: Index) -> Finding:
    """The best sentence of the hits or the persona. With no local model, it must be plainly about the subject."""
    similarities = {hit.passage: hit.similarity or 0.0 for hit in hits}
    for passage in passages_of(index.corpus.persona(locale).document):  # many posts on a subject crowd it out
        similarities.setdefault(passage, 0.0)
    candidates: list[_Candidate] = []
    for subject in _subjects(requirement, locale, index):
        for passage, similarity in similarities.items():
            candidates += _candidates(passage, similarity, subject, index)
    candidates.sort(key=lambda one: (one.is_plainly_about, one.share, one.own_words), reverse=True)
    if listed := [candidate for candidate in candidates if candidate.is_listed]:
        near = listed
    elif index.meanings and candidates:
        candidates = candidates[:_MOST_COMPARED]
        asked, *vectors = index.meanings.vectors([requirement, *(candidate.text for candidate in candidates)])
        near = [one for one, vector in zip(candidates, vectors, strict=True) if asked @ vector >= one.least_cosine]
    else:
        near = [candidate for candidate in candidates if candidate.is_plainly_about]
    return Finding(None, near[0].text, near[0].passage) if near else Finding(None)


def _subjects(requirement: str, locale: str, index: Index) -> Iterator[list[Term]]:
    """The words that matter in each alternative of a requirement: not "strong", "skills" or a number of years."""
    phrases = index.corpus.profile.phrases
    unranked = re.sub(phrases["offer_optional"].pattern, " ", requirement, flags=re.IGNORECASE)
    alternatives = re.split(phrases["either"].pattern, unranked, flags=re.IGNORECASE)
    for alternative in alternatives[:_MOST_ALTERNATIVES]:
        terms = index.vocabulary.terms(alternative, locale, correct=False)
        words = [term for term in terms if term.subject and not term.word.isdigit()]
        if subject := [term for term in words if not phrases["offer_filler"].fullmatch(term.word)]:
            yield subject


def _is_an_item(subject: Sequence[Term], sentence: str) -> bool:
    return " ".join(term.word for term in subject) in list_items(fold(sentence))


def _candidates(passage: Passage, similarity: float, subject: Sequence[Term], index: Index) -> Iterator[_Candidate]:
    """The passage's sentences that share enough words with the subject to be worth comparing."""
    asked, document = words_of(subject), passage.document
    is_near = index.meanings is not None and similarity >= _PASSAGE_WITH_ONE_WORD
    is_persona = document.kind == "persona"
    in_titles = set() if is_persona else titles_hold(passage, subject)
    for sentence in quotable(passage):
        own = holds(sentence, subject, document.locale)
        held = own | in_titles
        is_plainly_about = asked == (own if is_persona else in_titles)
        holds_enough = len(held) >= max(_FEWEST_WORDS, _SHARE_OF_WORDS * len(asked))
        if not own or not (is_plainly_about or holds_enough or is_near):
            continue
        if is_evidence(sentence, passage, index.corpus.profile.phrases) and not sentence.endswith((":", "?")):
            yield _Candidate(
                sentence,
                passage,
                share=len(held) / len(asked),
                own_words=len(own),
                is_plainly_about=is_plainly_about,
                is_in_a_near_passage=is_near,
                is_listed=is_persona and _is_an_item(subject, sentence),
            )
