"""Finds the owner's written answers on the same subject as a text. In doubt, an answer is counted in."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from cloneapp.answering import examples
from cloneapp.answering.wording import Phrasing, measure_overlap, measure_similarity, read_phrasing
from cloneapp.corpus.answers import Answer
from cloneapp.corpus.documents import Passage
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import tokenize
from cloneapp.retrieval.vector_file import Matrix

_SAME_SUBJECT_COSINE = 0.76
_OPENING_CHARS = 200


@dataclass(frozen=True)
class _Subject:
    """What one written answer is about."""

    question: Phrasing
    tokens: frozenset[str]  # of its question, its other wordings and its opening
    topic: str
    vectors: Matrix | None  # of its question, and of that with its opening


_subjects: WeakKeyDictionary[Index, dict[Passage, _Subject]] = WeakKeyDictionary()  # let go with its index


def find_answers_on_subject(text: str, locale: str, index: Index) -> list[Passage]:
    """Return the answers that share a subject word, a recruiter topic or their meaning with a text, nearest first."""
    answers = index.corpus.profile.answers
    if not answers:
        return []
    if index not in _subjects:
        _subjects[index] = {passage: _read_subject(passage, answer, index) for passage, answer in answers.items()}
    asked, topic = read_phrasing(text, locale, index), _find_topic(text, index)
    vector = index.embedding_cache.embed([asked.text])[0] if index.embedding_cache else None
    scores = {}
    for passage, subject in _subjects[index].items():
        cosine = None if vector is None or subject.vectors is None else float((subject.vectors @ vector).max())
        if (
            measure_overlap(asked.subject, subject.tokens)
            or asked.words == subject.question.words
            or (topic and topic == subject.topic)
            or (cosine or 0) >= _SAME_SUBJECT_COSINE
        ):
            scores[passage] = measure_similarity(asked, subject.question, cosine)
    return sorted(scores, key=lambda passage: -scores[passage])


def _read_subject(passage: Passage, answer: Answer, index: Index) -> _Subject:
    locale = passage.document.locale
    question = read_phrasing(answer.question, locale, index)
    opening = f"{question.text} {passage.text[:_OPENING_CHARS]}"
    return _Subject(
        question,
        frozenset(tokenize(" ".join([opening, *answer.wordings]), locale)),
        _find_topic(question.text, index),
        index.embedding_cache.embed_and_persist([question.text, opening]) if index.embedding_cache else None,
    )


def _find_topic(text: str, index: Index) -> str:
    return next(iter(examples.rank_topics(text, index)), "")
