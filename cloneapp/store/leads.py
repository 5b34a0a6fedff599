"""Messages left for the real person."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, select, text

from cloneapp.store import counters, outbox
from cloneapp.store.database import Store, StoreUnavailable
from cloneapp.store.questions import erase_conversation
from cloneapp.store.tables import alerts, leads, questions

_REFUSED = "lead_refused"  # a counter
_REFUSED_SECONDS = 3600
_ADD = text("""
    INSERT INTO leads (id, at, name, email, message, locale, conversation)
    VALUES (:id, :at, :name, :email, :message, :locale, :conversation) ON CONFLICT (id) DO NOTHING
""")


@dataclass(frozen=True)
class Lead:
    id: str  # made from the message, so that a double click adds nothing
    at: float
    name: str
    email: str
    message: str
    locale: str
    conversation: str


def add(connection: Connection, lead: Lead) -> bool:
    """Save a lead, and return whether it was new."""
    return bool(connection.execute(_ADD, vars(lead)).rowcount)


def list_all(store: Store) -> list[Lead]:
    """Return every lead, newest first."""
    with store.read() as connection:
        return [Lead(**row) for row in connection.execute(select(leads).order_by(leads.c.at.desc())).mappings()]


def list_since(store: Store, start: float) -> list[Lead]:
    """Return the leads from `start` on."""
    with store.read() as connection:
        return [Lead(**row) for row in connection.execute(select(leads).where(leads.c.at >= start)).mappings()]


def list_deleted_conversations(store: Store) -> set[str]:
    """Return the conversations that a lead points to and that are no longer kept."""
    is_kept = select(questions.c.id).where(questions.c.conversation == leads.c.conversation).exists()
    with store.read() as connection:
        return set(connection.scalars(select(leads.c.conversation).where(leads.c.conversation != "", ~is_kept)))


def remove(store: Store, lead_id: str) -> None:
    """Erase a lead, the conversation before it, and any alert that still holds its text."""
    with store.erase() as connection:
        if conversation := connection.scalar(select(leads.c.conversation).where(leads.c.id == lead_id)):
            erase_conversation(connection, conversation)
        discard(connection, lead_id)


def discard(connection: Connection, lead_id: str) -> None:
    """Delete a lead and its alert."""
    connection.execute(delete(leads).where(leads.c.id == lead_id))
    connection.execute(delete(alerts).where(alerts.c.event == f"lead:{lead_id}"))


def is_healthy(store: Store) -> bool:
    """Return whether leads can be saved and read, and the last one was not refused."""
    try:
        _try_saving(store)
        refusals, _ = counters.current(store, _REFUSED)
    except StoreUnavailable:
        return False
    return not refusals


def note_refused(store: Store) -> None:
    """Remember a failure that a trial save does not meet, such as a bad page, for an hour or until a lead is saved."""
    with suppress(StoreUnavailable):
        _try_saving(store)
        counters.increment(store, _REFUSED, _REFUSED_SECONDS)


def note_saved(store: Store) -> None:
    """Forget an earlier refusal."""
    with suppress(StoreUnavailable):
        counters.forget(store, _REFUSED)


def _try_saving(store: Store) -> None:
    """Save a lead with its alert and read the table through, then undo it all. Raises StoreUnavailable."""
    lead = Lead(id=secrets.token_hex(12), at=0, name="", email="", message="", locale="", conversation="")
    with store.write() as connection:
        add(connection, lead)
        outbox.add(connection, event=f"lead:{lead.id}", targets=["trial"], title="", body="")
        connection.execute(select(func.max(leads.c.conversation)))  # the last column, so every page is read
        connection.rollback()
