"""Sets a job offer's requirements against the owner's writing, in at most two model calls."""

import logging
import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from cloneapp.answering.affording import affordable_model
from cloneapp.answering.events import Done, Outcome, Question, Source
from cloneapp.answering.journal import Journal
from cloneapp.answering.quotes.evidence import Excerpt, excerpt, lines_naming
from cloneapp.answering.quotes.facts import Fact, facts_on
from cloneapp.answering.review.checks import Review, cite
from cloneapp.answering.status import announce_status
from cloneapp.answering.triage import offers, topics
from cloneapp.answering.triage.local import is_bare_url
from cloneapp.answering.triage.offers import CONDITIONS, MAX_REQUIREMENTS, Requirement
from cloneapp.clone import Clone
from cloneapp.corpus.documents import Passage, passages_of
from cloneapp.corpus.prose import own_sentences, shorten
from cloneapp.fit.claims import Claim, Finding, Verdict, check, is_evidence
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, ModelFailed, Pulse, task
from cloneapp.monitoring.stages import Stage
from cloneapp.resources import prompt_text
from cloneapp.retrieval.query import words_of
from cloneapp.retrieval.search import Hit, Index

log = logging.getLogger(__name__)
_PASSAGES_EACH = 3
_MAX_TOKENS = 6000  # half of it is room for thinking
_CREDENTIALS = ("leadership", "education", "languages")


@dataclass(frozen=True)
class Row:
    requirement: str
    essential: bool
    verdict: Verdict | None = None
    quotation: str = ""
    source: Source | None = None


@dataclass(frozen=True)
class Condition:
    name: str
    offer: str
    mine: str


@dataclass(frozen=True)
class Report:
    """All of it is plain text. An unfinished report has its requirements and nothing else."""

    summary: str
    rows: tuple[Row, ...] = ()
    conditions: tuple[Condition, ...] = ()
    contact: str = ""
    finished: bool = True


FitEvent = Stage | Pulse | Report | Done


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
    claims: list[Claim]


def analyse(clone: Clone, offer: Question) -> Generator[FitEvent, None, None]:
    """Ends with a finished `Report`, then `Done`."""
    journal, index, locale = Journal(clone, offer), clone.library.index(), offer.locale
    allowance = clone.allowance(offer.id, offer.visitor)
    done = Done("error", "", locale, locale, "fit")
    try:
        try:
            outcome, report = yield from _analyse(clone, offer, index, allowance, journal)
        except Exception as error:
            log.exception("Offer %s failed.", offer.id)
            journal.note(error)
            outcome, report = "error", Report(index.corpus.say(locale, "error"))
        journal.words_shown()
        yield report
        lines = [report.summary, *(f"- {row.requirement}: {row.verdict or '?'}" for row in report.rows)]
        sources = tuple(dict.fromkeys(row.source for row in report.rows if row.source))
        writer = "claude" if any(row.verdict for row in report.rows) else "quotes"
        done = replace(done, outcome=outcome, text="\n".join(lines), sources=sources, writer=writer)
        yield journal.close(done, allowance.spending.calls)
    finally:
        journal.close(replace(done, cut_short=True, cause="the visitor stopped or left"), allowance.spending.calls)
        announce_status(clone)


def _analyse(
    clone: Clone, offer: Question, index: Index, allowance: Allowance, journal: Journal
) -> Generator[FitEvent, None, tuple[Outcome, Report]]:
    corpus, locale, phrases = index.corpus, offer.locale, index.corpus.profile.phrases
    if "fit" not in clone.settings.routes:
        return "deflect", Report(corpus.say(locale, "deflect_off"))
    if is_bare_url(offer.text):
        return "redirect", Report(corpus.say(locale, "redirect_url"))

    model = affordable_model(clone, offer, index, journal)
    requirements, stated = (offers.read_requirements(offer.text, phrases), offers.read_conditions(offer.text, phrases))
    try:
        if model:
            requirements, stated = yield from _read_offer(model, offer, stated, index, allowance)
    except ModelFailed as error:
        journal.note(error)
    yield journal.stage("query", terms=[search for r in requirements for search in r.searches])
    if not requirements:
        return "redirect", Report(corpus.say(locale, "fit_nothing"))
    rows = [Row(_reviewed(requirement.text, offer, index), requirement.essential) for requirement in requirements]
    yield Report(corpus.say(locale, "fit_checking"), tuple(rows), finished=False)

    hits = _search(clone, offer, requirements, index, allowance)
    yield journal.stage("retrieve")
    findings = None
    try:
        if model:
            findings = yield from _judge(model, requirements, hits, locale, index, allowance)
    except ModelFailed as error:
        journal.note(error)
    findings = findings or [_closest(r, found, locale, index) for r, found in zip(requirements, hits, strict=True)]
    yield journal.stage("answer")

    rows = [
        replace(
            row, verdict=f.verdict, quotation=f.quotation, source=cite(f.passage, corpus, locale) if f.passage else None
        )
        for row, f in zip(rows, findings, strict=True)
    ]

    def mine(topic: str) -> str:
        return " ".join(fact.text for fact in facts_on(topic, corpus.persona(locale).document, index))

    conditions = (Condition(name, _reviewed(stated.get(name, ""), offer, index), mine(name)) for name in CONDITIONS)
    return "answer", Report(_summary(rows, locale, index), tuple(rows), tuple(conditions), mine("contact"))


