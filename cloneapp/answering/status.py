"""The one status for pages, commands and alerts: Claude is on, or why it is off and until when."""

import math
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from cloneapp.answering.admission import estimate_answer
from cloneapp.clone import Clone
from cloneapp.llm import models
from cloneapp.llm.budget import VISITOR_SHARE
from cloneapp.llm.model import Model
from cloneapp.llm.requests import fault_key
from cloneapp.monitoring.faults import Diagnosis, explain
from cloneapp.store import counters
from cloneapp.store.database import StoreUnavailable
from cloneapp.store.spend import MICROS, day_key, month_key

CLAUDE, ROUTER, EMBEDDINGS = "Claude", "The router", "Search by meaning"
BUDGET_REASONS = ("budget_too_small", "monthly_budget", "daily_share")
_NO_KEY = Diagnosis(
    reason="no_key",
    headline="there is no key",
    because="there is no key",
    until="you put ANTHROPIC_API_KEY in .env and restart",
    fix="Meanwhile the clone shows your nearest writing.",
)
_NO_STORE = Diagnosis(
    reason="store",
    headline="the store is unavailable",
    because="the store that keeps the budget is unavailable",
    until="it is back",
    fix="Check data/ or database_url.",
)


@dataclass(frozen=True)
class Status:
    """What is wrong with each paid part of a site. None: it works, or the site does without it."""

    model: str
    claude: Diagnosis | None
    router: Diagnosis | None = None
    embeddings: Diagnosis | None = None
    last_call_failed: bool = False  # to the writer or the checker

    @property
    def is_on(self) -> bool:
        return self.claude is None

    @property
    def needs_attention(self) -> bool:
        """Whether Claude is off although the owner has set a key."""
        return self.claude not in (None, _NO_KEY)

    @property
    def sentence(self) -> str:
        """Says whether Claude is on, and if not, why, until when, and what to do."""
        if self.claude:
            return self.claude.sentence(CLAUDE)
        if self.last_call_failed:
            return f"{CLAUDE} is on ({self.model}), but its last call failed."
        return f"{CLAUDE} is on ({self.model})."

    @property
    def warnings(self) -> list[str]:
        """A sentence for each other part that is off."""
        others = {ROUTER: self.router, EMBEDDINGS: self.embeddings}
        return [problem.sentence(subject) for subject, problem in others.items() if problem]


def current_status(clone: Clone) -> Status:
    """Return the site's status. It is read from the store, so every worker and command finds the same."""
    if not clone.model:
        return _read_status(clone)
    if not counters.is_writable(clone.store):
        return Status(clone.settings.model, claude=_NO_STORE)
    used = (clone.settings.model, fault_key(clone.settings.checker_model, "review"))[: 1 + clone.settings.strict_review]
    return replace(_read_status(clone), last_call_failed=any(map(clone.model.faults.last_call_failed, used)))


def announce_status(clone: Clone) -> None:
    """Tell the owner, in the log and by an alert, of whatever has newly gone off."""
    with clone.notices.lock:
        _report_changes(clone, _read_status(clone))


def _report_changes(clone: Clone, status: Status) -> None:
    if status.claude is _NO_STORE:  # nothing else can be known, and no alert can be queued
        return
    claude = status.claude if status.needs_attention else None
    for subject, problem in ((CLAUDE, claude), (ROUTER, status.router), (EMBEDDINGS, status.embeddings)):
        if problem:
            event = _event(clone, subject, problem)
            clone.notices.report_off(subject, problem.sentence(subject), problem.headline, event)
        elif subject != ROUTER or status.is_on:  # while Claude is off, the router's state is not looked up
            clone.notices.report_on(subject)


def _event(clone: Clone, subject: str, problem: Diagnosis) -> str:
    """Return a key for one outage, which gives one alert. A budget that is raised and spent again has a new key."""
    settings, now = clone.settings, time.time()
    period = month_key(now) if problem.reason in ("budget_too_small", "monthly_budget") else day_key(now)
    if problem.reason in BUDGET_REASONS:
        circumstances = f"{settings.monthly_budget_usd}:{settings.daily_share}"
    else:
        circumstances = settings.keyed(repr((settings.claude_key, problem.because))).hex()[:16]
    return f"off:{subject}:{problem.reason}:{period}:{circumstances}"


