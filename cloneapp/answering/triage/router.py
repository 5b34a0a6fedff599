"""The router: a small model that knows every title reads the question, for guard, intent and query at once."""

import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from cloneapp.answering.events import Question
from cloneapp.answering.triage.reading import Reading, Safety
from cloneapp.corpus.documents import Document
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.identify import LANGUAGES
from cloneapp.llm.model import Model
from cloneapp.llm.replies import ANY_CASE
from cloneapp.llm.requests import Allowance, ModelFailed, NotAffordable, Pulse, Request, ServiceFailed, task
from cloneapp.monitoring.faults import FAILURES_IN_A_ROW
from cloneapp.resources import prompt_text
from cloneapp.retrieval.catalogue import catalogue_of
from cloneapp.retrieval.query import Term, joined
from cloneapp.retrieval.search import Index
from cloneapp.store import counters
from cloneapp.store.database import Store, StoreUnavailable

ROUTER_SECONDS = 3
_MAX_TOKENS = 2000  # nearly all of it is room for thinking
_MOST_PICKS = 4
_EARLIER_QUESTIONS = 3
_TEXT_CHARS = 500  # of each earlier turn, and of each text in the reply
_ADDED_TERM_WEIGHT = 0.6
_SHORTEST_OFFER_BYTES = 200
_FAILURES_KEY = "router/failures"
_FAILURES_SECONDS = 7 * 86_400
_DEFAULTS = {"route": "experience", "language": "", "query": "", "terms": [], "posts": []}


class _Reply(BaseModel):
    verdict: Annotated[Safety, ANY_CASE]
    route: Annotated[Literal["experience", "meta", "opinion", "fit"], ANY_CASE]
    language: Annotated[str, ANY_CASE]
    query: str
    terms: list[str]
    posts: list[int]

    # Where no server enforces the schema, a model leaves out or garbles other fields. Its verdict still counts.

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, reply: Any) -> Any:
        return {**_DEFAULTS, **reply} if isinstance(reply, dict) else reply

    @field_validator(*_DEFAULTS, mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return validate(value)
        except ValidationError:
            return _DEFAULTS[str(info.field_name)]


def ask(
    question: Question,
    local: Reading,
    matches: Sequence[Document],
    index: Index,
    model: Model,
    allowance: Allowance,
    store: Store,
) -> Generator[Pulse, None, Reading]:
    """Yields pulses, the first as soon as the request is on its way, and returns `local` as the router amends it.

    `matches` are local search's best, for a catalogue that is cut short. Raises ModelFailed.
    """
    allowance = replace(allowance, deadline=min(allowance.deadline, time.monotonic() + ROUTER_SECONDS))
    try:
        reply = yield from model.structured(_request(question, matches, index.corpus), _Reply, allowance)
    except NotAffordable:
        raise
    except ModelFailed as error:
        is_lasting = isinstance(error, ServiceFailed) and error.fault != "failing"  # then it is known by its own name
        if not is_lasting:
            with suppress(StoreUnavailable):
                counters.increment(store, _FAILURES_KEY, _FAILURES_SECONDS)
        raise ModelFailed(f"the router failed: {error}") from None
    with suppress(StoreUnavailable):
        if counters.current(store, _FAILURES_KEY)[0]:
            counters.forget(store, _FAILURES_KEY)
    return _amended(local, reply, question, index)


def keeps_failing(store: Store) -> bool:
    """Whether the router's last few calls all failed, in whichever workers."""
    try:
        return counters.current(store, _FAILURES_KEY)[0] >= FAILURES_IN_A_ROW
    except StoreUnavailable:
        return False


def _request(question: Question, matches: Sequence[Document], corpus: Corpus) -> Request:
    catalogue = catalogue_of(corpus)
    instructions = prompt_text("triage").format(
        name=corpus.name(corpus.settings.default_locale),
        languages=", ".join(corpus.written_locales),
        catalogue=catalogue.text,
    )
    # The blank line at the end is for llama-server, which joins blocks with nothing between.
    system = [{"type": "text", "text": f"{instructions}\n\n", "cache_control": {"type": "ephemeral"}}]
    if older := catalogue.lines_left_out(matches):
        system.append({"type": "text", "text": "\n".join(["Older titles that may match:", *older])})
    material: dict[str, object] = {}
    if question.history:
        earlier = question.history[-_EARLIER_QUESTIONS:]
        material["earlier_questions"] = [turn.question[:_TEXT_CHARS] for turn in earlier]
        material["last_answer"] = earlier[-1].answer[:_TEXT_CHARS]
    if question.post:
        material["open_post"] = catalogue.entry_of(question.post).line
    material["question"] = question.text
    return replace(task("triage", corpus.settings.triage_model, _MAX_TOKENS, "", material), system=system)


def _amended(local: Reading, reply: _Reply, question: Question, index: Index) -> Reading:
    """The local reading, with the router's verdict, route, language, picks and search terms."""
    corpus, catalogue = index.corpus, catalogue_of(index.corpus)
    language, locale = local.language, local.locale
    if (named := reply.language.partition("_")[0]) in LANGUAGES and not corpus.settings.pin_language:
        language = named
        locale = named if named in corpus.locales else question.locale

    entries = [catalogue.entries[n] for n in dict.fromkeys(reply.posts) if n in catalogue.entries][:_MOST_PICKS]
    picks = tuple(dict.fromkeys(corpus.for_reader(entry.versions, locale)[0] for entry in entries))
    if local.is_about_open_post and not picks:
        picks = local.picks
    is_about_open_post = question.post is not None and bool(picks) and picks[0].is_version_of(question.post)
    is_overruled = local.is_about_open_post and not is_about_open_post
    # The owner's answers share one document, so it is their questions that lead the search to the picked ones.
    rewording = " ".join([reply.query[:_TEXT_CHARS], *(entry.title for entry in entries if entry.kind == "answer")])

    # The visitor's own words stay, since a rewording can lose an acronym. What they refer back to is for the router.
    own = index.vocabulary.terms(question.text, locale) if question.history else list(local.terms)
    added = [
        replace(term, weight=term.weight * _ADDED_TERM_WEIGHT)
        for term in index.vocabulary.terms(" ".join(reply.terms)[:_TEXT_CHARS], locale)
    ]
    terms = joined(own, [replace(term, name=False) for term in (*index.vocabulary.terms(rewording, locale), *added)])
    route = reply.route
    if route == "fit" and _asks_about_a_skill(question.text, own, picks):
        route = "experience"
    return replace(
        local,
        safety=reply.verdict,
        route=route,
        language=language,
        locale=locale,
        query=f"{question.text} {rewording}".strip(),
        terms=tuple(terms),
        picks=picks,
        named=None if is_overruled else local.named,
        is_about_open_post=is_about_open_post,
        by="model",
    )


def _asks_about_a_skill(text: str, terms: Sequence[Term], picks: Sequence[Document]) -> bool:
    """Whether a message names something to look for, but is too short for the form that checks an offer."""
    return len(text.encode()) < _SHORTEST_OFFER_BYTES and (bool(picks) or any(term.name for term in terms))
