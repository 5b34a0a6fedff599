"""What a fit report holds, and the summary that opens it."""

from collections.abc import Sequence
from dataclasses import dataclass

from cloneapp.answering.events import Source
from cloneapp.corpus.snapshot import Corpus
from cloneapp.fit.claims import Verdict

MAX_ROWS = 12


@dataclass(frozen=True)
class Row:
    requirement: str
    essential: bool
    verdict: Verdict | None = None  # None when no model has judged it
    quotation: str = ""
    source: Source | None = None


@dataclass(frozen=True)
class Condition:
    name: str
    offer: str
    mine: str


@dataclass(frozen=True)
class FoundSkill:
    name: str
    source: Source


@dataclass(frozen=True)
class Report:
    """All of it is plain text. An unfinished report has its title, date and requirements, and nothing else."""

    summary: str
    rows: tuple[Row, ...] = ()
    conditions: tuple[Condition, ...] = ()
    contact: str = ""
    finished: bool = True
    title: str = ""  # the offer's
    date: str = ""
    skills_found: tuple[FoundSkill, ...] = ()
    skills_not_found: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # the requirements past the most that get a row

    @property
    def has_verdicts(self) -> bool:
        return any(row.verdict for row in self.rows)


def summary_of(rows: Sequence[Row], left_out: int, locale: str, corpus: Corpus) -> str:
    """The sentences that open a report: its verdicts counted, its essential gaps, and what it leaves out."""
    verdicts = [row.verdict for row in rows if row.verdict]
    gaps = [row.requirement.rstrip(".。") for row in rows if row.essential and row.verdict == "none"]
    parts = []
    if verdicts:
        counts = {verdict: verdicts.count(verdict) for verdict in ("shown", "partly", "none")}
        parts.append(corpus.say(locale, "fit_summary", count=len(verdicts), **counts))
    else:
        parts.append(corpus.say(locale, "fit_no_verdict"))
    if gaps:
        parts.append(corpus.say(locale, "fit_gaps", gaps="; ".join(gaps)))
    if "none" in verdicts:
        parts.append(corpus.say(locale, "fit_caveat"))
    if 0 < len(verdicts) < len(rows):
        parts.append(corpus.say(locale, "fit_not_judged_count", count=len(rows) - len(verdicts)))
    if left_out:
        parts.append(corpus.say(locale, "fit_left_out_count", count=left_out, limit=len(rows)))
    return " ".join(parts)
