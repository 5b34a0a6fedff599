"""The early start: Claude begins on the local reading while the router is still at work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cloneapp.answering.claude import writer as claude
from cloneapp.answering.claude.passages import worth_reading
from cloneapp.answering.claude.prompt import build_prompt
from cloneapp.answering.delivery import close_draft
from cloneapp.answering.events import Draft, Question
from cloneapp.answering.triage.reading import Reading
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, NotAffordable
from cloneapp.retrieval.search import Hit, Index

Fate = Literal["none", "kept", "cancelled"]
_CONFIDENT_COVERAGE = 0.4  # of the question's subject, in one of the passages


@dataclass(frozen=True)
class EarlyStart:
    """A draft whose request is under way. Its text gathers unread until it is delivered or cancelled."""

    reading: Reading
    hits: list[Hit]
    draft: Draft

    def cancel(self) -> None:
        """Closes the request upstream, if it is still open, and pays for what it used."""
        close_draft(self.draft)


def is_allowed(reading: Reading, routes: Sequence[str]) -> bool:
    """Whether the question looks harmless, and is one for Claude to answer."""
    is_for_claude = reading.route in ("experience", "opinion") and reading.route in routes
    return is_for_claude and reading.safety == "ok" and not reading.suspicious


def start(
    question: Question, reading: Reading, hits: list[Hit], index: Index, model: Model, allowance: Allowance
) -> EarlyStart | None:
    """Sends Claude's request if local search is confident, since a cancelled start is paid for."""
    best_hits = worth_reading(hits)
    needs_passage = not reading.topics and reading.form == "plain"  # otherwise the persona or the digest answers
    if needs_passage and not any(hit.coverage >= _CONFIDENT_COVERAGE for hit in best_hits):
        return None
    draft = claude.write(build_prompt(question, reading, best_hits, index), model, allowance)
    try:
        next(iter(draft.pieces))  # the first piece is empty, and comes once the request is on its way
    except NotAffordable:  # the router's reservation may be all that is in the way
        return None
    return EarlyStart(reading, hits, draft)


def fate(started: EarlyStart | None, routed: Reading) -> Fate:
    """A start is kept if the router's reading would have led to the same answer."""
    if not started:
        return "none"
    is_same_question = (routed.route, routed.language) == (started.reading.route, started.reading.language)
    documents = [hit.passage.document for hit in worth_reading(started.hits)]
    if routed.is_about_open_post:  # one passage of the post is too little to speak for all of it
        documents = documents[:1]
    has_first_pick = not routed.picks or routed.picks[0] in documents
    return "kept" if routed.safety == "ok" and is_same_question and has_first_pick else "cancelled"
