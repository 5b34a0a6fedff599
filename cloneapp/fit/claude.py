"""The two model calls of a fit report: reading the offer, and judging the evidence."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel, OnErrorOmit

from cloneapp.answering.events import Question
from cloneapp.corpus.documents import Passage, passages_of
from cloneapp.corpus.prose import own_sentences, shorten
from cloneapp.corpus.snapshot import Corpus
from cloneapp.fit.claims import Claim, Finding, check_claim
from cloneapp.fit.conditions import as_plain_condition
from cloneapp.fit.report import MAX_ROWS
from cloneapp.fit.requirements import LONGEST_REQUIREMENT, Requirement
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, task
from cloneapp.resources import prompt_text

_MAX_TOKENS = 6000  # half of it is room for thinking
_MOST_REQUIREMENTS = 30
_MOST_SEARCHES = 4
_LONGEST_SEARCH = 120
_LONGEST_PASSAGE = 1500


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
    requirements: list[_Asked]
    conditions: _Conditions


class _Claims(BaseModel):
    claims: list[OnErrorOmit[Claim]]  # a malformed claim leaves only its own row unjudged


def read_offer(
    model: Model, offer: Question, corpus: Corpus, allowance: Allowance
) -> tuple[list[Requirement], dict[str, str]]:
    """Returns the requirements, the essential first, and the conditions that really are the offer's own words."""
    instructions = prompt_text("fit_requirements").format(
        language=offer.locale,
        languages=", ".join(corpus.written_locales),
        most=_MOST_REQUIREMENTS,
        rows=MAX_ROWS,
        searches=_MOST_SEARCHES,
    )
    model_name = corpus.settings.triage_model or corpus.settings.model
    request = task("requirements", model_name, _MAX_TOKENS, instructions, {"offer": offer.text})
    reply = model.structured(request, _Offer, allowance)
    requirements = [_requirement(asked) for asked in reply.requirements if asked.text.strip()]
    requirements.sort(key=lambda requirement: not requirement.essential)
    conditions = {}
    for name, words in reply.conditions:
        if words.strip() and _on_one_line(words) in _on_one_line(offer.text):
            conditions[name] = as_plain_condition(words)
    return requirements[:_MOST_REQUIREMENTS], conditions


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def _requirement(asked: _Asked) -> Requirement:
    searches = tuple(search[:_LONGEST_SEARCH] for search in asked.searches[:_MOST_SEARCHES])
    return Requirement(shorten(asked.text, LONGEST_REQUIREMENT), asked.essential, searches)


def judge(
    model: Model,
    requirements: Sequence[Requirement],
    found: Iterable[Passage],
    locale: str,
    corpus: Corpus,
    allowance: Allowance,
) -> list[Finding | None]:
    """Returns a checked finding for each requirement, or None for one that the reply leaves out."""
    personas = (corpus.persona(locale).document, *corpus.untranslated_personas(locale))
    persona = [passage for document in personas for passage in passages_of(document)]
    others = (passage for passage in found if passage.document.kind != "persona" and own_sentences(passage.text))
    passages = dict(enumerate(dict.fromkeys([*persona, *others]), 1))
    numbered = dict(enumerate(requirements, 1))
    material = {
        "requirements": [{"number": number, "text": asked.text} for number, asked in numbered.items()],
        "passages": [_material(number, passage) for number, passage in passages.items()],
    }
    settings = corpus.settings
    request = task("verdicts", settings.model, _MAX_TOKENS, prompt_text("fit_verdicts"), material, settings.effort)
    reply = model.structured(request, _Claims, allowance)
    findings = {}
    for claim in reply.claims:
        findings[claim.requirement] = check_claim(claim, passages.get(claim.passage), corpus.profile.phrases)
    return [findings.get(number) for number in numbered]


def _material(number: int, passage: Passage) -> dict[str, object]:
    """A passage as the model gets it, without code or other people's words."""
    document = passage.document
    text = " ".join(own_sentences(passage.text))
    if document.kind != "persona":
        text = shorten(text, _LONGEST_PASSAGE)
    return {"id": number, "kind": document.kind, "title": passage.label, "date": str(document.date or ""), "text": text}
