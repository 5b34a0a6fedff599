"""Passes a writer's draft through the review, piece by piece, and says how it ended."""

from collections.abc import Generator
from dataclasses import replace

from cloneapp.answering.claude.prompt import canary
from cloneapp.answering.claude.writer import check_claims
from cloneapp.answering.events import Done, Draft, Event, Outcome, Text
from cloneapp.answering.journal import Journal
from cloneapp.answering.review import numbers as figures
from cloneapp.answering.review.checks import Leak, Review
from cloneapp.answering.triage.reading import Reading
from cloneapp.clone import Clone
from cloneapp.llm.requests import Allowance, ModelFailed, ModelRefused, Pulse
from cloneapp.retrieval.search import Index


def close(draft: Draft) -> None:
    """Ends the call to the model that is writing a draft, if there is one."""
    if isinstance(draft.pieces, Generator):
        draft.pieces.close()


def deliver(
    draft: Draft, clone: Clone, reading: Reading, index: Index, allowance: Allowance, journal: Journal
) -> Generator[Event, None, Done]:
    """Yields the draft as reviewed, and returns how it ended. Raises ModelFailed only while nothing has been shown."""
    settings, corpus, locale = clone.settings, index.corpus, reading.locale
    review = Review(corpus, locale, draft.offered, canary(settings) if draft.is_by_model else "", reading.query)
    held = settings.strict_review and draft.is_by_model
    language = reading.language if draft.is_by_model else locale
    done = Done("answer", "", language, locale, reading.route, draft.writer)

    def instead(outcome: Outcome, cause: str = "") -> Done:
        shown = bool(review.text) and not held
        return replace(done, outcome=outcome, text=corpus.say(locale, outcome), retracted=shown, cause=cause)

    replacement = None
    try:
        yield from _stream(draft, review, journal, held)
    except Leak:
        replacement = instead("refuse", "the model began to repeat its instructions")
    except ModelFailed as error:
        if held or not review.text:
            raise
        journal.note(error)
        draft.outcome, draft.cut_short = "error", True
        replacement = instead("error") if isinstance(error, ModelRefused) else None
    if not replacement and not review.text.strip():
        if draft.outcome == "answer":
            raise ModelFailed("the model wrote nothing")
        replacement = instead(draft.outcome)
    writing_seconds = journal.lap() - review.seconds

    if held and not replacement and clone.model:
        is_supported = yield from check_claims(review.text, draft.context, settings, clone.model, allowance)
        if is_supported:
            journal.words_shown()
            yield Text(review.text, tuple(review.sources), frozenset(review.links), draft.outcome)
        else:
            replacement = instead("deflect", "the strict review found an unsupported claim")
    if replacement and not replacement.retracted:
        journal.words_shown()
        yield Text(replacement.text, outcome=replacement.outcome)
    unverified = figures.unverified(review.text, draft.context) if draft.is_by_model and not replacement else ()
    yield journal.stage("answer", writing_seconds, writer=draft.writer)
    yield journal.stage("review", review.seconds + journal.lap(), removed=review.removed, unverified=unverified)
    return replacement or replace(
        done,
        outcome=draft.outcome,
        text=review.text.rstrip(),
        sources=tuple(review.sources),
        links=frozenset(review.links),
        cut_short=draft.cut_short,
        unverified=unverified,
    )


def _stream(draft: Draft, review: Review, journal: Journal, held: bool) -> Generator[Event, None, None]:
    def shown(text: Text | None) -> Event:
        if not text or held:
            return Pulse()
        journal.words_shown()
        return replace(text, outcome=draft.outcome)

    try:
        for piece in draft.pieces:
            yield shown(review.feed(piece))
    except ModelFailed as error:
        if review.text and not isinstance(error, ModelRefused):
            yield shown(review.feed("", cut_short=True))
        raise
    finally:
        close(draft)
    yield shown(review.feed("", last=True, cut_short=draft.cut_short))
