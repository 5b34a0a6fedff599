"""Matches a question with the questions that the owner has answered in writing."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from cloneapp.answering.triage import wording
from cloneapp.answering.triage.examples import synonyms
from cloneapp.answering.triage.reading import Manner, Reading
from cloneapp.corpus.documents import Passage
from cloneapp.languages.folding import fold
from cloneapp.retrieval.query import Term, held_words, words_of
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import WORD

# Cosines of two questions.
_SAME_QUESTION = 0.85  # needed as well as the same subject
_NEAR_QUESTION = 0.8
_NEAR_SHARE = 0.5  # of the visitor's subject, when there is no model
_TRIED = 3


@dataclass(frozen=True)
class _Answered:
    passage: Passage
    question: str
    subject: tuple[Term, ...]
    manner: Manner


_read: WeakKeyDictionary[Index, list[_Answered]] = WeakKeyDictionary()  # let go with its index


def answer_to(reading: Reading, index: Index) -> Passage | None:
    """The answer that the owner wrote to this question, in these words or in others."""
    words = WORD.findall(fold(reading.text))
    answers = _in_order(reading.locale, index)
    if same := next((one for one in answers if WORD.findall(fold(one.question)) == words), None):
        return same.passage
    for one, nearness in _nearest(reading, answers, index):
        if (not index.meanings or nearness >= _SAME_QUESTION) and _has_the_same_subject(reading, one, index):
            return one.passage
    return None


def answers_near(reading: Reading, index: Index) -> list[Passage]:
    """The owner's answers to questions like this one, nearest first."""
    least = _NEAR_QUESTION if index.meanings else _NEAR_SHARE
    found = _nearest(reading, _in_order(reading.locale, index), index)
    return [one.passage for one, nearness in found if nearness >= least]


def _in_order(locale: str, index: Index) -> list[_Answered]:
    """The reader's language first, then the latest, since a later answer corrects an earlier one."""
    if index not in _read:
        documents = [document for document in index.corpus.profile.notes if document.kind == "answer"]
        passages = [Passage(d, section) for d in documents for section in d.sections if section.heading]
        _read[index] = [_answered(passage, index) for passage in reversed(passages)]
    return sorted(_read[index], key=lambda one: one.passage.document.locale != locale)


def _answered(passage: Passage, index: Index) -> _Answered:
    locale, corpus = passage.document.locale, index.corpus
    question = wording.in_second_person(passage.section.heading, locale, corpus)
    subject = tuple(term for term in wording.terms_of(question, locale, index) if term.subject)
    return _Answered(passage, question, subject, wording.manner(question, corpus.profile.phrases))


def _nearest(reading: Reading, answers: Sequence[_Answered], index: Index) -> list[tuple[_Answered, float]]:
    if index.meanings and answers:
        questions = index.meanings.fixed_vectors([one.question for one in answers])
        nearness = (questions @ index.meanings.vectors([reading.text])[0]).tolist()
    else:
        asked = _asked(reading)
        nearness = [len(_shared(asked, one.subject)) / (len(words_of(asked)) or 1) for one in answers]
    return sorted(zip(answers, nearness, strict=True), key=lambda pair: -pair[1])[:_TRIED]


def _asked(reading: Reading) -> list[Term]:
    return list(reading.subject) or [term for term in reading.terms if term.subject and not reading.follows_up]


def _shared(subject: Sequence[Term], other: Sequence[Term]) -> set[str]:
    return held_words(subject, {spelling for term in other for spelling in term.spellings})


def _has_the_same_subject(reading: Reading, answered: _Answered, index: Index) -> bool:
    """The visitor asks about nothing more, and leaves out no name. "Paris" is near "Berlin", and is not it."""
    asked = _asked(reading)
    if not asked or (reading.manner == "why") != (answered.manner == "why"):
        return False
    more = words_of(asked) - _shared(asked, answered.subject)
    less = words_of(answered.subject) - _shared(answered.subject, asked)
    names = words_of(term for term in (*asked, *answered.subject) if term.name or term.word.isdigit())
    if (more | less) & names or more - synonyms(more, less, index.meanings):
        return False
    return len(less) - len(more) < len(words_of(answered.subject)) / 2
