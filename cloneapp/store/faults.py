"""Records the faults of outside services, for every worker and command to see. Each is a row of `counters`."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, or_, select, update

from cloneapp.store import counters as counting
from cloneapp.store.database import Store
from cloneapp.store.tables import counters

_KEPT_SECONDS = 31 * 86_400


@dataclass(frozen=True)
class RecordedFault:
    fault: str
    times: int  # in a row


def record(store: Store, subject: str, fault: str) -> None:
    """Count one more failure in a row for a subject, with `fault` as its latest cause."""
    key = f"fault/{subject}/{fault}"
    counting.increment(store, key, _KEPT_SECONDS)
    with store.write() as connection:
        others = (
            delete(counters).where(_match_subjects([subject]), counters.c.key != key).returning(counters.c["count"])
        )
        if earlier := sum(connection.scalars(others)):
            connection.execute(
                update(counters).where(counters.c.key == key).values(count=counters.c["count"] + earlier)
            )


def find(store: Store, subjects: Sequence[str]) -> dict[str, RecordedFault]:
    """Return the fault of each subject that has one."""
    with store.read() as connection:
        rows = connection.execute(select(*counters.c["key", "count"]).where(_match_subjects(subjects))).all()
    found = {}
    for key, times in rows:
        _, subject, fault = key.split("/")
        found[subject] = RecordedFault(fault, times)
    return found


def clear(store: Store, subjects: Sequence[str]) -> None:
    """Delete the subjects' faults. Write nothing when they have none."""
    if find(store, subjects):
        with store.write() as connection:
            connection.execute(delete(counters).where(_match_subjects(subjects)))


def _match_subjects(subjects: Sequence[str]) -> ColumnElement[bool]:
    # Unlike LIKE, a range is read from the key's index. Every fault's name sorts between the two ends.
    return or_(*(counters.c.key.between(f"fault/{subject}/a", f"fault/{subject}/zz") for subject in subjects))
