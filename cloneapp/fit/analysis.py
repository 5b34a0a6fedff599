"""Sets a job offer's requirements against the owner's writing, in at most two model calls."""

import logging
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

from cloneapp.answering.admission import admit
from cloneapp.answering.cleaning import clean_text
from cloneapp.answering.events import Done, Outcome, Question, Writer, cite
from cloneapp.answering.journal import Journal
from cloneapp.answering.reading import is_bare_url
from cloneapp.answering.status import announce_status
from cloneapp.answering.topics import find_facts
from cloneapp.clone import Clone
from cloneapp.corpus.dates import today
from cloneapp.corpus.prose import shorten
from cloneapp.fit import claude
from cloneapp.fit.claims import Finding
from cloneapp.fit.closest import closest
from cloneapp.fit.conditions import read_conditions, read_title
from cloneapp.fit.listed import lexicon_for
from cloneapp.fit.mentions import Mentions
from cloneapp.fit.offer_layout import CONDITIONS
from cloneapp.fit.overview import is_listed, sort_skills
from cloneapp.fit.report import MAX_ROWS, Condition, Report, Row, summary_of
from cloneapp.fit.requirements import Requirement, read_requirements
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, Cancelled, ModelFailed
from cloneapp.monitoring.stages import Stage
from cloneapp.retrieval.search import Hit, Index

log = logging.getLogger(__name__)
_MOST_LEFT_OUT_NAMED = 30
_HITS_EACH = 6  # for each search
_JUDGED_EACH = 3  # passages that the model gets for each requirement
_LONGEST_QUOTATION = 600

FitEvent = Stage | Report | Done


def analyse(clone: Clone, offer: Question) -> Generator[FitEvent, None, None]:
    """Yields the stages and the unfinished report as they come, and ends with a finished `Report`, then `Done`."""
    index, locale = clone.library.index(), offer.locale
    journal = Journal(clone, offer)
    allowance = clone.allowance(offer.id, offer.visitor, offer.cancelled)
    done = Done(outcome="error", text="", locale=locale, language=locale, route="fit")
    try:
        try:
            with admit(clone, offer, index, allowance, journal) as model:
                outcome, report = yield from _build_report(clone, offer, index, model, allowance, journal)
        except Cancelled:
            return
        except Exception as error:
            log.exception("Offer %s failed.", offer.id)
            journal.note(error)
            outcome, report = "error", Report(index.corpus.say(locale, "error"))
        journal.record_first_words()
        yield report
        done = _with_report(done, outcome, report)
        yield journal.close(done, allowance.spending.calls)
    finally:
        journal.close(replace(done, cut_short=True, cause="the visitor stopped or left"), allowance.spending.calls)
        announce_status(clone)


def _with_report(done: Done, outcome: Outcome, report: Report) -> Done:
    """The closing event, with the short form of the report that the owner's history keeps."""
    lines = [report.summary, *(f"- {row.requirement}: {row.verdict or '?'}" for row in report.rows)]
    sources = tuple(dict.fromkeys(row.source for row in report.rows if row.source))
    writer: Writer = "claude" if report.has_verdicts else "quotes"
    return replace(done, outcome=outcome, text="\n".join(lines), sources=sources, writer=writer)


