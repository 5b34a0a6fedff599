"""PostgreSQL connections that never wait for long, and that work through PgBouncer."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event, text

_REPLY_SECONDS = 2  # to connect, to get a pooled connection, or for a reply that takes no work
# For one transaction only: PgBouncer refuses these as startup options, and lends the session to other clients.
_LIMIT_TRANSACTION = text("""
    SELECT set_config('statement_timeout', :statement_ms, true),
           set_config('idle_in_transaction_session_timeout', '30s', true)
""")


class _TimeoutConnection(psycopg.Connection[Any]):
    """Closes itself when the server stops replying. TCP's timeouts miss that: a frozen server's kernel still acks."""

    reply_seconds: float = _REPLY_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        seconds = timeout or self.reply_seconds
        started = time.monotonic()
        try:
            return super().wait(gen, interval, seconds)
        except psycopg.OperationalError:
            if time.monotonic() - started < seconds:
                raise
            self.close()
            raise psycopg.OperationalError(f"PostgreSQL did not reply within {seconds:g} s") from None


def make_engine(url: URL) -> Engine:
    """Return an engine whose pool checks each connection before lending it."""
    options = {
        "connect_timeout": _REPLY_SECONDS,
        "prepare_threshold": None,  # under transaction pooling, the next transaction may run in another session
    }
    engine = create_engine(url, pool_pre_ping=True, pool_timeout=_REPLY_SECONDS, connect_args=options)
    event.listen(engine, "do_connect", _connect)
    return engine


@contextmanager
def time_limit(connection: Connection, seconds: float) -> Iterator[None]:
    """Begin a transaction in which the server cancels any statement that takes over `seconds`."""
    driver = cast(_TimeoutConnection, connection.connection.driver_connection)
    connection.execute(_LIMIT_TRANSACTION, {"statement_ms": str(round(seconds * 1000))})
    driver.reply_seconds = seconds + 1  # a live server cancels first, and says why
    try:
        yield
    finally:
        driver.reply_seconds = _REPLY_SECONDS


def _connect(_dialect: Any, _record: Any, arguments: list[Any], options: dict[str, Any]) -> _TimeoutConnection:
    return _TimeoutConnection.connect(*arguments, **options)