def _read_status(clone: Clone) -> Status:
    settings, embeddings = clone.settings, _diagnose_embeddings(clone)
    if not clone.model:
        return Status(settings.model, claude=_NO_KEY, embeddings=embeddings)
    try:
        if claude := _diagnose_claude(clone, clone.model):
            return Status(settings.model, claude=claude, embeddings=embeddings)
    except StoreUnavailable:
        return Status(settings.model, claude=_NO_STORE)
    return Status(settings.model, claude=None, router=_diagnose_router(clone, clone.model), embeddings=embeddings)


def _diagnose_claude(clone: Clone, model: Model) -> Diagnosis | None:
    settings, budget = clone.settings, clone.budget
    needed = estimate_answer(model, clone.library.current)
    if needed > budget.for_day:
        return _budget_too_small(clone, needed)
    if fault := model.faults.find_lasting(settings.model):
        return explain(fault, settings.model, setting="model")
    if settings.strict_review and (fault := model.faults.find_lasting(fault_key(settings.checker_model, "review"))):
        problem = explain(fault, settings.checker_model, setting="review_model")
        return replace(problem, because=f"its answers cannot be checked: {problem.because}")
    today = datetime.fromtimestamp(time.time(), UTC).date()
    if budget.spent_this_month() + needed > budget.for_month:
        next_month = (today.replace(day=1) + timedelta(days=31)).replace(day=1)
        return Diagnosis(
            reason="monthly_budget",
            headline="the budget is 100% spent",
            because=f"too little is left of the monthly budget (${settings.monthly_budget_usd:.2f}) for an answer",
            until=f"{next_month} at 00:00 UTC",
            fix="To go on sooner, raise monthly_budget_usd and restart.",
        )
    if budget.spent_today() + needed > budget.for_day:
        return Diagnosis(
            reason="daily_share",
            headline="today's share of the budget is spent",
            because=f"too little is left of today's share of the budget (${budget.for_day / MICROS:.2f}) for an answer",
            until=f"{today + timedelta(days=1)} at 00:00 UTC",
            fix="To go on sooner, raise daily_share or monthly_budget_usd and restart.",
        )
    return None


def _budget_too_small(clone: Clone, needed: int) -> Diagnosis:
    settings = clone.settings
    # A visitor's second question should be answered too.
    enough = math.ceil(2 * needed / (VISITOR_SHARE * settings.daily_share) / MICROS)
    fix = f"Set monthly_budget_usd to {enough} or more, or raise daily_share, and restart."
    used = (settings.model, settings.checker_model if settings.strict_review else "", settings.triage_model)
    if unpriced := [name for name in dict.fromkeys(used) if name and not models.has_price(name, settings.prices)]:
        fix += f" Or add {' and '.join(unpriced)} to prices: without a price, it counts at the dearest one."
    return Diagnosis(
        reason="budget_too_small",
        headline="the budget is too small for an answer",
        because=(
            f"an answer reserves ${needed / MICROS:.3f}, and a monthly budget of ${settings.monthly_budget_usd:g} "
            f"gives ${clone.budget.for_day / MICROS:.3f} a day"
        ),
        until="the budget is raised",
        fix=fix,
    )


def _diagnose_router(clone: Clone, model: Model) -> Diagnosis | None:
    name = clone.settings.triage_model
    if not name:
        return None
    if fault := model.faults.find_lasting(fault_key(name, "triage")):
        return explain(fault, name, setting="triage_model")
    return None


def _diagnose_embeddings(clone: Clone) -> Diagnosis | None:
    embedder = clone.library.embedder
    if embedder and not embedder.is_free and (fault := clone.embedding_faults.find_lasting(embedder.model)):
        return explain(fault, embedder.model, setting="embeddings_model")
    return None
