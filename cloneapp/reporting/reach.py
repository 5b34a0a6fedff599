"""Which of the visitors' wordings an answer reaches, going by the search that will answer them."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal

from cloneapp.answering.events import Question
from cloneapp.answering.quotes import written
from cloneapp.answering.quotes.answers import WrittenAnswer, written_answer
from cloneapp.answering.triage import local
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.documents import Document, Passage, Section
from cloneapp.reporting.inbox import MAX_WORDING_CHARS, Wording
from cloneapp.retrieval.search import Index

# It gets the answer; sees it first among the search results; does not see it; or cannot get it, even when ticked.
Reach = Literal["answer", "related", "none", "never"]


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
    draft = written_answer(Passage(document, section), covered, index)
    readings = _readings(wordings, locale, index)
    return {wording.id: _reach(wording, reading, draft, index) for wording, reading in readings}


def answered_by_latest(wordings: Iterable[Wording], locale: str, index: Index) -> list[Wording]:
    """Those wordings that now get the last answer in the locale's file."""
    files = (note for note in index.corpus.profile.notes if note.path == f"content/answers/{locale}.md")
    latest = {Passage(file, file.sections[-1]).url for file in files if file.sections}
    return [
        wording
        for wording, reading in _readings(wordings, locale, index)
        if (found := written.answer_to(reading, index)) and found.url in latest
    ]


def _readings(wordings: Iterable[Wording], locale: str, index: Index) -> Iterator[tuple[Wording, Reading]]:
    for wording in wordings:
        yield wording, local.read(Question(wording.text, locale), index, has_model=False)
        time.sleep(0.001)  # under gevent, other requests are served between two questions


def _can_cover(wording: Wording, reading: Reading) -> bool:
    """An attack, a greeting, a bare address or an offer is not read as a question, and so has no text."""
    return bool(reading.text) and len(wording.text) <= MAX_WORDING_CHARS


def _reach(wording: Wording, reading: Reading, draft: WrittenAnswer, index: Index) -> Reach:
    if not _can_cover(wording, reading):
        return "never"
    if found := written.answer_to(reading, index, draft):
        return "answer" if found == draft.passage else "none"
    near = written.answers_near(reading, index, draft)
    searched_routes = {"experience", "opinion"}.intersection(index.corpus.settings.routes)
    is_searched = reading.safety == "ok" and reading.route in searched_routes
    gets_search_results = is_searched and wording.records[0].outcome == "deflect"
    is_first = bool(near) and near[0].passage == draft.passage
    return "related" if is_first and (near[0].is_clear or gets_search_results) else "none"
