"""The budget: a paid call reserves its worst cost under every limit first, and settles its real cost afterwards."""

import logging
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from cloneapp.monitoring.alerts import Alerts
from cloneapp.settings import Settings
from cloneapp.store import spend
from cloneapp.store.database import Store, StoreUnavailable
from cloneapp.store.spend import MICROS, Call, OverBudget

log = logging.getLogger(__name__)

# Who spends: one of these, or a visitor, who goes by an HMAC of their address.
OWNER = "owner"  # on the command line
REHEARSAL = "rehearsal"  # the owner in the studio
INDEX_BUILD = "index"
VISITOR_SHARE = 0.25  # of a day
_WARNING_SHARE = 0.8  # of the month
_SETTLING_SECONDS = 60
_INDEX_CALL_SECONDS = 300

Limit = Literal["month", "day", "visitor"]
_LIMIT_NAMES: dict[Limit, str] = {
    "month": "the monthly budget",
    "day": "today's share of the budget",
    "visitor": "this visitor's share of the budget",
}


class CannotSpend(Exception):
    """The message names the limit that was met."""


@dataclass(frozen=True)
class _Cap:
    limit: Limit
    micros: int

    def refusal(self, wanted: int) -> CannotSpend:
        return CannotSpend(f"{_LIMIT_NAMES[self.limit]} cannot cover up to ${wanted / MICROS:.4f} more")


class Budget:
    """A site's limits on spending. Amounts are in millionths of a dollar."""

    def __init__(self, settings: Settings, store: Store, alerts: Alerts) -> None:
        self._settings, self._store, self._alerts = settings, store, alerts
        self._unwritten: deque[tuple[str, Call | None]] = deque()
        self.for_month = int(settings.monthly_budget_usd * MICROS)
        self.for_day = int(self.for_month * settings.daily_share)
        self.for_visitor = int(self.for_day * VISITOR_SHARE)

    def check(self, spender: str, micros: int, least_share: int = 0) -> int:
        """Return how much could be reserved now, or raise CannotSpend if that is less than `micros`. Hold nothing."""
        caps = self._caps(spender, least_share)
        try:
            committed = spend.committed(self._store, list(caps))
        except StoreUnavailable as error:
            raise CannotSpend(f"the store cannot be read ({error})") from None
        for key, cap in caps.items():
            if committed.get(key, 0) + micros > cap.micros:
                raise cap.refusal(micros)
        return min(cap.micros - committed.get(key, 0) for key, cap in caps.items())

    def reserve(self, spender: str, worst: Sequence[Call], least_share: int = 0) -> list[str]:
        """Hold the worst cost of every call or of none, and return the calls' ids. Raise CannotSpend."""
        caps = self._caps(spender, least_share)
        limits = {key: cap.micros for key, cap in caps.items()}
        longest = _INDEX_CALL_SECONDS if spender == INDEX_BUILD else self._settings.deadline_seconds
        try:
            return spend.reserve(self._store, worst, limits, seconds=longest + _SETTLING_SECONDS)
        except OverBudget as over:
            raise caps[over.key].refusal(sum(call.micros for call in worst)) from None
        except StoreUnavailable as error:
            raise CannotSpend(f"the store cannot be written ({error})") from None

    def settle(self, call_id: str, call: Call | None) -> None:
        """Replace a reservation with the call's cost, or with nothing for a call that was never made.

        If the store is away, `settle_unwritten` does so later.
        """
        try:
            self._write(call_id, call)
        except StoreUnavailable as error:
            log.warning("A call counts at its whole reservation until the store is back: %s", error)
            self._unwritten.append((call_id, call))
        else:
            self.settle_unwritten()

    def settle_unwritten(self) -> None:
        """Write the costs that the store could not take before, if it takes them now."""
        for _ in range(len(self._unwritten)):
            try:
                call_id, call = self._unwritten.popleft()
            except IndexError:  # another thread has taken the rest
                return
            try:
                self._write(call_id, call)
            except StoreUnavailable:
                self._unwritten.append((call_id, call))
                return

    def spent_this_month(self) -> int:
        """Return what this month's calls cost, apart from those still open. Raise StoreUnavailable."""
        return spend.spent(self._store, spend.month_key(time.time()))

    def spent_today(self) -> int:
        """Return what today's calls cost, without index builds, rehearsals and open calls. Raise StoreUnavailable."""
        return spend.spent(self._store, spend.day_key(time.time()))

    def is_nearly_spent(self) -> bool:
        """Tell whether four fifths of the monthly budget are spent. Raise StoreUnavailable."""
        return self.spent_this_month() >= _WARNING_SHARE * self.for_month

    def _write(self, call_id: str, call: Call | None) -> None:
        """Settle a call in the store, and warn the owner if the month is nearly spent."""
        totals = spend.settle(self._store, call_id, call)
        # The largest total is the month's. It includes open calls, so while it is low no query is needed.
        spent_or_held = max(totals.values(), default=0)
        if call and call.micros and spent_or_held >= _WARNING_SHARE * self.for_month:
            with suppress(StoreUnavailable):
                if self.is_nearly_spent():
                    self._alerts.queue_budget_warning()

    def _caps(self, spender: str, least_share: int) -> dict[str, _Cap]:
        now = time.time()
        caps = {spend.month_key(now): _Cap("month", self.for_month)}
        if spender not in (INDEX_BUILD, REHEARSAL):  # neither may use up the visitors' day
            caps[spend.day_key(now)] = _Cap("day", self.for_day)
        if spender not in (INDEX_BUILD, REHEARSAL, OWNER):
            caps[f"{spend.day_key(now)}/{spender}"] = _Cap("visitor", max(self.for_visitor, least_share))
        return caps
