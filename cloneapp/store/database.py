"""Connections to SQLite or PostgreSQL, and bringing the schema up to date."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from cloneapp import SetupError
from cloneapp.background import PerProcess
from cloneapp.settings import Settings
from cloneapp.store.tables import VERSION

log = logging.getLogger(__name__)
_REST_SECONDS = 2  # after an outage, fail at once rather than make each request wait
_SQLITE_WAIT_MS = 500  # under gevent, this wait stops the whole worker
_UPGRADE_WAIT_MS = 30_000


class StoreUnavailable(Exception):
    pass


class Store:
    """Nothing may yield to another greenlet inside `write()`: with SQLite that freezes the worker."""

    def __init__(self, settings: Settings) -> None:
        self._folder = settings.data
        self._url = _url(settings)
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        self._engine = PerProcess(self._make_engine)
        # SQLite makes waiting writers sleep and try again; threads of one process can simply queue.
        self._writing = threading.Lock() if self.is_sqlite else nullcontext()
        self._upgraded = False
        self._resting_until = 0.0

    def open(self) -> None:
        """Upgrade now, so that a newer store stops the start. An unreachable one is tried again later."""
        try:
            self._upgrade()
        except (SQLAlchemyError, OSError) as error:
            log.warning("The store is unavailable (%s). Answers are quotes until it is back.", _cause(error))
        finally:
            self.close()  # connections must not cross a fork

    def close(self) -> None:
        self._engine.get().dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._guarded(), self._engine.get().connect() as connection:
            yield connection

    @contextmanager
    def write(self, *, durable: bool = False) -> Iterator[Connection]:
        """One transaction. A durable one also survives a power cut."""
        with self._writing, self.read() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        if time.monotonic() < self._resting_until:
            raise StoreUnavailable("it failed a moment ago")
        started = time.monotonic()
        try:
            if not self._upgraded:
                self._upgrade()
            yield
        except (SQLAlchemyError, OSError, SetupError) as error:
            if time.monotonic() - started > _SQLITE_WAIT_MS / 1000:
                self._resting_until = time.monotonic() + _REST_SECONDS
            raise StoreUnavailable(_cause(error)) from None

    def _make_engine(self) -> Engine:
        if not self.is_sqlite:
            options = {"connect_timeout": 2, "tcp_user_timeout": 3000, "options": "-c statement_timeout=30000"}
            try:
                return create_engine(self._url, pool_pre_ping=True, pool_timeout=2, connect_args=options)
            except ImportError:
                raise SetupError("database_url needs the postgres extra. Install cloneapp[postgres].") from None
        engine = create_engine(self._url, connect_args={"timeout": _SQLITE_WAIT_MS / 1000, "isolation_level": None})
        event.listen(engine, "connect", _erase_on_delete)
        return engine

    def _upgrade(self) -> None:
        if self.is_sqlite:
            self._folder.mkdir(parents=True, exist_ok=True)
        with self._engine.get().connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_UPGRADE_WAIT_MS}")
            if _version(connection) != VERSION:
                # Workers that start together queue here, and all but the first find nothing to do.
                connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "SELECT pg_advisory_xact_lock(7)")
                _migrate(connection)
                connection.commit()
            if self.is_sqlite:
                _use_wal(connection)
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_SQLITE_WAIT_MS}")
        self._upgraded = True


def _url(settings: Settings) -> URL:
    try:
        url = make_url(settings.database_url or "sqlite:///data/clone.db")
    except (ArgumentError, ValueError):
        raise SetupError("Bad setting database_url. Write it like postgresql://user:password@host/name.") from None
    if url.get_backend_name() == "sqlite":
        return url.set(database=str(settings.site / (url.database or "data/clone.db")))
    return url.set(drivername="postgresql+psycopg")


def _erase_on_delete(connection: Any, _: Any) -> None:
    connection.execute("PRAGMA secure_delete=ON")


def _use_wal(connection: Connection) -> None:
    """SQLite does not wait for this lock, so workers that start together must try again."""
    for attempts_left in reversed(range(40)):
        try:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            return
        except DBAPIError as error:
            if not attempts_left or "locked" not in str(error.orig):
                raise
            time.sleep(0.05)


def _version(connection: Connection) -> str:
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


def _cause(error: Exception) -> str:
    """Never the statement or its parameters, which hold what visitors typed."""
    reason = error.orig if isinstance(error, DBAPIError) else error
    return str(reason).partition("\n")[0][:200]
