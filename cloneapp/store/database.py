"""Transactions on SQLite or PostgreSQL, behind a circuit breaker, and bringing the schema up to date."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolBusy

from cloneapp import SetupError
from cloneapp.background import PerProcess, offload
from cloneapp.settings import Settings
from cloneapp.store import sqlite
from cloneapp.store.tables import VERSION

log = logging.getLogger(__name__)
_SLOW_SECONDS = 0.5  # a failure that took this long opens the circuit breaker
_OPEN_SECONDS = 2
_LOG_EVERY_SECONDS = 60
_STATEMENT_SECONDS = 5
_REWRITE_RETRY_SECONDS = 10
_UPGRADE_LOCK_ID = 7  # any number, as long as every release uses the same
LONG_SECONDS = 30  # for work on whole tables, which no visitor waits for


class StoreUnavailable(Exception):
    """The store is down, hung, read-only or damaged. The message holds no text of a visitor's."""


class CircuitBreaker:
    """Keeps requests from each waiting for a store that hangs.

    After a slow failure, callers fail at once, except for one every few seconds, who tries the store again.
    """

    def __init__(self) -> None:
        self._open_until: float | None = None
        self._cause = ""
        self._logged_at = -math.inf

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Raise any failure of the store inside the block as StoreUnavailable."""
        started = time.monotonic()
        is_trial = self._open_until is not None
        if self._open_until is not None:
            if started < self._open_until:
                raise StoreUnavailable(self._cause)
            self._open_until = started + _OPEN_SECONDS
        try:
            yield
        except (SQLAlchemyError, OSError, SetupError) as error:
            self.log_failure(error)
            if time.monotonic() - started >= _SLOW_SECONDS and not isinstance(error, PoolBusy):
                self._open_until = time.monotonic() + _OPEN_SECONDS
                is_trial = False
            raise StoreUnavailable(self._cause) from None
        finally:
            if is_trial:
                self._open_until = None

    def log_failure(self, error: Exception) -> None:
        """Log a failure, at most once a minute."""
        # Never the statement or its parameters, which hold what visitors typed.
        reason = error.orig if isinstance(error, DBAPIError) else error
        self._cause = str(reason).partition("\n")[0][:200]
        if time.monotonic() - self._logged_at >= _LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            log.warning("The store is unavailable (%s). It will be tried again.", self._cause)


class Store:
    """A site's database.

    Nothing may yield to another greenlet inside `write()`: with SQLite that freezes the worker.
    """

    def __init__(self, settings: Settings) -> None:
        self._folder = settings.data
        self._url = store_url(settings)
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            sqlite.check_version()
        self._engine = PerProcess(self._make_engine)
        # SQLite makes waiting writers sleep and try again; threads of one process can simply queue.
        self._writing = threading.Lock() if self.is_sqlite else nullcontext()
        self._breaker = CircuitBreaker()
        self._upgraded = False
        self._upgrade_seconds: float = LONG_SECONDS
        self._inode: int | None = None
        self._may_be_read_only = False
        self._erase_again_at = 0.0 if self.is_sqlite else math.inf  # an earlier process may have left it half done

    def open(self) -> None:
        """Upgrade now, so that a newer or emptied store stops the start. An unreachable one is tried again later."""
        try:
            self._upgrade()
        except (SQLAlchemyError, OSError) as error:
            self._breaker.log_failure(error)
        finally:
            self.close()  # connections must not cross a fork
        self._may_be_read_only = self.is_sqlite
        self._upgrade_seconds = sqlite.WAIT_SECONDS if self.is_sqlite else _STATEMENT_SECONDS  # visitors now wait

    def close(self) -> None:
        """Close the idle connections. The store can still be used."""
        self._engine.get().dispose()

    @contextmanager
    def read(self, *, seconds: float = _STATEMENT_SECONDS) -> Iterator[Connection]:
        """Yield a connection. PostgreSQL gets `seconds` for each statement. Raises StoreUnavailable."""
        with self._breaker.guard():
            # SQLite opens a file that it cannot write as read-only, and that connection stays so for good.
            if self._may_be_read_only:
                self.close()
            try:
                if not self._upgraded:
                    self._upgrade()
                self._check_file()
                with self._engine.get().connect() as connection, self._limit_time(connection, seconds):
                    yield connection
            except SQLAlchemyError:
                self._may_be_read_only = self.is_sqlite
                raise

    @contextmanager
    def write(self, *, durable: bool = False, seconds: float = _STATEMENT_SECONDS) -> Iterator[Connection]:
        """Run the block in one transaction. A durable one also survives a power cut. Raises StoreUnavailable."""
        with self._writing, self.read(seconds=seconds) as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                sqlite.begin_writing(connection, rewrite_seconds=LONG_SECONDS)
            yield connection
            connection.commit()
            self._may_be_read_only = False

    @contextmanager
    def erase(self) -> Iterator[Connection]:
        """Run a transaction that deletes text. If it changed any row, then clear SQLite's files of that text."""
        with self.write(durable=True, seconds=LONG_SECONDS) as connection:
            changes_before = sqlite.count_changes(connection) if self.is_sqlite else 0
            yield connection
            if not self.is_sqlite or sqlite.count_changes(connection) == changes_before:
                return
            sqlite.note_rewrite_due(connection)
        self._erase_again_at = 0.0
        with suppress(StoreUnavailable):  # the rows are gone, and the rest is tried again
            self.finish_erasing()

    def finish_erasing(self) -> None:
        """Clear SQLite's files of deleted text, which a backup, a full disk or a crash may have put off."""
        if time.monotonic() < self._erase_again_at:
            return
        with self._writing, self.read() as connection:
            self._erase_again_at = time.monotonic() + _REWRITE_RETRY_SECONDS
            offload(lambda: sqlite.rewrite_if_due(connection))
            self._erase_again_at = math.inf if offload(lambda: sqlite.empty_log(connection)) else 0.0

    def _make_engine(self) -> Engine:
        if self.is_sqlite:
            return sqlite.make_engine(self._url)
        try:
            from cloneapp.store import postgres
        except ImportError:
            raise SetupError("database_url needs the postgres extra. Install cloneapp[postgres].") from None
        return postgres.make_engine(self._url)

    def _limit_time(self, connection: Connection, seconds: float) -> AbstractContextManager[None]:
        if self.is_sqlite:
            return nullcontext()
        from cloneapp.store import postgres

        return postgres.time_limit(connection, seconds)

    def _check_file(self) -> None:
        """Raise OSError if SQLite's file is no longer the one opened: writes to that would succeed, and be lost."""
        if not self.is_sqlite:
            return
        path = Path(str(self._url.database))
        status = path.stat() if path.exists() else None
        inode = status.st_ino if status else None
        if self._inode is None:
            self._inode = inode
        if inode != self._inode:
            raise OSError(f"{path.name} was removed or replaced while in use; restart the server")
        if status:
            sqlite.check_size(path, status.st_size)

    def _upgrade(self) -> None:
        if self.is_sqlite:
            self._folder.mkdir(parents=True, exist_ok=True)
            sqlite.create_or_check(Path(str(self._url.database)))
            with self._engine.get().connect() as connection, sqlite.waiting(connection, self._upgrade_seconds):
                _upgrade_schema(connection, lock="BEGIN IMMEDIATE")
                sqlite.turn_on_log(connection)
        else:
            with self._engine.get().connect() as connection, self._limit_time(connection, self._upgrade_seconds):
                _upgrade_schema(connection, lock=f"SELECT pg_advisory_xact_lock({_UPGRADE_LOCK_ID})")
        self._upgraded = True


def store_url(settings: Settings) -> URL:
    """Return the store's address, with a full path for SQLite. Raises SetupError."""
    try:
        url = make_url(settings.database_url or "sqlite:///data/clone.db")
    except (ArgumentError, ValueError):
        raise SetupError("Bad setting database_url. Write it like postgresql://user:password@host/name.") from None
    if url.get_backend_name() == "sqlite":
        return url.set(database=str(settings.site / (url.database or "data/clone.db")))
    return url.set(drivername="postgresql+psycopg")


def _upgrade_schema(connection: Connection, lock: str) -> None:
    """Migrate the schema. Workers that start together queue at the `lock` statement, and only the first has work."""
    if _read_version(connection) != VERSION:
        connection.exec_driver_sql(lock)
        _migrate(connection)
        connection.commit()


def _read_version(connection: Connection) -> str:
    if not inspect(connection).has_table("alembic_version"):
        return ""
    version = str(connection.scalar(text("SELECT version_num FROM alembic_version")) or "")
    if version and (not version.isdigit() or version > VERSION):
        raise SetupError(
            f"The store was written by a newer cloneapp (schema {version}; this one knows {VERSION}). "
            "It has not been changed. Upgrade cloneapp, or restore a backup."
        )
    return version


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
