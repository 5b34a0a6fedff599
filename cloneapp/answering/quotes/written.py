"""Matches a question with the questions that the owner has answered in writing.

Each function takes a `draft`, which counts as if it were published, so that the inbox can show what it would reach.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cloneapp.answering.quotes.answers import WrittenAnswer, written_answers
from cloneapp.answering.quotes.likeness import Phrasing, asks_the_same, nearness, phrasing_of, share_held
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.documents import Passage
from cloneapp.retrieval.query import words_of
from cloneapp.retrieval.search import Index

_WORDS_TO_STAND_ALONE = 2  # with this many subject words, a follow-up means the same in any conversation
_OTHER_LANGUAGE_PENALTY = 0.03  # for an answer that the reader may not be able to read
_SAME_TOPIC_BONUS = 0.25  # with no model, when "charge" and "rate" have only their topic in common
_CHANCE_COSINE = 0.68  # what some passage reaches with any question
_PASSAGES_COMPARED = 12


@dataclass(frozen=True)
class _Margins:
    """By how much an answer must be nearer than the rest of the writing."""

    near: float
    clear: float


_BY_MEANING = _Margins(near=-0.03, clear=0.03)
_BY_WORDS = _Margins(near=0.12, clear=0.3)


@dataclass(frozen=True)
class Near:
    """An answer of the owner's to a question like the one that was asked."""

    passage: Passage
    is_clear: bool  # so near that it is worth showing even beside another answer


def answer_to(reading: Reading, index: Index, draft: WrittenAnswer | None = None) -> Passage | None:
    """The answer that the owner wrote to this question, in these words or in others."""
    answers = written_answers(reading.locale, index, draft)
    if not answers or not reading.text:
        return None
    asked = phrasing_of(reading.text, reading.locale, index)
    # "How much is that?" asks something else in each conversation.
    stands_alone = not reading.follows_up or len(words_of(asked.subject)) >= _WORDS_TO_STAND_ALONE
    for answer in answers:
        phrasings = (answer.question, *answer.wordings) if stands_alone else (answer.question,)
        if any(asked.words == phrasing.words for phrasing in phrasings):
            return answer.passage
    if not stands_alone:
        return None
    # Only the owner's own question is stretched to other words. A visitor's may be loose, and counts as it stands.
    same = [answer for answer in answers if asks_the_same(asked, answer.question, index.meanings)]
    best = max(same, key=lambda answer: nearness(asked, answer.question, cosine=None), default=None)
    return best.passage if best else None


def answers_near(reading: Reading, index: Index, draft: WrittenAnswer | None = None) -> list[Near]:
    """The owner's answers that are about as near to the question as anything else that they wrote, nearest first."""
    answers = written_answers(reading.locale, index, draft)
    if not answers or not reading.text:
        return []
    asked = phrasing_of(reading.query if reading.follows_up else reading.text, reading.locale, index)
    cosines = _cosines(asked, answers, index, draft)
    if cosines:
        margins, to_beat = _BY_MEANING, _nearest_elsewhere(asked, reading.locale, index)
    else:
        margins, to_beat = _BY_WORDS, 0.0
    leads = {answer: _nearness(asked, answer, cosines, reading) - to_beat for answer in answers}
    near = [answer for answer in answers if leads[answer] >= margins.near]
    near.sort(key=lambda answer: leads[answer], reverse=True)
    return [Near(answer.passage, is_clear=leads[answer] >= margins.clear) for answer in near]


def _cosines(
    asked: Phrasing, answers: Sequence[WrittenAnswer], index: Index, draft: WrittenAnswer | None
) -> dict[str, float]:
    """The question's cosine with each text of each answer. Empty with no model. A draft's are not kept on disk."""
    if not index.meanings:
        return {}
    vector = index.meanings.vectors([asked.text])[0]
    published = [text for answer in answers if answer is not draft for text in answer.texts]
    cosines = dict(zip(published, (index.meanings.fixed_vectors(published) @ vector).tolist(), strict=True))
    if draft:
        cosines.update(zip(draft.texts, (index.meanings.vectors(draft.texts) @ vector).tolist(), strict=True))
    return cosines


def _nearest_elsewhere(asked: Phrasing, locale: str, index: Index) -> float:
    """The best cosine among the passages that are not written answers."""
    if not index.meanings:
        return _CHANCE_COSINE
    hits = index.rank(locale, [], _PASSAGES_COMPARED, index.meanings.vectors([asked.text])[0])
    return max([_CHANCE_COSINE, *(hit.similarity or 0.0 for hit in hits if hit.passage.document.kind != "answer")])


def _nearness(asked: Phrasing, answer: WrittenAnswer, cosines: Mapping[str, float], reading: Reading) -> float:
    """The mean of two measures: against the nearest of its phrasings, and against its opening lines."""
    phrasings = (answer.question, *answer.wordings)
    to_question = max(nearness(asked, phrasing, cosines.get(phrasing.text)) for phrasing in phrasings)
    to_opening = cosines[answer.opening] if cosines else share_held(asked.terms, answer.tokens)
    score = (to_question + to_opening) / 2
    if not cosines and answer.topic in reading.topics[:1]:
        score += _SAME_TOPIC_BONUS
    if answer.passage.document.locale != reading.locale:
        score -= _OTHER_LANGUAGE_PENALTY
    return score