def _build_report(
    clone: Clone, offer: Question, index: Index, model: Model | None, allowance: Allowance, journal: Journal
) -> Generator[FitEvent, None, tuple[Outcome, Report]]:
    """Reads the offer, finds a passage for each requirement, and has the model judge them if there is one."""
    corpus, locale = index.corpus, offer.locale
    if "fit" not in clone.settings.routes:
        return "deflect", Report(corpus.say(locale, "deflect_off"))
    if is_bare_url(offer.text):
        return "redirect", Report(corpus.say(locale, "redirect_url"))

    asked = read_requirements(offer.text, corpus.profile.phrases)
    conditions = read_conditions(offer.text, corpus.profile.phrases)
    if model:
        try:
            asked, copied_conditions = claude.read_offer(model, offer, corpus, allowance)
            conditions |= copied_conditions
        except ModelFailed as error:
            journal.note(error)
    requirements, left_out = asked[:MAX_ROWS], asked[MAX_ROWS:]
    yield journal.stage("query", terms=[search for one in requirements for search in (one.text, *one.searches)])
    if not requirements:
        return "redirect", Report(corpus.say(locale, "fit_nothing"))
    report = _unfinished_report(requirements, offer, index)
    yield report

    hits = _search(clone, offer, requirements, index, allowance)
    mentions = Mentions(index, locale, lexicon_for((one.text for one in requirements), index))
    findings = [closest(one.text, near, mentions, locale, index) for one, near in zip(requirements, hits, strict=True)]
    yield journal.stage("retrieve")

    if model:
        passages = [finding.passage for finding in findings if finding.passage]
        passages += [hit.passage for near in hits for hit in near[:_JUDGED_EACH]]
        try:
            judged = claude.judge(model, requirements, passages, locale, corpus, allowance)
            findings = [
                _finding_to_show(requirement, unjudged, by_model, mentions, index)
                for requirement, unjudged, by_model in zip(requirements, findings, judged, strict=True)
            ]
        except ModelFailed as error:
            journal.note(error)
    yield journal.stage("answer")

    rows = tuple(_with_finding(row, finding, locale, index) for row, finding in zip(report.rows, findings, strict=True))
    skills_found, skills_not_found = sort_skills(offer.text, mentions, locale, corpus)
    return "answer", replace(
        report,
        summary=summary_of(rows, len(left_out), locale, corpus),
        rows=rows,
        conditions=_beside_the_persona(conditions, offer, index),
        contact=_persona_on("contact", locale, index),
        finished=True,
        skills_found=skills_found,
        skills_not_found=skills_not_found,
        left_out=tuple(_reviewed(one.text, offer, index) for one in left_out[:_MOST_LEFT_OUT_NAMED]),
    )


def _unfinished_report(requirements: Sequence[Requirement], offer: Question, index: Index) -> Report:
    """The title, the date and the requirements, to show while the evidence is looked for."""
    return Report(
        summary=index.corpus.say(offer.locale, "fit_checking"),
        rows=tuple(Row(_reviewed(one.text, offer, index), essential=one.essential) for one in requirements),
        finished=False,
        title=_reviewed(read_title(offer.text, index.corpus.profile.phrases), offer, index),
        date=today().isoformat(),
    )


def _search(
    clone: Clone, offer: Question, requirements: Sequence[Requirement], index: Index, allowance: Allowance
) -> list[list[Hit]]:
    """The passages nearest to each requirement, by its words and its meaning. An opinion is no evidence."""
    meter = allowance.spending.meter if offer.may_spend else None
    vectors = clone.library.queries.embed(index, [requirement.text for requirement in requirements], meter)
    found = []
    for requirement, vector in zip(requirements, vectors, strict=True):
        searches = [index.vocabulary.terms(text, offer.locale) for text in (requirement.text, *requirement.searches)]
        rankings = [index.rank(offer.locale, terms, _HITS_EACH, vector) for terms in searches]
        # Each alternative's best passage comes before any alternative's second best.
        in_turn = [ranking[place] for place in range(_HITS_EACH) for ranking in rankings if place < len(ranking)]
        usable = {hit.passage: hit for hit in in_turn if hit.passage.document.kind != "opinion"}
        found.append(list(usable.values()))
    return found


def _finding_to_show(
    requirement: Requirement, unjudged: Finding, judged: Finding | None, mentions: Mentions, index: Index
) -> Finding:
    """The model's finding, unless it gave none, or calls missing what the persona lists."""
    if judged is None:
        return unjudged
    if judged.verdict == "none" and is_listed(requirement.text, mentions, index.corpus.profile.phrases):
        return unjudged
    return judged


def _with_finding(row: Row, finding: Finding, locale: str, index: Index) -> Row:
    source = cite(finding.passage, index.corpus, locale) if finding.passage else None
    quotation = finding.quotation if finding.verdict else shorten(finding.quotation, _LONGEST_QUOTATION)
    return replace(row, verdict=finding.verdict, quotation=quotation, source=source)


def _beside_the_persona(conditions: Mapping[str, str], offer: Question, index: Index) -> tuple[Condition, ...]:
    """What the offer and the persona each say of every condition."""
    return tuple(
        Condition(
            name, offer=_reviewed(conditions.get(name, ""), offer, index), mine=_persona_on(name, offer.locale, index)
        )
        for name in CONDITIONS
    )


def _persona_on(topic: str, locale: str, index: Index) -> str:
    facts = find_facts(topic, locale, index)
    return " ".join(fact.text for fact in facts).replace("`", "")


def _reviewed(text: str, offer: Question, index: Index) -> str:
    """Words from the offer or the model, after the same review as an answer."""
    return clean_text(text, index.corpus, asked=offer.text)
