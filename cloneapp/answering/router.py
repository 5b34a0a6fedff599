"""The router: a small model that knows every title reads the question, for guard, intent and query at once."""

from collections.abc import Sequence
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

from cloneapp.answering.events import MAX_QUESTION_CHARS, Question
from cloneapp.answering.reading import Reading, Verdict
from cloneapp.answering.wording import find_search_terms
from cloneapp.corpus.documents import Document
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.identify import LANGUAGES
from cloneapp.llm.model import Call, Model
from cloneapp.llm.requests import Allowance, Request, cached_block, task
from cloneapp.llm.response import ANY_CASE
from cloneapp.resources import read_prompt
from cloneapp.retrieval.catalogue import build_catalogue
from cloneapp.retrieval.query import Term, joined
from cloneapp.retrieval.search import Index
from cloneapp.settings import Settings

ROUTER_SECONDS = 8  # a small model takes up to 3 s, and longer on a schema's first use of the day
_MAX_TOKENS = 2000  # nearly all of it is room for a model whose thinking cannot be turned off
_MOST_PICKS = 4
_EARLIER_QUESTIONS = 3
_TEXT_CHARS = 500  # of each earlier turn, and of each text in the reply
_ADDED_TERM_WEIGHT = 0.6
_SHORTEST_OFFER_BYTES = 200
_DEFAULTS = {"route": "experience", "language": "", "query": "", "terms": [], "posts": []}


class _Reply(BaseModel):
    verdict: Annotated[Verdict, ANY_CASE]
    route: Annotated[Literal["experience", "meta", "opinion", "fit"], ANY_CASE]
    language: Annotated[str, ANY_CASE]
    query: str
    terms: list[str]
    posts: list[int]

    # Where no server enforces the schema, a model leaves out or garbles other fields. Its verdict still counts.

    @model_validator(mode="before")
    @classmethod
    def _use_defaults(cls, reply: Any) -> Any:
        return {**_DEFAULTS, **reply} if isinstance(reply, dict) else reply

    @field_validator(*_DEFAULTS, mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return validate(value)
        except ValidationError:
            return _DEFAULTS[str(info.field_name)]


def is_needed(question: Question, reading: Reading, settings: Settings) -> bool:
    """Tell whether the router reads this message. Shared words are no proof of understanding, so nearly all do."""
    is_settled = reading.verdict == "unsafe" or reading.route in ("greeting", "thanks", "url")
    return bool(settings.triage_model) and not is_settled and len(question.text) <= MAX_QUESTION_CHARS


def start(question: Question, matches: Sequence[Document], corpus: Corpus, model: Model, allowance: Allowance) -> Call:
    """Send the router's request, without waiting for its reply. Raise ModelFailed."""
    return model.start(build_request(question, matches, corpus, model), allowance)


def build_request(question: Question, matches: Sequence[Document], corpus: Corpus, model: Model) -> Request:
    """Return the router's request. `matches` are local search's best, for a catalogue that is cut short."""
    catalogue = build_catalogue(corpus)
    instructions = read_prompt("triage").format(
        name=corpus.name(corpus.settings.default_locale),
        languages=", ".join(corpus.written_locales),
        catalogue=catalogue.text,
    )
    system = [cached_block(instructions)]
    if older := catalogue.list_omitted_lines(matches):
        system.append({"type": "text", "text": "\n".join(["Older titles that may match:", *older])})
    material: dict[str, object] = {}
    if question.history:
        earlier = question.history[-_EARLIER_QUESTIONS:]
        material["earlier_questions"] = [turn.question[:_TEXT_CHARS] for turn in earlier]
        material["last_answer"] = earlier[-1].answer[:_TEXT_CHARS]
    if question.post:
        material["open_post"] = catalogue.find_entry(question.post).line
        if question.history and question.is_first_on_post:
            material["opened_since_last_question"] = True
    material["question"] = question.text
    request = task("triage", corpus.settings.triage_model, _MAX_TOKENS, "", material)
    return model.with_schema(replace(request, system=system, is_quick=True, seconds=ROUTER_SECONDS), _Reply)


def amend(local: Reading, call: Call, question: Question, index: Index) -> Reading:
    """Wait for the router, and return the local reading with its verdict, route, language, picks and search terms.

    Raise ModelFailed.
    """
    reply = call.parse(_Reply)
    corpus, catalogue = index.corpus, build_catalogue(index.corpus)
    language, locale = local.language, local.locale
    if (named := reply.language.partition("_")[0]) in LANGUAGES and not corpus.settings.pin_language:
        language = named
        locale = named if named in corpus.locales else question.locale

    entries = [catalogue.entries[n] for n in dict.fromkeys(reply.posts) if n in catalogue.entries][:_MOST_PICKS]
    picks = tuple(dict.fromkeys(corpus.for_reader(entry.versions, locale)[0] for entry in entries))
    is_on_open_post = question.post is not None and any(pick.is_version_of(question.post) for pick in local.picks)
    if local.passage and not is_on_open_post:  # a suggested question names its post
        picks = tuple(dict.fromkeys((*local.picks, *picks)))
    elif is_on_open_post:
        picks = picks or local.picks
    # The owner's answers share one document, so it is their questions that lead the search to the picked ones.
    rewording = " ".join([reply.query[:_TEXT_CHARS], *(entry.title for entry in entries if entry.kind == "answer")])

    # The visitor's own words stay, since a rewording can lose an acronym. What they refer back to is for the router.
    own = list(local.terms) if local.passage else find_search_terms(question.text, locale, index)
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
        verdict=reply.verdict,
        route=route,
        language=language,
        locale=locale,
        query=f"{question.text} {rewording}".strip(),
        terms=tuple(terms),
        picks=picks,
        passage=local.passage if picks[:1] == local.picks[:1] else None,
        is_routed=True,
    )


def _asks_about_a_skill(text: str, terms: Sequence[Term], picks: Sequence[Document]) -> bool:
    """Tell whether a message names something to look for, but is too short for the fit page."""
    return len(text.encode()) < _SHORTEST_OFFER_BYTES and (bool(picks) or any(term.name for term in terms))
