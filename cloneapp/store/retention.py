"""Deletes what is no longer to be kept."""

import time

from sqlalchemy import delete, update

from cloneapp.store.database import Store
from cloneapp.store.spend import day_key
from cloneapp.store.tables import alerts, calls, counters, questions, saved_answers, totals

DAY = 86_400
_FIGURES_DAYS = 90  # with no text kept, outcomes and times still feed the overview
_CALLS_DAYS = 400
_ALERTS_DAYS = 40  # over a month, so that a monthly alert is not sent twice


def purge(store: Store, retention_days: int) -> None:
    """Delete old questions, calls and alerts, expired counters, and visitors' totals for past days."""
    now = time.time()
    with store.erase() as connection:
        connection.execute(delete(questions).where(questions.c.at < now - (retention_days or _FIGURES_DAYS) * DAY))
        if not retention_days:
            with_text = update(questions).where(questions.c.question != "")
            connection.execute(with_text.values(question="", answer="", stages=[], unverified="", withheld=None))
        else:
            connection.execute(delete(saved_answers).where(saved_answers.c.at < now - retention_days * DAY))
        connection.execute(delete(alerts).where(alerts.c.at < now - _ALERTS_DAYS * DAY))
    with store.write() as connection:  # these hold no text, so the files need no erasing
        connection.execute(delete(counters).where(counters.c.expires < now))
        connection.execute(delete(calls).where(calls.c.at < now - _CALLS_DAYS * DAY))
        connection.execute(delete(totals).where(totals.c.key.contains("/"), totals.c.key < day_key(now - 2 * DAY)))
