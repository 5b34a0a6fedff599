"""The budget: every paid call reserves its worst cost first, and settles its real cost afterwards."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from cloneapp.billing import prices
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.monitoring.alerts import Alerts
from cloneapp.retrieval.embedders import EmbeddingFailed
from cloneapp.settings import Settings
from cloneapp.store import spend
from cloneapp.store.database import Store, StoreUnavailable
from cloneapp.store.spend import MICROS, Call, OverBudget, Usage

log = logging.getLogger(__name__)
_VISITOR_SHARE = 0.25
_SETTLING_SECONDS = 60
_INDEX_CALL_SECONDS = 300
_MONTHLY = "the monthly budget"

Pricing = Callable[[Usage], int]  # in millionths of a dollar


class CannotSpend(Exception):
    """The message names the limit that was met."""


@dataclass
class Bill:
    """What a call has used so far. It is an estimate until the service has said otherwise."""

    usage: Usage
    estimated: bool = True


@dataclass(frozen=True)
class _Cap:
    micros: int
    name: str


class Spending:
    """The paid calls of one question, or of one index build."""

    def __init__(
        self, settings: Settings, store: Store, alerts: Alerts, question_id: str = "", visitor: str = ""
    ) -> None:
        self._settings, self._store, self._alerts = settings, store, alerts
        self._question_id, self._visitor = question_id, visitor
        self.calls: list[Call] = []

    @property
    def micros(self) -> int:
        """What the settled calls cost, in millionths of a dollar."""
        return sum(call.micros for call in self.calls)

    def check(self, purpose: str, pricing: Pricing, most: Usage) -> None:
        """Raises CannotSpend if a call that may use `most` could not be reserved now. Holds nothing."""
        worst, caps = _worst_cost(most, pricing), self._caps(purpose)
        try:
            committed = spend.committed(self._store, list(caps))
        except StoreUnavailable as error:
            raise CannotSpend(f"the store cannot be read ({error})") from None
        for key in sorted(caps):
            if committed.get(key, 0) + worst > caps[key].micros:
                raise self._refusal(caps[key], worst)

    @contextmanager
    def call(self, purpose: str, model: str, pricing: Pricing, likely: Usage, most: Usage) -> Iterator[Bill]:
        """Reserves the cost of `most` or raises CannotSpend, and settles the bill however the block ends."""
        estimate = Call(self._question_id, purpose, model, likely, pricing(likely), estimated=True)
        call_id = self._reserve(estimate, _worst_cost(most, pricing))
        bill = Bill(likely)
        try:
            yield bill
        finally:
            call = replace(estimate, usage=bill.usage, micros=pricing(bill.usage), estimated=bill.estimated)
            self.calls.append(call)
            self._settle(call_id, call)

    @contextmanager
    def meter(self, model: str, texts: Sequence[str]) -> Iterator[Callable[[int], None]]:
        """Pays for embedding `texts`. Yields a function that takes the tokens which the service counted."""
        pricing = partial(prices.cost, price=prices.price_of(model, prices.EMBEDDING, self._settings.prices))
        likely = Usage(sum(map(estimate_tokens, texts)))
        most = Usage(sum(len(text.encode()) + 16 for text in texts))
        try:
            with self.call("embedding" if self._question_id else "index", model, pricing, likely, most) as bill:

                def used(tokens: int) -> None:
                    bill.usage, bill.estimated = Usage(tokens), False

                yield used
        except CannotSpend as error:
            raise EmbeddingFailed(str(error), 402) from None
        except EmbeddingFailed as error:
            if error.status in (401, 403):
                self._alerts.key_rejected("VOYAGE_API_KEY")
            raise

    def _caps(self, purpose: str) -> dict[str, _Cap]:
        now, monthly = time.time(), self._settings.monthly_budget_usd * MICROS
        daily = monthly * self._settings.daily_share
        month, day = spend.month_key(now), spend.day_key(now)
        caps = {month: _Cap(int(monthly), _MONTHLY)}
        if purpose != "index":  # the owner's own build must not use up the visitors' day
            caps[day] = _Cap(int(daily), "today's share of the budget")
        if self._visitor:
            caps[f"{day}/{self._visitor}"] = _Cap(int(daily * _VISITOR_SHARE), "this visitor's share of the budget")
        return caps

    def _reserve(self, estimate: Call, worst: int) -> str:
        caps = self._caps(estimate.purpose)
        limits = {key: cap.micros for key, cap in caps.items()}
        lasts = _INDEX_CALL_SECONDS if estimate.purpose == "index" else self._settings.deadline_seconds
        try:
            return spend.reserve(self._store, estimate, worst, limits, lasts + _SETTLING_SECONDS)
        except OverBudget as over:
            raise self._refusal(caps[over.key], worst) from None
        except StoreUnavailable as error:
            raise CannotSpend(f"the store cannot be written ({error})") from None

    def _refusal(self, cap: _Cap, worst: int) -> CannotSpend:
        # Holds of open calls are not spend: they mostly come back.
        if cap.name == _MONTHLY and cap.micros and self._spent_this_month() + worst > cap.micros:
            self._alerts.budget_reached(100)
        return CannotSpend(f"{cap.name} cannot cover up to ${worst / MICROS:.4f} more")

    def _settle(self, call_id: str, call: Call) -> None:
        try:
            with_holds = max(spend.settle(self._store, call_id, call).values(), default=0)
        except StoreUnavailable as error:
            log.warning("A call could not be settled, so its estimate will count: %s", error)
            return
        nearly = 0.8 * self._settings.monthly_budget_usd * MICROS
        if call.micros and with_holds >= nearly and self._spent_this_month() >= nearly:
            self._alerts.budget_reached(80)

    def _spent_this_month(self) -> int:
        try:
            return spend.spent(self._store, spend.month_key(time.time()))
        except StoreUnavailable:
            return 0


def _worst_cost(most: Usage, pricing: Pricing) -> int:
    # A cache write may be priced under plain input; the hold covers whichever is dearer.
    uncached = Usage(most.input_tokens + most.cache_write_tokens, most.output_tokens)
    return max(pricing(most), pricing(uncached))
