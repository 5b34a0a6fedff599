"""Messages left for the real person."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, select, text

from cloneapp.store.database import Store
from cloneapp.store.tables import alerts, leads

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
    """False when it was already there."""
    return bool(connection.execute(_ADD, vars(lead)).rowcount)


def everyone(store: Store) -> list[Lead]:
    with store.read() as connection:
        return [Lead(**row) for row in connection.execute(select(leads).order_by(leads.c.at.desc())).mappings()]


def remove(store: Store, lead_id: str) -> None:
    with store.write() as connection:
        connection.execute(delete(leads).where(leads.c.id == lead_id))
        connection.execute(delete(alerts).where(alerts.c.event == f"lead:{lead_id}"))
