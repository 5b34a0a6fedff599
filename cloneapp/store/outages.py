"""Logs the store's failures, and keeps requests from each waiting for a store that hangs."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolBusy

from cloneapp import SetupError

log = logging.getLogger(__name__)
_SLOW_SECONDS = 0.5  # a failure that took this long starts a rest
_REST_SECONDS = 2
_LOG_EVERY_SECONDS = 60


class StoreUnavailable(Exception):
    """The store is down, hung, read-only or damaged. The message holds no text of a visitor's."""


class Outages:
    """After a slow failure, callers fail at once, except one every few seconds who tries the store again."""

    def __init__(self) -> None:
        self._resting_until: float | None = None
        self._cause = ""
        self._logged_at = -math.inf

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Raise any failure of the store inside the block as StoreUnavailable."""
        started = time.monotonic()
        is_trial = self._resting_until is not None
        if self._resting_until is not None:
            if started < self._resting_until:
                raise StoreUnavailable(self._cause)
            self._resting_until = started + _REST_SECONDS
        try:
            yield
        except (SQLAlchemyError, OSError, SetupError) as error:
            self.note(error)
            if time.monotonic() - started >= _SLOW_SECONDS and not isinstance(error, PoolBusy):
                self._resting_until = time.monotonic() + _REST_SECONDS
                is_trial = False
            raise StoreUnavailable(self._cause) from None
        finally:
            if is_trial:
                self._resting_until = None

    def note(self, error: Exception) -> None:
        """Log a failure, at most once a minute."""
        # Never the statement or its parameters, which hold what visitors typed.
        reason = error.orig if isinstance(error, DBAPIError) else error
        self._cause = str(reason).partition("\n")[0][:200]
        if time.monotonic() - self._logged_at >= _LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            log.warning("The store is unavailable (%s). It will be tried again.", self._cause)
