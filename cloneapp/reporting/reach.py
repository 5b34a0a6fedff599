"""Which of the visitors' wordings an answer reaches, going by the search that will answer them."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal

from cloneapp.answering import written
from cloneapp.answering.events import Question
from cloneapp.answering.reading import Reading, read_locally
from cloneapp.answering.written import WrittenAnswer, read_answer
from cloneapp.corpus.documents import Document, Passage, Section
from cloneapp.reporting.inbox import MAX_WORDING_CHARS, Wording
from cloneapp.retrieval.search import Index

Reach = Literal[
    "answer",  # the wording gets the answer
    "related",  # it sees the answer first among the search results
    "none",  # it does not see it first
    "never",  # it cannot get the answer, even when ticked
]


def coverable(wordings: Iterable[Wording], locale: str, index: Index) -> list[str]:
    """The texts of those wordings that an answer can be made to cover."""
    return [wording.text for wording, reading in _readings(wordings, locale, index) if _can_cover(wording, reading)]


def preview(
    question: str, answer: str, wordings: Sequence[Wording], ticked: Collection[str], locale: str, index: Index
) -> dict[str, Reach]:
    """What each wording would get with no key if the answer were published. `ticked` and the keys are their ids."""
    section = Section(heading=question, anchor="", text=answer)
    document = Document(
        "answer", path="", locale=locale, slug="", title="", body=answer, sections=(section,), translation_key=""
    )
    covered = coverable((wording for wording in wordings if wording.id in ticked), locale, index)
    draft = read_answer(Passage(document, section), covered, index)
    readings = _readings(wordings, locale, index)
    return {wording.id: _reach(wording, reading, draft, index) for wording, reading in readings}


def answered_by_latest(wordings: Iterable[Wording], locale: str, index: Index) -> list[Wording]:
    """Those wordings that now get the last answer in the locale's file."""
    files = (note for note in index.corpus.profile.notes if note.path == f"content/answers/{locale}.md")
    latest = {Passage(file, file.sections[-1]).url for file in files if file.sections}
    return [
        wording
        for wording, reading in _readings(wordings, locale, index)
        if (found := written.find_answer(Question(wording.text, reading.locale), reading, index))
        and found.url in latest
    ]


def _readings(wordings: Iterable[Wording], locale: str, index: Index) -> Iterator[tuple[Wording, Reading]]:
    for wording in wordings:
        yield wording, read_locally(Question(wording.text, locale), index, has_model=False)
        time.sleep(0.001)  # under gevent, other requests are served between two questions


def _can_cover(wording: Wording, reading: Reading) -> bool:
    """Whether it is short enough, and is read as a question: not as an attack, a greeting, an address or an offer."""
    return bool(reading.query) and len(wording.text) <= MAX_WORDING_CHARS


def _reach(wording: Wording, reading: Reading, draft: WrittenAnswer, index: Index) -> Reach:
    if not _can_cover(wording, reading):
        return "never"
    if found := written.find_answer(Question(wording.text, reading.locale), reading, index, draft):
        return "answer" if found == draft.passage else "none"
    near = written.find_near(reading, index, draft)
    if not near or near[0].passage != draft.passage:
        return "none"
    return "related" if near[0].is_clear or _gets_search_results(wording, reading, index) else "none"


def _gets_search_results(wording: Wording, reading: Reading, index: Index) -> bool:
    """Whether the wording is searched for, and found no answer the last time that it was asked."""
    searched_routes = {"experience", "opinion"}.intersection(index.corpus.settings.routes)
    return reading.verdict == "ok" and reading.route in searched_routes and wording.records[0].outcome == "deflect"
