"""SQLite's file and connections, and clearing them of deleted text."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from cloneapp import SetupError

WAIT_SECONDS = 0.5  # for a lock; under gevent, this wait stops the whole worker
_REWRITE_WAIT_SECONDS = 5  # for a lock, in a thread of its own
_OLDEST_VERSION = (3, 35)  # the first with RETURNING
_HEADER_BYTES = 100


def check_version() -> None:
    """Raise SetupError if Python's SQLite is too old to keep the budget."""
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        found, needed = (".".join(map(str, version)) for version in (sqlite3.sqlite_version_info, _OLDEST_VERSION))
        raise SetupError(
            f"This Python has SQLite {found}, and the store needs {needed} or later. "
            "Use a newer Python or system, or set database_url to a PostgreSQL server."
        )


def create_or_check(path: Path) -> None:
    """Create the store's file if there is none. Raise SetupError if it has been emptied."""
    if path.exists() and path.stat().st_size >= _HEADER_BYTES:
        return
    with FileLock(f"{path}.lock"):  # a file that another worker is creating is empty too
        if path.exists():
            check_size(path, path.stat().st_size)
            return
        try:
            with closing(sqlite3.connect(path)) as connection:
                connection.execute("PRAGMA user_version=0")  # writes the header
        except sqlite3.Error as error:
            path.unlink(missing_ok=True)
            raise OSError(str(error)) from None


def check_size(path: Path, size: int) -> None:
    """Raise SetupError for a file that SQLite would take for a new store, with nothing spent this month."""
    if size < _HEADER_BYTES:
        raise SetupError(
            f"{path.name} has been emptied. Restore your backup of it. "
            f"Or delete {path.name}* to start again, with no leads and no record of this month's spend."
        )


def make_engine(url: URL) -> Engine:
    """Return an engine whose connections overwrite what they delete."""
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


def begin_writing(connection: Connection, rewrite_seconds: float) -> None:
    """Take the write lock. Only a rewrite, which can take seconds, is waited for past `WAIT_SECONDS`."""
    deadline = time.monotonic() + rewrite_seconds
    while True:
        is_rewriting = _is_rewrite_due(connection)
        try:
            with waiting(connection, seconds=0) if is_rewriting else nullcontext():
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            return
        except DBAPIError as error:
            may_wait = time.monotonic() < deadline and (is_rewriting or _is_rewrite_due(connection))
            if "locked" not in str(error.orig) or not may_wait:
                raise
        time.sleep(0.05)  # unlike SQLite's own wait, this lets the worker's other requests run


def count_changes(connection: Connection) -> int:
    """Return how many rows this connection has written or deleted."""
    return int(connection.exec_driver_sql("SELECT total_changes()").scalar_one())


def note_rewrite_due(connection: Connection) -> None:
    """Count a deletion in the file's header, within its transaction, so that the rewrite outlives a crash."""
    connection.exec_driver_sql(f"PRAGMA user_version={_count_deletions(connection) + 1}")


def rewrite_if_due(connection: Connection) -> None:
    """Drop the copies that rows leave behind when they move between pages, which `secure_delete` misses."""
    while deletions := _count_deletions(connection):
        with waiting(connection, _REWRITE_WAIT_SECONDS):
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        if _count_deletions(connection) == deletions:  # else another worker has deleted more since
            connection.exec_driver_sql("PRAGMA user_version=0")
        connection.commit()


def _is_rewrite_due(connection: Connection) -> bool:
    return _count_deletions(connection) > 0


def _count_deletions(connection: Connection) -> int:
    return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())


def empty_log(connection: Connection) -> bool:
    """Move the log into the database and truncate it. Return False while another connection is using it."""
    with waiting(connection, seconds=0.05):
        is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
    return not is_busy


def _overwrite_on_delete(connection: Any, _record: Any) -> None:
    connection.execute("PRAGMA secure_delete=ON")
