"""Sets a job offer against the owner's writing: judged by Claude, or else line by line with no verdict."""

import logging
from collections.abc import Generator, Sequence
from dataclasses import replace

from cloneapp.answering.admission import admit
from cloneapp.answering.events import Done, Outcome, Question, Writer, cite
from cloneapp.answering.journal import Journal
from cloneapp.answering.reading import is_bare_url
from cloneapp.answering.status import announce_status
from cloneapp.answering.topics import find_facts
from cloneapp.clone import Clone
from cloneapp.corpus.dates import today
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import shorten
from cloneapp.fit import claude
from cloneapp.fit.claims import Finding, check_findings
from cloneapp.fit.evidence import EvidenceSearch
from cloneapp.fit.report import MAX_ROWS, Condition, Evidence, Report, Row, summarize
from cloneapp.fit.statements import Statement, list_career_passages
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, Cancelled, ModelFailed
from cloneapp.monitoring.stages import Stage
from cloneapp.retrieval.search import Index

log = logging.getLogger(__name__)
_HITS_EACH = 6  # for each search
_JUDGED_EACH = 3  # passages that the model gets for each requirement
_LONGEST_QUOTATION = 600

FitEvent = Stage | Report | Done


def analyse(clone: Clone, offer: Question) -> Generator[FitEvent, None, None]:
    """Yield the stages and the unfinished report as they come, then the finished `Report`, then `Done`."""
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
        done = _attach_report(done, outcome, report)
        yield journal.close(done, allowance.spending.calls)
    finally:
        journal.close(replace(done, cut_short=True, cause="the visitor stopped or left"), allowance.spending.calls)
        announce_status(clone)


def _attach_report(done: Done, outcome: Outcome, report: Report) -> Done:
    """Return the closing event with a short form of the report, which the owner's history keeps."""
    rows = [row for row in report.rows if row.source or not report.is_line_by_line]
    lines = [report.summary, *(f"- {row.requirement}: {row.verdict or row.quotation or '?'}" for row in rows)]
    sources = tuple(dict.fromkeys(evidence.source for row in rows for evidence in row.evidence))
    writer: Writer = "claude" if report.has_verdicts else "quotes"
    return replace(done, outcome=outcome, text="\n".join(lines), sources=sources, writer=writer)


def _build_report(
    clone: Clone, offer: Question, index: Index, model: Model | None, allowance: Allowance, journal: Journal
) -> Generator[FitEvent, None, tuple[Outcome, Report]]:
    """Have Claude read and judge the offer. With no model, or one that cannot read it, go line by line."""
    corpus, locale = index.corpus, offer.locale
    if "fit" not in clone.settings.routes:
        return "deflect", Report(corpus.say(locale, "deflect_off"))
    if is_bare_url(offer.text):
        return "redirect", Report(corpus.say(locale, "redirect_url"))

    read = None
    if model:
        try:
            read = claude.read_offer(model, offer, corpus, allowance)
        except ModelFailed as error:
            journal.note(error)
    if not model or not read:
        return "answer", (yield from _report_line_by_line(offer, index, journal))

    requirements, left_out = read.requirements[:MAX_ROWS], read.requirements[MAX_ROWS:]
    yield journal.stage("query", terms=[search for one in requirements for search in (one.text, *one.searches)])
    if not requirements:
        return "redirect", Report(corpus.say(locale, "fit_nothing"))
    rows = tuple(Row(one.text, one.essential) for one in requirements)
    report = Report(corpus.say(locale, "fit_checking"), rows, finished=False, title=read.title, date=str(today()))
    yield report

    nearest = _find_evidence([row.requirement for row in rows], offer, index)
    passages = [statement.passage for statements in nearest for statement in statements]
    passages += _search_passages(clone, offer, requirements, index, allowance)
    yield journal.stage("retrieve")

    findings: dict[str, Finding] = {}
    try:
        findings = _judge(model, requirements, passages, locale, index, allowance)
    except ModelFailed as error:
        journal.note(error)
    yield journal.stage("answer")

    rows = tuple(
        _fill_row(row, findings.get(row.requirement), statements, locale, index)
        for row, statements in zip(rows, nearest, strict=True)
    )
    return "answer", replace(
        report,
        summary=summarize(rows, len(left_out), locale, corpus),
        rows=rows,
        conditions=tuple(
            Condition(name, words, mine=_quote_persona(name, locale, index)) for name, words in read.conditions.items()
        ),
        contact=_quote_persona("contact", locale, index),
        finished=True,
        left_out=tuple(one.text for one in left_out),
    )


