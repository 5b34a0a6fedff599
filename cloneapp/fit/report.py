"""What a fit report holds, and the summary that opens it."""

from collections.abc import Sequence
from dataclasses import dataclass

from cloneapp.answering.events import Source
from cloneapp.corpus.snapshot import Corpus
from cloneapp.fit.claims import Verdict

MAX_ROWS = 12  # of requirements; an offer that is shown line by line has a row for every line


@dataclass(frozen=True)
class Evidence:
    quotation: str
    source: Source


@dataclass(frozen=True)
class Row:
    """A requirement that Claude read, or else a line of the offer."""

    requirement: str
    essential: bool | None = None  # None for a line of the offer
    verdict: Verdict | None = None  # None when no model has judged it
    quotation: str = ""
    source: Source | None = None
    more: tuple[Evidence, ...] = ()  # on the other things that it names

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return (Evidence(self.quotation, self.source), *self.more) if self.source else ()


@dataclass(frozen=True)
class Condition:
    name: str
    offer: str
    mine: str


@dataclass(frozen=True)
class Report:
    """All of it is plain text. An unfinished report has its title, date and rows, with no evidence."""

    summary: str
    rows: tuple[Row, ...] = ()
    conditions: tuple[Condition, ...] = ()
    contact: str = ""
    finished: bool = True
    title: str = ""  # the offer's
    date: str = ""
    left_out: tuple[str, ...] = ()  # the requirements past the most that get a row

    @property
    def has_verdicts(self) -> bool:
        return any(row.verdict for row in self.rows)

    @property
    def is_line_by_line(self) -> bool:
        return any(row.essential is None for row in self.rows)


def summarize(rows: Sequence[Row], left_out: int, locale: str, corpus: Corpus) -> str:
    """Return the sentences that open a report: its verdicts counted, its essential gaps, and what it leaves out."""
    verdicts = [row.verdict for row in rows if row.verdict]
    missing = [row for row in rows if row.verdict == "none"]
    parts = []
    if verdicts:
        counts = {verdict: verdicts.count(verdict) for verdict in ("shown", "partly", "none")}
        parts.append(corpus.say(locale, "fit_summary", count=len(verdicts), **counts))
    else:
        parts.append(corpus.say(locale, "fit_no_verdict"))
    if gaps := [row.requirement.rstrip(".。") for row in missing if row.essential]:
        parts.append(corpus.say(locale, "fit_gaps", gaps="; ".join(gaps)))
    if any(not row.source for row in missing):
        parts.append(corpus.say(locale, "fit_caveat"))
    if 0 < len(verdicts) < len(rows):
        parts.append(corpus.say(locale, "fit_not_judged_count", count=len(rows) - len(verdicts)))
    if left_out:
        parts.append(corpus.say(locale, "fit_left_out_count", count=left_out, limit=len(rows)))
    return " ".join(parts)
