"""SQLite connections, and its write-ahead log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

WAIT_SECONDS = 0.5  # for a lock; under gevent, this wait stops the whole worker
_MOST_REWRITTEN_BYTES = 16_000_000  # a larger rewrite could keep other workers waiting past WAIT_SECONDS


def make_engine(url: URL) -> Engine:
    """A pool of connections that overwrite what they delete."""
    engine = create_engine(url, connect_args={"timeout": WAIT_SECONDS, "isolation_level": None})
    event.listen(engine, "connect", _overwrite_on_delete)
    return engine


@contextmanager
def waiting(connection: Connection, seconds: float) -> Iterator[None]:
    """Wait for locks for `seconds` instead of `WAIT_SECONDS`."""
    connection.exec_driver_sql(f"PRAGMA busy_timeout={round(seconds * 1000)}")
    try:
        yield
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout={round(WAIT_SECONDS * 1000)}")


def turn_on_log(connection: Connection) -> None:
    """Turn the write-ahead log on. SQLite does not wait for this lock, so workers that start together try again."""
    for attempts_left in reversed(range(40)):
        try:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            return
        except DBAPIError as error:
            if not attempts_left or "locked" not in str(error.orig):
                raise
            time.sleep(0.05)


def rewrite_if_small(connection: Connection) -> None:
    """Drop the copies that rows leave behind when they move between pages, which `secure_delete` misses."""
    size = connection.exec_driver_sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    if size.scalar_one() <= _MOST_REWRITTEN_BYTES:
        connection.exec_driver_sql("VACUUM")


def empty_log(connection: Connection) -> bool:
    """Move the log into the database and cut it to nothing. False when another connection is still using it."""
    with waiting(connection, seconds=0.05):
        is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
    return not is_busy


def _overwrite_on_delete(connection: Any, _record: Any) -> None:
    connection.execute("PRAGMA secure_delete=ON")
