"""The answers that the owner has written, and which of them a question gets or is near to.

A `draft` counts as if it were published, so that the inbox can show what it would reach.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from cloneapp.answering import examples
from cloneapp.answering.events import Question
from cloneapp.answering.reading import Reading
from cloneapp.answering.wording import Phrasing, measure_overlap, measure_similarity, read_phrasing
from cloneapp.background import offload
from cloneapp.corpus.documents import Passage
from cloneapp.retrieval.query import collect_words
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import tokenize

_KINDS = ("answer", "unlisted")
_OPENING_CHARS = 200
_WORDS_TO_STAND_ALONE = 2  # with this many subject words, a follow-up means the same in any conversation
_OTHER_LANGUAGE_PENALTY = 0.03  # for an answer that the reader may not be able to read
_SAME_TOPIC_BONUS = 0.25  # with no model, when "charge" and "rate" have only their topic in common
_CHANCE_COSINE = 0.68  # what some passage reaches with any question
_ASKED_COSINE, _ASKED_COSINE_ON_TOPIC = 0.76, 0.72  # one unrelated question in 200 reaches the first
_PASSAGES_COMPARED = 12
# By how much an answer must be nearer than the rest of the writing: to be shown, and to be shown beside an answer.
_MARGINS_BY_MEANING, _MARGINS_BY_WORDS = (-0.03, 0.03), (0.12, 0.3)


@dataclass(frozen=True, eq=False)
class WrittenAnswer:
    """One of the owner's answers, with each way in which its question is put."""

    passage: Passage
    question: Phrasing  # the owner's
    wordings: tuple[Phrasing, ...]  # visitors', which the owner said that it also answers
    opening: str  # the question with the first lines of the answer
    tokens: frozenset[str]  # of the opening
    topic: str  # the usual recruiter topic that it is likeliest about; only worked out with no model

    @property
    def texts(self) -> list[str]:
        """What a visitor's question is compared with by meaning."""
        return [self.question.text, self.opening, *(wording.text for wording in self.wordings)]


@dataclass(frozen=True)
class Near:
    """An answer of the owner's to a question like the one that was asked."""

    passage: Passage
    is_clear: bool  # so near that it is worth showing even beside another answer


_answers_by_index: WeakKeyDictionary[Index, list[WrittenAnswer]] = WeakKeyDictionary()  # let go with its index


def list_answers(locale: str, index: Index, draft: WrittenAnswer | None = None) -> list[WrittenAnswer]:
    """Return the answers, the reader's language first, then the latest. A draft replaces one to the same question."""
    latest_first = list(reversed(list(index.corpus.profile.answers.items())))
    if latest_first and index not in _answers_by_index:
        _answers_by_index[index] = offload(lambda: [read_answer(at, one.wordings, index) for at, one in latest_first])
    answers = _answers_by_index.get(index, [])
    if draft:
        answers = [draft, *(answer for answer in answers if answer.question.words != draft.question.words)]
    return sorted(answers, key=lambda answer: answer.passage.document.locale != locale)


def read_answer(passage: Passage, wordings: Sequence[str], index: Index) -> WrittenAnswer:
    """Read the answer in a passage whose heading is its question."""
    locale = passage.document.locale
    question = read_phrasing(passage.section.heading, locale, index)
    opening = f"{question.text} {passage.text[:_OPENING_CHARS]}"
    return WrittenAnswer(
        passage=passage,
        question=question,
        wordings=tuple(read_phrasing(wording, locale, index) for wording in wordings),
        opening=opening,
        # That a question shares a word with its text does not ask for an answer that is told only when asked.
        tokens=frozenset(tokenize(question.text if passage.document.kind == "unlisted" else opening, locale)),
        topic="" if index.embedding_cache else next(iter(examples.rank_topics(question.text, index)), ""),
    )


def find_answer(
    question: Question, reading: Reading, index: Index, draft: WrittenAnswer | None = None
) -> Passage | None:
    """Return the owner's answer to these very words: its own question, or a wording that they ticked.

    Nearness is not enough, since opposite questions are near too.
    """
    answers = list_answers(reading.locale, index, draft)
    if not answers or not reading.query:
        return None
    asked = read_phrasing(question.text, reading.locale, index)
    # "How much is that?" asks something else in each conversation.
    points_back = bool(question.history) and index.corpus.profile.phrases.found("refers_back", question.text)
    stands_alone = not points_back or len(collect_words(asked.subject)) >= _WORDS_TO_STAND_ALONE
    for answer in answers:
        phrasings = (answer.question, *answer.wordings) if stands_alone else (answer.question,)
        if any(asked.words == phrasing.words for phrasing in phrasings):
            return answer.passage
    return None


