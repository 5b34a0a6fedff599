"""Counts that expire, shared by every worker: rate limits, one-time tokens and sessions."""

import time
from typing import Any

from limits.storage import Storage
from sqlalchemy import delete, select, text

from cloneapp.store.database import Store, StoreUnavailable
from cloneapp.store.tables import counters

_INCREMENT = text("""
    INSERT INTO counters (key, count, expires) VALUES (:key, :amount, :expires)
    ON CONFLICT (key) DO UPDATE SET
        count = CASE WHEN counters.expires <= :now THEN :amount ELSE counters.count + :amount END,
        expires = CASE WHEN counters.expires <= :now THEN :expires ELSE counters.expires END
    RETURNING count
""")


def increment(store: Store, key: str, seconds: float, amount: int = 1) -> int:
    """Add to a count and return it. A new or expired count starts again, and lasts `seconds`."""
    now = time.time()
    with store.write() as connection:
        values = {"key": key, "amount": amount, "now": now, "expires": now + seconds}
        return int(connection.execute(_INCREMENT, values).scalar_one())


def current(store: Store, key: str) -> tuple[int, float]:
    """Return a count and the time at which it expires."""
    with store.read() as connection:
        live = select(*counters.c["count", "expires"]).where(counters.c.key == key, counters.c.expires > time.time())
        row = connection.execute(live).first()
    return (row[0], row[1]) if row else (0, time.time())


def forget(store: Store, key: str) -> None:
    """Delete a count."""
    with store.write() as connection:
        connection.execute(delete(counters).where(counters.c.key == key))


class LimiterStorage(Storage):
    """Fixed windows for flask-limiter. Defining the class registers its scheme."""

    STORAGE_SCHEME = ["cloneapp"]  # noqa: RUF012 (as the base class declares it)

    def __init__(self, uri: str, *, store: Store, **options: Any) -> None:
        super().__init__(uri, **options)
        self._store = store

    @property
    def base_exceptions(self) -> type[Exception]:
        return StoreUnavailable

    def incr(self, key: str, expiry: int, amount: int = 1) -> int:
        return increment(self._store, key, expiry, amount)

    def get(self, key: str) -> int:
        return current(self._store, key)[0]

    def get_expiry(self, key: str) -> float:
        return current(self._store, key)[1]

    def clear(self, key: str) -> None:
        forget(self._store, key)

    def check(self) -> bool:
        return is_writable(self._store)

    def reset(self) -> int:
        with self._store.write() as connection:
            return connection.execute(delete(counters).where(counters.c.key.startswith("LIMITER"))).rowcount


def is_writable(store: Store) -> bool:
    """Return whether a write succeeds right now."""
    try:
        increment(store, "health", 60)
    except StoreUnavailable:
        return False
    return True
