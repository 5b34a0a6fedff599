"""Which of the visitors' wordings an answer reaches, going by the search that will answer them."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal

from cloneapp.answering import written
from cloneapp.answering.events import Question
from cloneapp.answering.reading import Reading, read_locally
from cloneapp.answering.written import WrittenAnswer, read_answer
from cloneapp.corpus.documents import Document, Passage, Section
from cloneapp.owner.inbox import MAX_WORDING_CHARS, Wording
from cloneapp.retrieval.search import Index

Reach = Literal[
    "answer",  # the wording gets the answer
    "related",  # it sees the answer first among the search results
    "none",  # it does not see it first
    "never",  # it cannot get the answer, even when ticked
]


def coverable(wordings: Iterable[Wording], index: Index) -> list[str]:
    """Return the texts of the wordings that an answer can be made to cover."""
    return [wording.text for wording, reading in _readings(wordings, index) if _can_cover(wording, reading)]


def preview(
    question: str,
    answer: str,
    wordings: Sequence[Wording],
    ticked: Collection[str],
    locale: str,
    index: Index,
    *,
    is_unlisted: bool,
) -> dict[str, Reach]:
    """Return what each wording would get with no key if the answer were published, by the ids used in `ticked`."""
    section = Section(heading=question, anchor="", text=answer)
    document = Document(
        "unlisted" if is_unlisted else "answer",
        path="",
        locale=locale,
        slug="",
        title="",
        body=answer,
        sections=(section,),
        translation_key="",
    )
    covered = coverable((wording for wording in wordings if wording.id in ticked), index)
    draft = read_answer(Passage(document, section), covered, index)
    readings = _readings(wordings, index)
    return {wording.id: _reach(wording, reading, draft, index) for wording, reading in readings}


def list_answered(wordings: Iterable[Wording], key: str, index: Index) -> list[Wording]:
    """Return those wordings that get the written answer with this id."""
    return [
        wording
        for wording, reading in _readings(wordings, index)
        if (found := written.find_answer(Question(wording.text, reading.locale), reading, index))
        and index.corpus.profile.answers[found].id == key
    ]


def _readings(wordings: Iterable[Wording], index: Index) -> Iterator[tuple[Wording, Reading]]:
    for wording in wordings:
        asked_in = wording.records[0].locale
        locale = asked_in if asked_in in index.corpus.locales else index.corpus.settings.default_locale
        yield wording, read_locally(Question(wording.text, locale), index, has_model=False)
        time.sleep(0.001)  # under gevent, other requests are served between two questions


def _can_cover(wording: Wording, reading: Reading) -> bool:
    """Tell whether a wording is short enough and reads as a question: not an attack, a greeting, a URL or an offer."""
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
    """Tell whether the wording is searched for, and found no answer the last time that it was asked."""
    searched_routes = {"experience", "opinion"}.intersection(index.corpus.settings.routes)
    return reading.verdict == "ok" and reading.route in searched_routes and wording.records[0].outcome == "deflect"