def _read_offer(
    model: Model, offer: Question, stated: dict[str, str], index: Index, allowance: Allowance
) -> Generator[Pulse, None, tuple[list[Requirement], dict[str, str]]]:
    corpus, settings = index.corpus, index.corpus.settings
    instructions = prompt_text("fit_requirements").format(
        language=offer.locale, languages=", ".join(corpus.written_locales)
    )
    request = task(
        "requirements", settings.triage_model or settings.model, _MAX_TOKENS, instructions, {"offer": offer.text}
    )
    read = yield from model.structured(request, _Offer, allowance)
    asked = sorted((r for r in read.requirements if r.text.strip()), key=lambda r: not r.essential)
    requirements = [
        Requirement(shorten(r.text, 240), r.essential, (r.text[:240], *(search[:120] for search in r.searches[:4])))
        for r in asked[:MAX_REQUIREMENTS]
    ]
    text = " ".join(offer.text.split())
    copied = {name: shorten(words, 200) for name, words in read.conditions if words and " ".join(words.split()) in text}
    return requirements, stated | copied


def _search(
    clone: Clone, offer: Question, requirements: Sequence[Requirement], index: Index, allowance: Allowance
) -> list[list[Hit]]:
    meter = allowance.spending.meter if offer.may_spend else None
    vectors = clone.library.queries.embed(index, [requirement.text for requirement in requirements], meter)
    found = []
    for requirement, vector in zip(requirements, vectors, strict=True):
        rankings = [
            index.rank(offer.locale, index.vocabulary.terms(s, offer.locale), 4, vector) for s in requirement.searches
        ]
        # Each alternative's best passage comes before any alternative's second best.
        in_turn = [ranking[place] for place in range(4) for ranking in rankings if place < len(ranking)]
        usable = {hit.passage: hit for hit in in_turn if hit.passage.document.kind != "opinion"}
        found.append(list(usable.values()))
    return found


def _judge(
    model: Model,
    requirements: Sequence[Requirement],
    hits: Sequence[Sequence[Hit]],
    locale: str,
    index: Index,
    allowance: Allowance,
) -> Generator[Pulse, None, list[Finding]]:
    settings = index.corpus.settings
    personas = (index.corpus.persona(locale).document, *index.corpus.untranslated_personas(locale))
    persona = [passage for document in personas for passage in passages_of(document)]
    passages = dict(
        enumerate(dict.fromkeys([*persona, *(h.passage for found in hits for h in found[:_PASSAGES_EACH])]), 1)
    )
    material = {
        "requirements": [{"number": number, "text": r.text} for number, r in enumerate(requirements, 1)],
        "passages": [_material(number, passage) for number, passage in passages.items()],
    }
    request = task("verdicts", settings.model, _MAX_TOKENS, prompt_text("fit_verdicts"), material, settings.effort)
    reply = yield from model.structured(request, _Claims, allowance)
    findings = {c.requirement: check(c, passages.get(c.passage), index.corpus.profile.phrases) for c in reply.claims}
    return [findings.get(number, Finding("none")) for number in range(1, len(requirements) + 1)]


def _material(number: int, passage: Passage) -> dict[str, object]:
    """Only the owner's own sentences: code and other people's words are no evidence."""
    document, text = passage.document, " ".join(own_sentences(passage.text))
    text = text if document.kind == "persona" else shorten(text, 1500)
    return {"id": number, "kind": document.kind, "title": passage.label, "date": str(document.date or ""), "text": text}


def _closest(requirement: Requirement, hits: Sequence[Hit], locale: str, index: Index) -> Finding:
    """The persona's line, even one that says "never", is closer than any post."""
    phrases, persona = index.corpus.profile.phrases, index.corpus.persona(locale).document
    own: list[Fact] = []
    found: list[Excerpt] = []
    for search in requirement.searches:
        terms = index.vocabulary.terms(re.sub(r"\b\d+\b", " ", search), locale)
        names = [term for term in terms if term.name]
        # An offer names several things in one line, so any one of them is close enough to show.
        for wanted in ([[name] for name in names] or [terms])[:4]:
            subject = [term for term in wanted if term.subject]
            own += lines_naming(subject, locale, index.corpus)
            excerpts = filter(None, (excerpt(hit.passage, subject) for hit in hits))
            found += [one for one in excerpts if one.held and one.held == words_of(subject)]
    subject = [term for term in index.vocabulary.terms(requirement.text, locale) if term.subject]
    match = topics.match(requirement.text, subject, locale, index)
    asked = [name for name in match.names[:1] if name in phrases.topics and (match.is_sure or name in _CREDENTIALS)]
    own += [fact for topic in asked for fact in facts_on(topic, persona, index)]
    closest: Sequence[Fact | Excerpt] = own or found
    best = min(closest, key=lambda line: not is_evidence(line.text, line.passage, phrases), default=None)
    return Finding(None, best.text, best.passage) if best else Finding(None)


def _reviewed(text: str, offer: Question, index: Index) -> str:
    review = Review(index.corpus, offer.locale, {}, "", asked=offer.text)
    review.feed(text, last=True)
    return review.text


def _summary(rows: Sequence[Row], locale: str, index: Index) -> str:
    """Counted here, from the checked rows, so that it cannot say more than they do."""
    say, verdicts = index.corpus.say, [row.verdict for row in rows]
    if not any(verdicts):
        return say(locale, "fit_no_verdict")
    counts = {verdict: verdicts.count(verdict) for verdict in ("shown", "partly", "none")}
    gaps = "; ".join(row.requirement.rstrip(".。") for row in rows if row.essential and row.verdict == "none")
    parts = [say(locale, "fit_summary", count=len(rows), **counts), gaps and say(locale, "fit_gaps", gaps=gaps)]
    return " ".join(filter(None, [*parts, say(locale, "fit_caveat") * bool(counts["none"])]))
