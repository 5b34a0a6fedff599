"""The answers that the owner has written, each with the ways in which its question is put."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from cloneapp.answering.quotes.likeness import Phrasing, phrasing_of
from cloneapp.answering.triage import topics
from cloneapp.background import offload
from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.sections import headings
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import tokenize

_OPENING_CHARS = 200


@dataclass(frozen=True, eq=False)
class WrittenAnswer:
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


_answers_by_index: WeakKeyDictionary[Index, list[WrittenAnswer]] = WeakKeyDictionary()  # let go with its index


def written_answers(locale: str, index: Index, draft: WrittenAnswer | None = None) -> list[WrittenAnswer]:
    """The owner's answers: the reader's language first, then the latest. A draft replaces one to the same question."""
    files = [document for document in index.corpus.profile.notes if document.kind == "answer"]
    if files and index not in _answers_by_index:
        _answers_by_index[index] = offload(lambda: [one for file in files for one in _answers_in(file, index)])
    answers = _answers_by_index.get(index, [])
    if draft:
        answers = [draft, *(answer for answer in answers if answer.question.words != draft.question.words)]
    return sorted(answers, key=lambda answer: answer.passage.document.locale != locale)


def written_answer(passage: Passage, wordings: Sequence[str], index: Index) -> WrittenAnswer:
    """The answer in a passage whose heading is its question."""
    locale = passage.document.locale
    question = phrasing_of(passage.section.heading, locale, index)
    opening = f"{question.text} {passage.text[:_OPENING_CHARS]}"
    likely_topics = () if index.meanings else topics.match(question.text, question.subject, locale, index).names
    return WrittenAnswer(
        passage=passage,
        question=question,
        wordings=tuple(phrasing_of(wording, locale, index) for wording in wordings),
        opening=opening,
        tokens=frozenset(tokenize(opening, locale)),
        topic=likely_topics[0] if likely_topics else "",
    )


def markdown_of(passage: Passage) -> str:
    """An answer as the owner wrote it. A passage's own text has lost its links, and may be only a part."""
    document = passage.document
    section_anchors = {section.anchor for section in document.sections}
    all_headings = list(headings(document.body))
    own = next(heading for heading in all_headings if heading.anchor == passage.section.anchor)
    lines = document.body.split("\n")
    end = len(lines)
    for heading in all_headings:
        if heading.line > own.line and (heading.level <= own.level or heading.anchor in section_anchors):
            end = heading.line
            break
    return "\n".join(lines[own.line + 1 : end]).strip("\n")


def _answers_in(document: Document, index: Index) -> Iterator[WrittenAnswer]:
    """The latest first. A later answer to a question corrects the earlier one, and takes over its wordings."""
    openings: dict[str, Passage] = {}
    for section in document.sections:
        if section.heading:
            openings.setdefault(section.anchor, Passage(document, section))
    latest: dict[tuple[str, ...], WrittenAnswer] = {}
    for anchor, passage in openings.items():
        answer = written_answer(passage, document.wordings.get(anchor, ()), index)
        if earlier := latest.pop(answer.question.words, None):
            answer = replace(answer, wordings=(*earlier.wordings, *answer.wordings))
        latest[answer.question.words] = answer
    return reversed(latest.values())