def _report_line_by_line(offer: Question, index: Index, journal: Journal) -> Generator[FitEvent, None, Report]:
    """Give every line of the offer a row, as written, with the owner's words beside those that they bear on."""
    lines = [line.strip() for line in offer.text.splitlines() if line.strip()]
    yield journal.stage("query", terms=[])
    found = _find_evidence(lines, offer, index)
    yield journal.stage("retrieve")
    rows = tuple(
        _fill_row(Row(line), None, statements, offer.locale, index)
        for line, statements in zip(lines, found, strict=True)
    )
    yield journal.stage("answer")
    summary = index.corpus.say(offer.locale, "fit_by_line" if any(found) else "fit_by_line_none")
    return Report(summary, rows, contact=_quote_persona("contact", offer.locale, index), date=str(today()))


def _find_evidence(lines: Sequence[str], offer: Question, index: Index) -> list[list[Statement]]:
    return list(map(EvidenceSearch(index, offer.locale, offer.text).find, lines))


def _search_passages(
    clone: Clone, offer: Question, requirements: Sequence[claude.Requirement], index: Index, allowance: Allowance
) -> list[Passage]:
    """Return the posts' passages that are nearest to each requirement. An opinion is no evidence."""
    meter = allowance.spending.meter if offer.may_spend else None
    vectors = clone.library.queries.embed(index, [requirement.text for requirement in requirements], meter)
    found = []
    for requirement, vector in zip(requirements, vectors, strict=True):
        searches = [index.vocabulary.terms(text, offer.locale) for text in (requirement.text, *requirement.searches)]
        rankings = [index.rank(offer.locale, terms, _HITS_EACH, vector) for terms in searches]
        # Each alternative's best passage comes before any alternative's second best.
        in_turn = [ranking[place].passage for place in range(_HITS_EACH) for ranking in rankings if ranking[place:]]
        usable = [passage for passage in dict.fromkeys(in_turn) if passage.document.kind in ("post", "answer")]
        found += usable[:_JUDGED_EACH]
    return found


def _judge(
    model: Model,
    requirements: Sequence[claude.Requirement],
    passages: Sequence[Passage],
    locale: str,
    index: Index,
    allowance: Allowance,
) -> dict[str, Finding]:
    """Have Claude judge from the whole career and the passages, then the checker. Raises ModelFailed."""
    settings, career = index.corpus.settings, list_career_passages(index.corpus, locale)
    findings = claude.judge(model, requirements, [*career, *passages], settings, allowance)
    if not settings.strict_review:
        return findings
    return check_findings(findings, career, model, settings.checker_model, allowance)


def _fill_row(row: Row, finding: Finding | None, nearest: Sequence[Statement], locale: str, index: Index) -> Row:
    """Add the verdict and its quotation. Without one, add what the search found: beside a gap, only the persona's."""
    if finding and finding.quoted:
        statements = [finding.quoted]
    else:
        statements = [
            replace(statement, text=shorten(statement.text, _LONGEST_QUOTATION))
            for statement in nearest
            if not finding or statement.passage.document.kind == "persona"
        ]
    row = replace(row, verdict=finding.verdict if finding else None)
    if not statements:
        return row
    first, *more = (Evidence(one.text, cite(one.passage, index.corpus, locale)) for one in statements)
    return replace(row, quotation=first.quotation, source=first.source, more=tuple(more))


def _quote_persona(topic: str, locale: str, index: Index) -> str:
    """Return what the persona says on a usual topic, as plain text."""
    return " ".join(fact.text for fact in find_facts(topic, locale, index)).replace("`", "")
