"""How the clone is doing, and what needs the owner's attention."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from cloneapp.answering.events import Outcome
from cloneapp.answering.status import Status, current_status
from cloneapp.clone import Clone
from cloneapp.corpus.dates import today
from cloneapp.corpus.synced import list_failures
from cloneapp.owner.inbox import Wording, by_wording
from cloneapp.store import activity, outbox, questions, spend
from cloneapp.store.questions import Record
from cloneapp.store.retention import DAY
from cloneapp.store.spend import MICROS

DAYS = 30
_MOST_FILES_NAMED = 10
_MOST_CITED = 8
_MOST_LISTED = 6
_MOST_READ = 500  # of the newest questions, for the lists
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


@dataclass(frozen=True)
class Day:
    date: str
    outcomes: dict[str, int]
    usd: float

    @property
    def questions(self) -> int:
        return sum(self.outcomes.values())


@dataclass(frozen=True)
class Overview:
    most_asked: list[Wording]
    unanswered: list[Wording]
    waiting: int  # questions in the inbox
    withheld: list[Record]  # the newest answers from which the check dropped a sentence
    days: list[Day]
    spent_usd: float  # this month
    budget_usd: float
    median_ms: float | None  # to the first words
    p95_ms: float | None
    cache_hit_rate: float | None  # of prompt tokens
    saved_answers: int
    leads: int
    most_cited: list[tuple[str, str, int]]  # title, address, times cited
    attention: list[str]
    status: Status

    @property
    def questions(self) -> int:
        return sum(day.questions for day in self.days)


def overview(clone: Clone) -> Overview:
    """Return the figures of the last 30 days, and the present status. Raise StoreUnavailable."""
    now = time.time()
    start_of_today = now - now % DAY
    recent = activity.summarize(clone.store, start_of_today - (DAYS - 1) * DAY)
    dates = [spend.day_key(now - ago * DAY) for ago in reversed(range(DAYS))]
    days = [
        Day(
            date=date,
            outcomes={outcome: recent.outcomes[date, outcome] for outcome in OUTCOMES},
            usd=recent.micros[date] / MICROS,
        )
        for date in dates
    ]
    content_troubles = _content_troubles(clone)
    status = current_status(clone)
    attention = [*status.warnings, *content_troubles]
    yesterday, so_far = recent.failures[dates[-2]], recent.failures[dates[-1]]
    if so_far > yesterday:
        attention.append(f"Failures are up: {so_far} today, against {yesterday} yesterday. See Conversations.")
    if status.is_on and clone.budget.is_nearly_spent():
        attention.append("The month's budget is nearly spent. Past it, visitors get quotes.")
    if outbox.has_failed(clone.store, clone.alerts.targets):
        attention.append(
            "Alerts are failing, so you are not told of new leads. Check CLONE_NOTIFY_URLS with cloneapp check --live."
        )
    newest = questions.search(clone.store, "", "", limit=_MOST_READ, offset=0)
    asked = [record for record in newest if record.question and record.route != "fit" and now - record.at < DAYS * DAY]
    waiting = questions.list_unanswered(clone.store, _MOST_READ)
    return Overview(
        most_asked=by_wording(record for record in asked if record.outcome in ("answer", "deflect"))[:_MOST_LISTED],
        unanswered=by_wording(record for record in waiting if record.outcome == "deflect")[:_MOST_LISTED],
        waiting=questions.count_unanswered(clone.store),
        withheld=[record for record in asked if record.withheld][:_MOST_LISTED],
        days=days,
        spent_usd=clone.budget.spent_this_month() / MICROS,
        budget_usd=clone.settings.monthly_budget_usd,
        median_ms=_percentile(recent.first_words_ms, 50),
        p95_ms=_percentile(recent.first_words_ms, 95),
        cache_hit_rate=recent.cached_tokens / recent.prompt_tokens if recent.prompt_tokens else None,
        saved_answers=recent.writers["saved"],
        leads=recent.leads,
        most_cited=[(title, url, count) for (title, url), count in recent.cited.most_common(_MOST_CITED)],
        attention=attention,
        status=status,
    )


def _percentile(values: Sequence[float], percent: int) -> float | None:
    return sorted(values)[len(values) * percent // 100] if values else None


def _content_troubles(clone: Clone) -> list[str]:
    """List what is wrong with the sources and the search, and the files that are unreadable or due for review."""
    corpus = clone.library.index().corpus
    problems = [failure.message for failure in list_failures(corpus.settings)]
    problems += [str(problem) for problem in clone.library.health.list_problems()]
    unreadable = [str(problem) for problem in corpus.problems if problem.fatal]
    problems += unreadable[:_MOST_FILES_NAMED]
    if len(unreadable) > _MOST_FILES_NAMED:
        problems.append(f"{len(unreadable) - _MOST_FILES_NAMED} more files cannot be read. Run cloneapp check.")
    for document in corpus.profile.documents:
        if document.review_by and document.review_by < today():
            problems.append(
                f"{document.path} was due for review on {document.review_by}. Reread it, then move review_by."
            )
    return problems
