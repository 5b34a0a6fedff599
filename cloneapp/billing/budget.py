"""Every paid call goes through a tab, which holds its worst cost first and settles afterwards."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from cloneapp.billing import prices
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.monitoring.alerts import Alerts
from cloneapp.retrieval.embedders import EmbeddingFailed
from cloneapp.settings import Price, Settings
from cloneapp.store import spend
from cloneapp.store.database import Store, StoreUnavailable
from cloneapp.store.spend import MICROS, Call, OverBudget, Usage

log = logging.getLogger(__name__)
_VISITOR_SHARE = 0.25
_SETTLING_SECONDS = 60


class CannotSpend(Exception):
    pass


@dataclass
class Bill:
    """What a call has used so far. It is an estimate until the service has said otherwise."""

    usage: Usage
    estimated: bool = True


class Tab:
    """The paid calls of one question."""

    def __init__(
        self, settings: Settings, store: Store, alerts: Alerts, question_id: str = "", visitor: str = ""
    ) -> None:
        self._settings, self._store, self._alerts = settings, store, alerts
        self._question_id, self._visitor = question_id, visitor
        self.calls: list[Call] = []

    @property
    def micros(self) -> int:
        return sum(call.micros for call in self.calls)

    @contextmanager
    def call(self, purpose: str, model: str, price: Price, likely: Usage, most: Usage) -> Iterator[Bill]:
        estimate = Call(self._question_id, purpose, model, likely, prices.cost(likely, price), estimated=True)
        # A cache write may be priced under plain input; the hold covers whichever is dearer.
        uncached = Usage(most.input_tokens + most.cache_write_tokens, most.output_tokens)
        call_id = self._reserve(estimate, max(prices.cost(most, price), prices.cost(uncached, price)))
        bill = Bill(likely)
        try:
            yield bill
        finally:
            call = replace(estimate, usage=bill.usage, micros=prices.cost(bill.usage, price), estimated=bill.estimated)
            self.calls.append(call)
            self._settle(call_id, call)

    @contextmanager
    def meter(self, model: str, texts: Sequence[str]) -> Iterator[Callable[[int], None]]:
        """For embeddings."""
        price = prices.price_of(model, prices.EMBEDDING, self._settings.prices)
        likely = Usage(sum(map(estimate_tokens, texts)))
        most = Usage(sum(len(text.encode()) + 16 for text in texts))
        try:
            with self.call("embedding" if self._question_id else "index", model, price, likely, most) as bill:

                def used(tokens: int) -> None:
                    bill.usage, bill.estimated = Usage(tokens), False

                yield used
        except CannotSpend as error:
            raise EmbeddingFailed(str(error), 402) from None
        except EmbeddingFailed as error:
            if error.status in (401, 403):
                self._alerts.key_rejected("VOYAGE_API_KEY")
            raise

    def _reserve(self, estimate: Call, most: int) -> str:
        now, monthly = time.time(), self._settings.monthly_budget_usd * MICROS
        daily = monthly * self._settings.daily_share
        month, day = spend.month_key(now), spend.day_key(now)
        caps = {month: (monthly, "the monthly budget")}
        if estimate.purpose != "index":  # the owner's own build must not use up the visitors' day
            caps[day] = (daily, "today's share of the budget")
        if self._visitor:
            caps[f"{day}/{self._visitor}"] = (daily * _VISITOR_SHARE, "this visitor's share of the budget")
        lasts = (300 if estimate.purpose == "index" else self._settings.deadline_seconds) + _SETTLING_SECONDS
        try:
            return spend.reserve(self._store, estimate, most, {k: int(cap) for k, (cap, _) in caps.items()}, lasts)
        except OverBudget as over:
            # Holds of open calls are not spend: they mostly come back.
            if over.key == month and monthly and self._spent_this_month() + most > monthly:
                self._alerts.budget_reached(100)
            raise CannotSpend(f"{caps[over.key][1]} cannot cover up to ${most / MICROS:.4f} more") from None
        except StoreUnavailable as error:
            raise CannotSpend(f"the store cannot be written ({error})") from None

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
