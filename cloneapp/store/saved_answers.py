"""The saved answers to the example questions. Whatever deletes one also erases it from the store's files."""

import time

from sqlalchemy import ColumnElement, delete, or_, select, text

from cloneapp.store.database import Store
from cloneapp.store.tables import saved_answers

KEPT_SECONDS = 7 * 86_400
_SAVE = text("""
    INSERT INTO saved_answers (key, fingerprint, answer, at, conversation)
    VALUES (:key, :fingerprint, :answer, :at, :conversation)
    ON CONFLICT (key) DO NOTHING
""")


def find(store: Store, key: str, fingerprint: str) -> str | None:
    """Return the answer saved under a key, unless it has expired, or the site and so the fingerprint has changed."""
    c = saved_answers.c
    current = select(c.answer).where(c.key == key, c.fingerprint == fingerprint, c.at > time.time() - KEPT_SECONDS)
    with store.read() as connection:
        found: str | None = connection.scalar(current)
    return found


def save(store: Store, key: str, fingerprint: str, answer: str, conversation: str) -> None:
    """Save an answer under a key, in place of one that can no longer be served."""
    c, now = saved_answers.c, time.time()
    _erase(store, (c.key == key) & or_(c.fingerprint != fingerprint, c.at <= now - KEPT_SECONDS))
    values = {"key": key, "fingerprint": fingerprint, "answer": answer, "at": now, "conversation": conversation}
    with store.write() as connection:
        connection.execute(_SAVE, values)


def erase_stale(store: Store, writing: str) -> None:
    """Erase the answers that have expired, and those whose fingerprint does not start with that of the `writing`."""
    c = saved_answers.c
    _erase(store, or_(~c.fingerprint.startswith(writing), c.at <= time.time() - KEPT_SECONDS))


def _erase(store: Store, where: ColumnElement[bool]) -> None:
    with store.read() as connection:
        if connection.execute(select(saved_answers.c.key).where(where).limit(1)).first() is None:
            return
    with store.erase() as connection:
        connection.execute(delete(saved_answers).where(where))
