"""Alerts waiting to be sent: one row for each event and target, whichever worker sees it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select, text, update

from cloneapp.store.database import Store
from cloneapp.store.tables import alerts

_ADD = text("""
    INSERT INTO alerts (event, target, at, title, body, attempts, due)
    VALUES (:event, :target, :now, :title, :body, 0, :now) ON CONFLICT (event, target) DO NOTHING
""")
_SENDING_SECONDS = 120  # how long a claim lasts if its worker dies
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 5, 3600


@dataclass(frozen=True)
class Alert:
    event: str
    target: str
    title: str
    body: str
    attempts: int


def add(connection: Connection, event: str, targets: Iterable[str], title: str, body: str) -> None:
    """Queue an alert for each target that has not had this event yet."""
    for target in targets:
        connection.execute(_ADD, {"event": event, "target": target, "now": time.time(), "title": title, "body": body})


def claim(store: Store, targets: Iterable[str]) -> Alert | None:
    """Take the alert that has been due the longest, so that no other worker sends it meanwhile."""
    now = time.time()
    due = select(*alerts.c["event", "target", "title", "body", "attempts"]).where(alerts.c.due <= now)
    with store.read() as connection:
        row = connection.execute(due.where(alerts.c.target.in_(targets)).order_by(alerts.c.due).limit(1)).first()
    if row is None:
        return None
    alert = Alert(*row)
    with store.write() as connection:
        taken = update(alerts).where(_match_row(alert), alerts.c.due <= now).values(due=now + _SENDING_SECONDS)
        return alert if connection.execute(taken).rowcount else None


def finish(store: Store, alert: Alert, *, sent: bool) -> None:
    """Erase a sent alert's text, or make an unsent one due again after a pause that doubles with each attempt."""
    change = update(alerts).where(_match_row(alert))
    if sent:
        change = change.values(due=None, body="")
    else:
        pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(alert.attempts, 10), _LONGEST_PAUSE_SECONDS)
        change = change.values(attempts=alert.attempts + 1, due=time.time() + pause)
    with store.write() as connection:
        connection.execute(change)


def has_failed(store: Store, targets: Iterable[str]) -> bool:
    """Return whether an alert to one of `targets` could not be sent, and is still waiting."""
    waiting = select(alerts.c.event).where(alerts.c.due.is_not(None), alerts.c.target.in_(targets))
    with store.read() as connection:
        return connection.execute(waiting.where(alerts.c.attempts > 0).limit(1)).first() is not None


def _match_row(alert: Alert) -> ColumnElement[bool]:
    return (alerts.c.event == alert.event) & (alerts.c.target == alert.target)
