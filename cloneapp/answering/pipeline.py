"""The one path that every question takes: guard, intent, query, retrieve, answer, review."""

import logging
from collections.abc import Generator
from dataclasses import replace

from cloneapp.answering import meta, related, saved
from cloneapp.answering.claude import writer as claude
from cloneapp.answering.claude.prompt import Prompt, build_prompt, keep
from cloneapp.answering.delivery import deliver, fixed
from cloneapp.answering.events import Done, Draft, Event, Question, Sources, Text
from cloneapp.answering.journal import Journal
from cloneapp.answering.quotes import writer as quotes
from cloneapp.answering.quotes.picking import known_passages
from cloneapp.answering.suggestions import suggestions
from cloneapp.answering.triage import local as triage
from cloneapp.answering.triage import router
from cloneapp.answering.triage.reading import Reading
from cloneapp.clone import Clone
from cloneapp.llm.requests import ModelFailed
from cloneapp.retrieval.search import Hit, Index

log = logging.getLogger(__name__)


def answer(clone: Clone, question: Question) -> Generator[Event, None, None]:
    """Ends with exactly one `Done`, whatever happens. Closing it early closes the call to the model."""
    journal, index = Journal(clone, question), clone.library.index()
    broken = Done("error", index.corpus.say(question.locale, "error"), question.locale, question.locale)
    try:
        try:
            done = yield from _stages(clone, question, index, journal)
        except Exception as error:
            log.exception("Question %s failed.", question.id)
            journal.note(error)
            done = replace(broken, retracted=True)
        if done.sources:
            yield Sources(done.sources)
        if done.outcome in ("deflect", "redirect", "refuse") or done.route == "greeting":
            asked = [question.text, *(turn.question for turn in question.history)]
            done = replace(done, suggestions=suggestions(index, done.locale, 3, but=asked))
        yield journal.close(done)
    finally:
        journal.close(replace(broken, text="", cut_short=True, cause="the visitor stopped or left"))


def _stages(clone: Clone, question: Question, index: Index, journal: Journal) -> Generator[Event, None, Done]:
    if clone.model and question.visitor and (done := saved.find(clone.store, question, index)):
        yield journal.stage("answer", writer="saved")
        journal.words_shown()
        yield Text(done.text, done.sources, done.links)
        return done

    reading = yield from _sort(clone, question, index, journal)
    if draft := _without_searching(clone, question, reading, index):
        return (yield from deliver(draft, clone, reading, index, journal))

    hits = _passages(clone, question, reading, index, journal)
    kept = keep(hits)
    yield journal.stage("retrieve", hits=[_describe(hit, hit in kept) for hit in hits])

    if clone.model and question.may_spend:
        prompt = build_prompt(question, reading, kept, index)
        try:
            draft = claude.write(prompt, clone.model, journal.tab, journal.deadline)
            done = yield from deliver(draft, clone, reading, index, journal)
            saved.keep(clone.store, question, index, done)
            return done
        except ModelFailed as error:  # before the first word, so quotes can take over
            journal.note(error)
    if reading.by == "model":  # quotes must hold what the visitor asked, not what a model added
        reading = triage.read(question, index, has_model=False)
    draft = quotes.write(question, reading, hits, index)
    done = yield from deliver(draft, clone, reading, index, journal)
    return replace(done, related=related.nearest(question, reading, hits, index)) if done.outcome == "deflect" else done


def preview(clone: Clone, question: Question) -> Prompt:
    """What Claude would be sent, with no call to a chat model."""
    index = clone.library.index()
    reading = triage.read(question, index, has_model=True)
    hits = _passages(clone, question, reading, index, Journal(clone, question)) if reading.terms else []
    return build_prompt(question, reading, keep(hits), index)


def _sort(clone: Clone, question: Question, index: Index, journal: Journal) -> Generator[Event, None, Reading]:
    """Guard, intent and query: locally, then by one model call unless the question is plain."""
    has_model = bool(clone.model and question.may_spend)
    result = triage.read(question, index, has_model=has_model)
    guard_seconds, intent_seconds, query_seconds = journal.lap(), 0.0, 0.0
    if result.needs_router and clone.model and clone.settings.triage_model and question.may_spend:
        try:
            result = yield from router.ask_model(question, result, index, clone.model, journal.tab)
        except ModelFailed as error:
            journal.note(error)
    yield journal.stage("guard", guard_seconds + journal.lap(), verdict=result.safety, by=result.by)
    yield journal.stage("intent", intent_seconds, route=result.route, language=result.language)
    subjects = list(dict.fromkeys(term.word for term in result.terms if term.subject))
    yield journal.stage("query", query_seconds, query=result.query, terms=subjects)
    return result


def _passages(clone: Clone, question: Question, reading: Reading, index: Index, journal: Journal) -> list[Hit]:
    meter, k = journal.tab.meter if question.may_spend else None, clone.settings.top_k
    hits = clone.library.search(index, reading.locale, reading.query, reading.terms, k, meter)
    first = known_passages(reading, index)
    hits = [*(Hit(passage, 1.0, 1.0) for passage in first), *(hit for hit in hits if hit.passage not in first)][:k]
    return [hit for hit in hits if "opinion" in clone.settings.routes or hit.passage.document.kind != "opinion"]


def _without_searching(clone: Clone, question: Question, reading: Reading, index: Index) -> Draft | None:
    corpus, route, locale = index.corpus, reading.route, reading.locale
    if reading.safety == "unsafe":
        return fixed("refuse", corpus.say(locale, "refuse"))
    if reading.safety == "off_topic":
        return fixed("redirect", corpus.say(locale, "redirect"))
    if route in ("greeting", "thanks"):
        return fixed("answer", corpus.say(locale, route))
    if route == "url":
        return fixed("redirect", corpus.say(locale, "redirect_url"))
    if route not in clone.settings.routes:
        return fixed("deflect", corpus.say(locale, "deflect_off"))
    if route == "fit":
        return fixed("redirect", corpus.say(locale, "redirect_fit"))
    if route == "meta":
        return fixed("answer", meta.describe(question.text, locale, index, clone.library.embedder))
    return None


def _describe(hit: Hit, kept: bool) -> dict[str, object]:
    passage = hit.passage
    return {
        "path": passage.document.path,
        "heading": passage.section.heading,
        "score": round(hit.score, 3),
        "kept": kept,
    }
