"""The one path that every question takes: guard, intent, query, retrieve, answer, review."""

import logging
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from cloneapp.answering import approved, reader, retrieve, router, saved
from cloneapp.answering.admission import admit
from cloneapp.answering.canned import canned_reply
from cloneapp.answering.events import Done, Event, Question, Sources, Text
from cloneapp.answering.journal import Journal
from cloneapp.answering.prompt import Prompt, build_prompt
from cloneapp.answering.reading import Reading, read_locally
from cloneapp.answering.status import announce_status
from cloneapp.answering.suggestions import suggest_next_questions
from cloneapp.answering.writer import Draft, NothingToShow
from cloneapp.background import NEW_QUESTIONS
from cloneapp.clone import Clone
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, Cancelled, ModelFailed, NotAffordable
from cloneapp.retrieval.search import Hit, Index

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Context:
    """What stays the same through one question's steps."""

    clone: Clone
    question: Question
    index: Index
    allowance: Allowance
    journal: Journal

    def retrieve(self, reading: Reading) -> list[Hit]:
        meter = self.allowance.spending.meter if self.question.may_spend else None
        return retrieve.find_passages(self.question, reading, self.clone.library, self.index, meter)

    def start_draft(self, prompt: Prompt, model: Model) -> Draft:
        return Draft(prompt, self.question, self.index.corpus, model, self.allowance)


@dataclass(frozen=True)
class _EarlyStart:
    """A draft that Claude began on the local reading, while the router was still at work."""

    reading: Reading
    hits: list[Hit]
    draft: Draft


def answer(clone: Clone, question: Question) -> Generator[Event, None, None]:
    """Yield a question's events, of which the last is its only `Done`.

    Closing the generator, or setting `question.cancelled`, closes every call and ends it without a `Done`.
    """
    journal = Journal(clone, question)
    index = clone.library.index()
    allowance = clone.allowance(question.id, question.visitor, question.cancelled)
    broken = Done("error", index.corpus.say(question.locale, "error"), language=question.locale, locale=question.locale)
    try:
        try:
            done = yield from journal.watch(_run_stages(_Context(clone, question, index, allowance, journal)))
        except Cancelled:
            return
        except Exception as error:
            log.exception("Question %s failed.", question.id)
            journal.note(error)
            done = replace(broken, retracted=True)
        if done.sources:
            yield Sources(done.sources)
        done = replace(done, suggestions=suggest_next_questions(question, done, index))
        yield journal.close(done, allowance.spending.calls)
    finally:
        left = replace(broken, text="", cut_short=True, cause="the visitor stopped or left")
        journal.close(left, allowance.spending.calls)
        if question.may_spend:
            announce_status(clone)


def find_ready_reply(clone: Clone, question: Question, index: Index) -> Done | None:
    """Return a reply that costs nothing, since it is approved, declined or saved."""
    return approved.find(question, index) or saved.find(clone, question, index)


def preview(clone: Clone, question: Question) -> Prompt:
    """Return what Claude would be sent on the local reading, with no call to a chat model."""
    index = clone.library.index()
    reading = read_locally(question, index, has_model=True)
    meter = clone.spending(question.id, question.visitor).meter
    return build_prompt(
        question, reading, retrieve.find_passages(question, reading, clone.library, index, meter), index
    )


def _run_stages(context: _Context) -> Generator[Event, None, Done]:
    """Run the six stages in order. A reply that the owner has settled, or a saved one, needs none of them."""
    clone, question, index, journal = context.clone, context.question, context.index, context.journal
    if done := find_ready_reply(clone, question, index):
        yield journal.stage("answer", writer=done.writer)
        yield Text(done.text, done.sources, done.links, done.outcome)
        return done

    with ExitStack() as cleanup:
        model = cleanup.enter_context(admit(clone, question, index, context.allowance, journal))
        NEW_QUESTIONS.wait()

        # Guard, intent and query: the question is read locally, and the router amends that reading.
        reading, early = read_locally(question, index, has_model=model is not None), None
        if model and router.is_needed(question, reading, clone.settings):
            reading, early = _route(context, model, reading, cleanup)
        kept = early if early and _keep_or_cancel(context, early, reading) else None
        yield from _report_reading(reading, "kept" if kept else "cancelled" if early else "none", journal)
        if done := canned_reply(question, reading, index):
            return (yield from _deliver(done, journal))

        # Retrieve.
        hits = kept.hits if kept else context.retrieve(reading)
        yield journal.stage("retrieve", hits=retrieve.describe(hits))

        # Answer and review: the nearest writing as it stands, or Claude's sentences as each one passes the check.
        if not model:
            return (yield from _deliver(reader.show_nearest(question, reading, hits, index), journal))
        try:
            return (yield from _write(context, model, reading, hits, kept.draft if kept else None))
        except NothingToShow as nothing:
            return (yield from _deliver(_fall_back(context, reading, nothing), journal))


