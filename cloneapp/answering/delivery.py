"""Passes a writer's draft through the review, piece by piece, and says how it ended."""

from collections.abc import Generator
from dataclasses import replace

from cloneapp.answering.claude.prompt import canary
from cloneapp.answering.claude.writer import check_claims
from cloneapp.answering.events import Done, Draft, Event, Outcome, Text
from cloneapp.answering.journal import Journal
from cloneapp.answering.review import numbers
from cloneapp.answering.review.checks import Leak, Review
from cloneapp.answering.triage.reading import Reading
from cloneapp.clone import Clone
from cloneapp.llm.requests import Allowance, ModelFailed, ModelRefused, Pulse
from cloneapp.retrieval.search import Index


def close_draft(draft: Draft) -> None:
    """Ends the call to the model that is writing a draft, if there is one."""
    if isinstance(draft.pieces, Generator):
        draft.pieces.close()


def deliver(
    draft: Draft, clone: Clone, reading: Reading, index: Index, allowance: Allowance, journal: Journal
) -> Generator[Event, None, Done]:
    """Yields the draft as reviewed, and returns how it ended. Raises ModelFailed only while nothing has been shown."""
    settings, corpus, locale = clone.settings, index.corpus, reading.locale
    canary_word = canary(settings) if draft.is_by_model else ""
    review = Review(corpus, locale, draft.offered, canary=canary_word, asked=reading.query)
    is_held_back = settings.strict_review and draft.is_by_model
    language = reading.language if draft.is_by_model else locale
    base = Done("answer", text="", language=language, locale=locale, route=reading.route, writer=draft.writer)

    def stock_reply(outcome: Outcome, cause: str = "") -> Done:
        """The site's own words for an outcome, in place of the draft."""
        was_shown = bool(review.text) and not is_held_back
        return replace(base, outcome=outcome, text=corpus.say(locale, outcome), retracted=was_shown, cause=cause)

    replacement = None
    has_broken_off = False
    try:
        yield from _stream(draft, review, journal, is_held_back=is_held_back)
    except Leak:
        replacement = stock_reply("refuse", "the model began to repeat its instructions")
    except ModelFailed as error:
        if is_held_back or not review.text:  # nothing has been shown, so another writer can take over
            raise
        journal.note(error)
        has_broken_off = True
        if isinstance(error, ModelRefused):
            replacement = stock_reply("error")
    outcome: Outcome = "error" if has_broken_off else draft.outcome
    if not replacement and not review.text.strip():
        if outcome == "answer":
            raise ModelFailed("the model wrote nothing")
        replacement = stock_reply(outcome)
    writing_seconds = journal.lap() - review.seconds

    if is_held_back and not replacement and clone.model:
        is_supported = yield from check_claims(review.text, draft.context, settings, clone.model, allowance)
        if is_supported:
            journal.words_shown()
            yield Text(review.text, tuple(review.sources), frozenset(review.links), outcome)
        else:
            replacement = stock_reply("deflect", "the strict review found an unsupported claim")
    if replacement and not replacement.retracted:
        journal.words_shown()
        yield Text(replacement.text, outcome=replacement.outcome)

    unverified: tuple[str, ...] = ()
    if draft.is_by_model and not replacement:
        unverified = numbers.unverified(review.text, draft.context)
    yield journal.stage("answer", writing_seconds, writer=draft.writer)
    yield journal.stage("review", review.seconds + journal.lap(), removed=review.removed, unverified=unverified)
    return replacement or replace(
        base,
        outcome=outcome,
        text=review.text.rstrip(),
        sources=tuple(review.sources),
        links=frozenset(review.links),
        cut_short=has_broken_off or draft.cut_short,
        unverified=unverified,
    )


def _stream(draft: Draft, review: Review, journal: Journal, *, is_held_back: bool) -> Generator[Event, None, None]:
    """Feeds every piece to the review. Yields the text that may be shown, and otherwise a pulse."""

    def event_for(text: Text | None) -> Event:
        if not text or is_held_back:
            return Pulse()
        journal.words_shown()
        return replace(text, outcome=draft.outcome)

    try:
        for piece in draft.pieces:
            yield event_for(review.feed(piece))
    except ModelFailed as error:
        if review.text and not isinstance(error, ModelRefused):
            yield event_for(review.feed("", cut_short=True))
        raise
    finally:
        close_draft(draft)
    yield event_for(review.feed("", last=True, cut_short=draft.cut_short))