def find_near(reading: Reading, index: Index, draft: WrittenAnswer | None = None) -> list[Near]:
    """Return the answers that are about as near to the question as anything else that was written, nearest first.

    One that is told only when asked must be close and the nearest of all, or be on the very topic of the question.
    """
    answers = list_answers(reading.locale, index, draft)
    if not answers or not reading.query:
        return []
    asked = read_phrasing(reading.query, reading.locale, index)
    cosines = _measure_cosines(asked, answers, index, draft)
    near, clear = _MARGINS_BY_MEANING if cosines else _MARGINS_BY_WORDS
    to_beat = _best_cosine_elsewhere(asked, reading.locale, index) if cosines else 0.0
    topic = "" if cosines else next(iter(examples.rank_topics(reading.query, index)), "")
    leads = {answer: _score(asked, answer, cosines, topic, reading.locale) - to_beat for answer in answers}
    ranked = sorted(answers, key=lambda answer: -leads[answer])
    found = []
    for answer in ranked:
        is_near = leads[answer] >= near
        if answer.passage.document.kind == "unlisted":
            is_nearest = answer is ranked[0] and leads[answer] >= (near + clear) / 2
            shares_topic = _share_topic(asked.text, answer.question.text, index)
            if cosines:  # on a small site, the nearest of all can still be far
                score = leads[answer] + to_beat
                is_nearest &= score >= _ASKED_COSINE
                shares_topic &= score >= _ASKED_COSINE_ON_TOPIC
            is_near = is_nearest or shares_topic
        if is_near:
            found.append(Near(answer.passage, is_clear=leads[answer] >= clear))
    return found


def _share_topic(asked: str, question: str, index: Index) -> bool:
    """Tell whether both questions share a recruiter topic. With no model, the answer's must be an example of it."""
    topic = (examples.find_likeliest if index.embedding_cache else examples.find_same_topic)(question, index)
    return bool(topic) and examples.find_likeliest(asked, index) == topic


def _measure_cosines(
    asked: Phrasing, answers: Sequence[WrittenAnswer], index: Index, draft: WrittenAnswer | None
) -> dict[str, float]:
    """Return the question's cosine with each text of each answer, or none with no model. A draft's are not stored."""
    if not index.embedding_cache:
        return {}
    vector = index.embedding_cache.embed([asked.text])[0]
    published = [text for answer in answers if answer is not draft for text in answer.texts]
    cosines = dict(zip(published, (index.embedding_cache.embed_and_persist(published) @ vector).tolist(), strict=True))
    if draft:
        cosines.update(zip(draft.texts, (index.embedding_cache.embed(draft.texts) @ vector).tolist(), strict=True))
    return cosines


def _best_cosine_elsewhere(asked: Phrasing, locale: str, index: Index) -> float:
    """Return the best cosine among the passages that are not written answers."""
    vector = index.embedding_cache.embed([asked.text])[0] if index.embedding_cache else None
    hits = index.rank(locale, [], _PASSAGES_COMPARED, vector)
    return max([_CHANCE_COSINE, *(hit.similarity or 0.0 for hit in hits if hit.passage.document.kind not in _KINDS)])


def _score(asked: Phrasing, answer: WrittenAnswer, cosines: Mapping[str, float], topic: str, locale: str) -> float:
    """Return the mean of two measures: against the nearest of its phrasings, and against its opening lines."""
    phrasings = (answer.question, *answer.wordings)
    to_question = max(measure_similarity(asked, phrasing, cosines.get(phrasing.text)) for phrasing in phrasings)
    to_opening = cosines[answer.opening] if cosines else measure_overlap(asked.terms, answer.tokens)
    score = (to_question + to_opening) / 2
    if topic and answer.topic == topic:
        score += _SAME_TOPIC_BONUS
    if answer.passage.document.locale != locale:
        score -= _OTHER_LANGUAGE_PENALTY
    return score
