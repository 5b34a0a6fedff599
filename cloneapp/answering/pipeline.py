"""The one path that every question takes: guard, intent, query, retrieve, answer, review."""

import logging
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from cloneapp.answering import early, fixed, related, retrieve, saved
from cloneapp.answering.affording import affordable_model
from cloneapp.answering.claude import writer as claude
from cloneapp.answering.claude.passages import worth_reading
from cloneapp.answering.claude.prompt import Prompt, build_prompt
from cloneapp.answering.delivery import deliver
from cloneapp.answering.early import EarlyStart
from cloneapp.answering.events import Done, Draft, Event, Question, Sources, Text
from cloneapp.answering.journal import Journal
from cloneapp.answering.quotes import writer as quotes
from cloneapp.answering.status import announce_status
from cloneapp.answering.suggestions import next_questions
from cloneapp.answering.triage import local, offered, open_post, router
from cloneapp.answering.triage.reading import Reading
from cloneapp.clone import Clone
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, ModelFailed, NotAffordable
from cloneapp.retrieval.embedders import Meter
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

    @property
    def meter(self) -> Meter | None:
        return self.allowance.spending.meter if self.question.may_spend else None


def answer(clone: Clone, question: Question) -> Generator[Event, None, None]:
    """Yields a question's events. The last is its only `Done`, whatever happens. Closing it closes every call."""
    journal = Journal(clone, question)
    index = clone.library.index()
    allowance = clone.allowance(question.id, question.visitor)
    broken = Done("error", index.corpus.say(question.locale, "error"), language=question.locale, locale=question.locale)
    try:
        try:
            done = yield from _steps(_Context(clone, question, index, allowance, journal))
        except Exception as error:
            log.exception("Question %s failed.", question.id)
            journal.note(error)
            done = replace(broken, retracted=True)
        if done.sources:
            yield Sources(done.sources)
        done = replace(done, suggestions=next_questions(question, done, index))
        yield journal.close(done, allowance.spending.calls)
    finally:
        left = replace(broken, text="", cut_short=True, cause="the visitor stopped or left")
        journal.close(left, allowance.spending.calls)
        if question.may_spend:
            announce_status(clone)


def preview(clone: Clone, question: Question) -> Prompt:
    """What Claude would be sent on the local reading, with no call to a chat model."""
    index = clone.library.index()
    reading = _read_locally(question, index, has_model=True)
    hits = retrieve.passages(reading, clone.library, index, clone.spending(question.id, question.visitor).meter)
    return build_prompt(question, reading, worth_reading(hits), index)


def _steps(context: _Context) -> Generator[Event, None, Done]:
    """The six steps, in order. A saved answer to an example question needs none of them."""
    clone, question, index, journal = context.clone, context.question, context.index, context.journal
    if clone.model and (done := saved.find(clone.store, question, index)):
        yield journal.stage("answer", writer="saved")
        journal.words_shown()
        yield Text(done.text, done.sources, done.links)
        return done
    model = affordable_model(clone, question, index, journal)

    with ExitStack() as open_calls:
        # 1 to 3: guard, intent and query. The question is read locally, and the router amends that reading.
        reading = local_reading = _read_locally(question, index, has_model=model is not None)
        started = None
        if model and reading.needs_router and clone.settings.triage_model:
            reading, started = yield from _route(context, model, local_reading, open_calls)
        fate = early.fate(started, reading)
        if started and fate == "cancelled":
            started.cancel()
            started = None
        yield from _report_reading(reading, fate, journal)
        if draft := fixed.reply(question, reading, index, clone.library.embedder):
            return (yield from _deliver(context, draft, reading))

        # 4: retrieve.
        hits = started.hits if started else _retrieve(context, reading)
        yield journal.stage("retrieve", hits=retrieve.describe(hits, worth_reading(hits)))

        # 5 and 6: answer and review, piece by piece.
        if not model:
            return (yield from _deliver(context, quotes.write(question, reading, hits, index), reading, hits))
        try:
            draft = started.draft if started else _write(context, model, reading, hits)
            done = yield from _deliver(context, draft, reading, hits)
        except ModelFailed as error:  # before the first word, so quotes can take over
            journal.note(error)
            if reading.by == "local":  # no model has judged the question, so our own guard must
                local_reading = _read_locally(question, index, has_model=False)
            return (yield from _fall_back_on_quotes(context, local_reading, error))
        saved.save(clone.store, question, index, done)
        return done


