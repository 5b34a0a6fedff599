"""How the clone is doing, and what needs the owner's attention."""

import time
from dataclasses import dataclass
from typing import get_args

from cloneapp.answering.events import Outcome
from cloneapp.answering.status import Status, current_status
from cloneapp.clone import Clone
from cloneapp.corpus.dates import today
from cloneapp.store import activity, spend
from cloneapp.store.retention import DAY
from cloneapp.store.spend import MICROS

DAYS = 30
_MOST_FILES_NAMED = 10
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
    days: list[Day]
    spent_usd: float  # this month
    budget_usd: float
    median_ms: float | None  # to the first words
    p95_ms: float | None
    cache_hit_rate: float | None  # of prompt tokens
    saved_answers: int
    leads: int
    most_cited: list[tuple[str, str, int]]
    attention: list[str]
    status: Status

    @property
    def questions(self) -> int:
        return sum(day.questions for day in self.days)


def overview(clone: Clone) -> Overview:
    """The figures of the last 30 days, and the present status. Raises StoreUnavailable."""
    now = time.time()
    found = activity.since(clone.store, now - now % DAY - (DAYS - 1) * DAY)
    dates = [spend.day_key(now - ago * DAY) for ago in reversed(range(DAYS))]
    times = sorted(found.first_words_ms)
    content_troubles = _content_troubles(clone)
    status = current_status(clone)
    attention = [*status.warnings, *content_troubles]
    yesterday, so_far = (found.failures[date] for date in dates[-2:])
    if so_far > yesterday:
        attention.append(f"Failures are up: {so_far} today, against {yesterday} yesterday. See Conversations.")
    if status.is_on and clone.budget.is_nearly_spent():
        attention.append("The month's budget is nearly spent. Past it, visitors get quotes.")
    return Overview(
        days=[Day(d, {o: found.outcomes[d, o] for o in OUTCOMES}, found.micros[d] / MICROS) for d in dates],
        spent_usd=clone.budget.spent_this_month() / MICROS,
        budget_usd=clone.settings.monthly_budget_usd,
        median_ms=times[len(times) // 2] if times else None,
        p95_ms=times[len(times) * 95 // 100] if times else None,
        cache_hit_rate=found.cached_tokens / found.prompt_tokens if found.prompt_tokens else None,
        saved_answers=found.writers["saved"],
        leads=found.leads,
        most_cited=[(title, url, count) for (title, url), count in found.cited.most_common(8)],
        attention=attention,
        status=status,
    )


def _content_troubles(clone: Clone) -> list[str]:
    corpus = clone.library.index().corpus
    unreadable = [str(problem) for problem in corpus.problems if problem.fatal]
    if (more := len(unreadable) - _MOST_FILES_NAMED) > 0:
        unreadable[_MOST_FILES_NAMED:] = [f"{more} more files cannot be read. Run cloneapp check."]
    return [
        *map(str, clone.library.health.troubles()),
        *unreadable,
        *(
            f"{document.path} was due for review on {document.review_by}. Reread it, then move review_by."
            for document in corpus.profile.documents
            if document.review_by and document.review_by < today()
        ),
    ]