def _write(
    context: _Context, model: Model, reading: Reading, hits: list[Hit], draft: Draft | None
) -> Generator[Event, None, Done]:
    """Stream Claude's checked answer, from an early draft if there is one. Raise NothingToShow."""
    question, index, journal = context.question, context.index, context.journal
    try:
        draft = draft or context.start_draft(build_prompt(question, reading, hits, index), model)
    except ModelFailed as error:
        journal.note(error)
        raise NothingToShow("deflect") from None
    done = yield from draft.stream(reading, journal)
    if done.outcome == "deflect":
        return replace(done, related=reader.find_nearest(question, reading, hits, index))
    if not journal.withheld:
        saved.save(context.clone, question, index, done)
    return done


def _route(context: _Context, model: Model, local: Reading, cleanup: ExitStack) -> tuple[Reading, _EarlyStart | None]:
    """Ask the router, and let Claude start meanwhile. Return the reading to go by, and the early start if any."""
    question, index, early = context.question, context.index, None
    try:
        matches = retrieve.find_uncatalogued(local, context.clone.library, index, context.allowance.spending.meter)
        with closing(router.start(question, matches, index.corpus, model, context.allowance)) as call:
            if early := _start_early(context, model, local):
                cleanup.callback(early.draft.close)
            return router.amend(local, call, question, index), early
    except ModelFailed as error:  # the local reading serves, and the writer's own markers guard
        context.journal.note(error, step="the router")
        return local, early


def _start_early(context: _Context, model: Model, reading: Reading) -> _EarlyStart | None:
    """Send Claude's request if local search is confident, and the budget could bear its being cancelled."""
    is_for_claude = reading.route in ("experience", "opinion") and reading.route in context.clone.settings.routes
    if not is_for_claude or not context.allowance.spending.can_pay_twice:
        return None
    hits = context.retrieve(reading)
    if not retrieve.is_confident(context.question, reading, hits, context.index):
        return None
    try:
        prompt = build_prompt(context.question, reading, hits, context.index)
        return _EarlyStart(reading, hits, context.start_draft(prompt, model))
    except NotAffordable:
        return None


def _keep_or_cancel(context: _Context, early: _EarlyStart, routed: Reading) -> bool:
    """Keep an early start if it reads the question as the router does, and holds all that its first pick would give."""
    is_kept = routed.verdict == "ok" and (routed.route, routed.language) == (
        early.reading.route,
        early.reading.language,
    )
    if is_kept and routed.is_routed and routed.picks and not early.draft.prompt.holds_whole(routed.picks[0]):
        wanted = build_prompt(context.question, routed, context.retrieve(routed), context.index)
        is_kept = wanted.list_excerpts(routed.picks[0]) <= early.draft.prompt.list_excerpts(routed.picks[0])
    if not is_kept:
        early.draft.close()
    return is_kept


def _report_reading(reading: Reading, early_start: str, journal: Journal) -> Iterator[Event]:
    """Yield the first three stages. One reading does them all, so the first is given all of its time."""
    subjects = list(dict.fromkeys(term.word for term in reading.terms if term.subject))
    picks = [pick.path for pick in reading.picks]
    yield journal.stage("guard", verdict=reading.verdict, by="model" if reading.is_routed else "local")
    yield journal.stage("intent", route=reading.route, language=reading.language)
    yield journal.stage("query", query=reading.query, terms=subjects, picks=picks, early_start=early_start)


def _fall_back(context: _Context, reading: Reading, nothing: NothingToShow) -> Done:
    """Reply without Claude, after it failed or wrote nothing that the writing supports."""
    question, index = context.question, context.index
    if nothing.outcome in ("redirect", "refuse"):
        done = reading.reply(nothing.outcome, index.corpus.say(reading.locale, nothing.outcome))
        return replace(done, retracted=nothing.was_shown)
    if not reading.is_routed:  # no model has judged the question, so our own guard must
        reading = read_locally(question, index, has_model=False)
    done = canned_reply(question, reading, index) or reader.show_nearest(
        question, reading, context.retrieve(reading), index
    )
    if nothing.outcome == "error" and done.outcome == "deflect" and not (done.related or done.actions):
        done = reading.reply("error", index.corpus.say(reading.locale, "error_service"))  # the writing is not to blame
    return replace(done, retracted=nothing.was_shown)


def _deliver(done: Done, journal: Journal) -> Generator[Event, None, Done]:
    """Yield a reply that is ready as a whole, and needs no check."""
    if not done.retracted:
        yield Text(done.text, done.sources, done.links, done.outcome)
    yield journal.stage("answer", writer=done.writer)
    yield journal.stage("review")
    return done