def _read_locally(question: Question, index: Index, *, has_model: bool) -> Reading:
    reading = offered.read(question, index) or local.read(question, index, has_model=has_model)
    return open_post.amend(reading, question, index)


def _route(
    context: _Context, model: Model, reading: Reading, open_calls: ExitStack
) -> Generator[Event, None, tuple[Reading, EarlyStart | None]]:
    """Asks the router, and lets Claude start meanwhile. Returns the reading to go by, and the start if any."""
    clone, question, index, allowance = context.clone, context.question, context.index, context.allowance
    matches = retrieve.matches_for_router(reading, clone.library, index, context.meter)
    routing = router.ask(question, reading, matches, index, model, allowance, clone.store)
    open_calls.enter_context(closing(routing))
    started = None
    try:
        next(routing)  # its request is on its way
        if early.is_allowed(reading, clone.settings.routes):
            started = early.start(question, reading, _retrieve(context, reading), index, model, allowance)
        if started:
            open_calls.callback(started.cancel)
        reading = yield from routing
    except ModelFailed as error:  # the local reading serves, and the writer's own markers guard
        context.journal.note(error)
    return reading, started


def _report_reading(reading: Reading, early_start: early.Fate, journal: Journal) -> Iterator[Event]:
    """Yields the first three stages. One reading does them all, so the first is given all of its time."""
    subjects = list(dict.fromkeys(term.word for term in reading.terms if term.subject))
    picks = [pick.path for pick in reading.picks]
    yield journal.stage("guard", verdict=reading.safety, by=reading.by)
    yield journal.stage("intent", route=reading.route, language=reading.language)
    yield journal.stage("query", query=reading.query, terms=subjects, picks=picks, early_start=early_start)


def _retrieve(context: _Context, reading: Reading) -> list[Hit]:
    return retrieve.passages(reading, context.clone.library, context.index, context.meter)


def _write(context: _Context, model: Model, reading: Reading, hits: list[Hit]) -> Draft:
    prompt = build_prompt(context.question, reading, worth_reading(hits), context.index)
    return claude.write(prompt, model, context.allowance)


def _fall_back_on_quotes(context: _Context, reading: Reading, failure: ModelFailed) -> Generator[Event, None, Done]:
    """Answers without Claude. `reading` is the local one: quotes must hold what the visitor asked, and no more."""
    if draft := fixed.reply(context.question, reading, context.index, context.clone.library.embedder):
        return (yield from _deliver(context, draft, reading))
    hits = _retrieve(context, reading)
    draft = quotes.write(context.question, reading, hits, context.index)
    if draft.outcome == "deflect" and not isinstance(failure, NotAffordable):
        draft = fixed.service_failed(reading, context.index)
    return (yield from _deliver(context, draft, reading, hits))


def _deliver(
    context: _Context, draft: Draft, reading: Reading, hits: list[Hit] | None = None
) -> Generator[Event, None, Done]:
    """Passes a draft through the review. A search that ends with no answer offers its nearest passages."""
    done = yield from deliver(draft, context.clone, reading, context.index, context.allowance, context.journal)
    if hits is not None and done.outcome in ("deflect", "error") and not done.cut_short:
        return replace(done, related=related.nearest(context.question, reading, hits, context.index))
    if not draft.is_by_model and done.outcome != "refuse":
        return replace(done, related=related.beside_a_reply(done.sources, reading, context.index))
    return done
