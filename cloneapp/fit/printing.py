"""Writes a fit report as plain text."""

from collections.abc import Callable

from cloneapp.corpus.snapshot import Corpus
from cloneapp.fit.report import Condition, Report, Row

_Say = Callable[[str], str]


def as_text(report: Report, corpus: Corpus, locale: str, address: Callable[[str], str] = str) -> str:
    """Return the report in the order of its page. `address` turns a source's link into the one to print."""

    def say(key: str) -> str:
        return corpus.say(locale, f"fit_{key}")

    parts = []
    if report.date:
        parts.append(f"{report.title}\n{corpus.say(locale, 'fit_checked_on', date=report.date)}".strip())
    rows = [_format_row(row, report, say, address) for row in report.rows]
    parts += [report.summary, *(["\n".join(rows)] if report.is_line_by_line else rows)]
    if report.left_out:
        parts.append("\n    ".join([say("left_out"), *report.left_out]))
    parts += [_format_condition(condition, say) for condition in report.conditions]
    parts.append(report.contact)
    return "\n\n".join(part for part in parts if part)


def _format_row(row: Row, report: Report, say: _Say, address: Callable[[str], str]) -> str:
    marks = [] if row.essential is None else [say("essential" if row.essential else "optional")]
    if report.has_verdicts:
        marks.append(say(row.verdict or "not_judged"))
    lines = [f"[{', '.join(marks)}] {row.requirement}" if marks else row.requirement]
    for evidence in row.evidence:
        source = evidence.source
        lines += [f"“{evidence.quotation}”", " ".join(filter(None, (source.label, source.date, address(source.url))))]
    return "\n    ".join(lines)


def _format_condition(condition: Condition, say: _Say) -> str:
    offer = f"{say('offer_says')}: {condition.offer or say('not_found')}"
    mine = f"{say('i_say')}: {condition.mine or say('not_stated')}"
    return "\n    ".join([say(condition.name), offer, mine])
