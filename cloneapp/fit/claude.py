"""Has Claude read an offer, and judge the evidence for each of its requirements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, OnErrorOmit

from cloneapp.answering.cleaning import clean_text
from cloneapp.answering.events import Question
from cloneapp.corpus.dates import today
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import shorten
from cloneapp.corpus.snapshot import Corpus
from cloneapp.fit.claims import Claim, Finding, verify_quotation
from cloneapp.fit.report import MAX_ROWS
from cloneapp.fit.statements import describe_kind, split_statements
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, task
from cloneapp.resources import read_prompt
from cloneapp.settings import Settings

_MAX_TOKENS = 6000  # half of it is room for thinking
_MOST_REQUIREMENTS = 30
_MOST_SEARCHES = 4
_LONGEST_SEARCH = 120
_LONGEST_COPY = 300  # of a requirement, a condition or the title
_LONGEST_PASSAGE = 1500


@dataclass(frozen=True)
class Requirement:
    text: str
    essential: bool
    searches: tuple[str, ...]


@dataclass(frozen=True)
class Offer:
    """An offer as Claude read it. Its title and conditions are its own words, or empty."""

    title: str
    requirements: Sequence[Requirement]  # the essential first
    conditions: Mapping[str, str]


class _Asked(BaseModel):
    text: str
    essential: bool
    searches: list[str]


class _Conditions(BaseModel):
    location: str
    remote: str
    contract: str
    availability: str


class _Offer(BaseModel):
    title: str = ""
    requirements: list[_Asked]
    conditions: _Conditions


class _Claims(BaseModel):
    claims: list[OnErrorOmit[Claim]]  # a malformed claim leaves only its own row unjudged


def read_offer(model: Model, offer: Question, corpus: Corpus, allowance: Allowance) -> Offer:
    """Return what the offer asks for. Raises ModelFailed."""
    instructions = read_prompt("fit_requirements").format(
        language=offer.locale,
        languages=", ".join(corpus.written_locales),
        most=_MOST_REQUIREMENTS,
        rows=MAX_ROWS,
        searches=_MOST_SEARCHES,
    )
    model_name = corpus.settings.triage_model or corpus.settings.model
    request = task("requirements", model_name, _MAX_TOKENS, instructions, {"offer": offer.text})
    reply = model.structured(request, _Offer, allowance)
    written = " ".join(offer.text.split())

    def copied(words: str) -> str:
        words = " ".join(words.split())
        return shorten(words, _LONGEST_COPY) if words in written else ""

    requirements: dict[str, Requirement] = {}
    for asked in sorted(reply.requirements[: 2 * _MOST_REQUIREMENTS], key=lambda asked: not asked.essential):
        if text := clean_text(shorten(asked.text, _LONGEST_COPY), corpus, asked=offer.text).strip():
            searches = tuple(search[:_LONGEST_SEARCH] for search in asked.searches[:_MOST_SEARCHES])
            requirements.setdefault(text, Requirement(text, asked.essential, searches))
    conditions = {name: copied(words) for name, words in reply.conditions}
    return Offer(copied(reply.title), list(requirements.values())[:_MOST_REQUIREMENTS], conditions)


def judge(
    model: Model,
    requirements: Sequence[Requirement],
    passages: Sequence[Passage],
    settings: Settings,
    allowance: Allowance,
) -> dict[str, Finding]:
    """Return a finding for each requirement that the reply does not leave out, by its text. Raises ModelFailed."""
    by_id = dict(enumerate(filter(split_statements, dict.fromkeys(passages)), 1))
    by_number = {number: requirement.text for number, requirement in enumerate(requirements, 1)}
    material = {
        "today": str(today()),
        "requirements": [{"number": number, "text": text} for number, text in by_number.items()],
        "passages": [_describe(number, passage) for number, passage in by_id.items()],
    }
    request = task("verdicts", settings.model, _MAX_TOKENS, read_prompt("fit_verdicts"), material, settings.effort)
    reply = model.structured(request, _Claims, allowance)
    return {
        by_number[claim.requirement]: verify_quotation(claim, by_number[claim.requirement], by_id.get(claim.passage))
        for claim in reply.claims
        if claim.requirement in by_number
    }


def _describe(number: int, passage: Passage) -> dict[str, object]:
    """Return a passage as the model gets it, without code or other people's words."""
    text = "\n".join(statement.text for statement in split_statements(passage))
    if passage.document.kind != "persona":
        text = shorten(text, _LONGEST_PASSAGE)
    date = str(passage.document.date or "")
    return {"id": number, "kind": describe_kind(passage), "title": passage.label, "date": date, "text": text}
