"""The ledger behind the spending cap: reserve before a paid call, settle after it.

A reservation is part of the totals from the start, and only settling gives any of it back. So a call whose worker
was killed counts at its whole reservation, and needs no clean-up.
"""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, bindparam, delete, func, insert, select, text, update

from cloneapp.store.database import Store
from cloneapp.store.tables import calls, reservations, totals

MICROS = 1_000_000  # in a dollar
_SETTLED_WITHIN_SECONDS = 31 * 86_400
# The upsert locks its row until the transaction ends, which is what makes the cap atomic.
_ADD = text("""
    INSERT INTO totals (key, micros) VALUES (:key, :micros)
    ON CONFLICT (key) DO UPDATE SET micros = totals.micros + :micros RETURNING micros
""")
_RELEASE = (
    delete(reservations).where(reservations.c.id == bindparam("call")).returning(*reservations.c["keys", "micros"])
)
_TOTALS = select(*totals.c["key", "micros"]).where(totals.c.key.in_(bindparam("keys", expanding=True)))
_CORRECT = update(calls).where(calls.c.id == bindparam("call"))


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens


@dataclass(frozen=True, slots=True)
class Call:
    question_id: str
    purpose: str
    model: str
    usage: Usage
    micros: int
    estimated: bool


class OverBudget(Exception):
    def __init__(self, key: str) -> None:
        self.key = key


def month_key(at: float) -> str:
    """Return the key of the total for the month (UTC) that a time falls in."""
    return time.strftime("%Y-%m", time.gmtime(at))


def day_key(at: float) -> str:
    """Return the key of the total for the day (UTC) that a time falls in."""
    return time.strftime("%Y-%m-%d", time.gmtime(at))


def reserve(store: Store, worst: Sequence[Call], caps: Mapping[str, int], seconds: float) -> list[str]:
    """Hold the cost of all the calls under every cap and return their ids, or raise OverBudget.

    After `seconds`, what is still held counts as spent.
    """
    by_id, now = {secrets.token_hex(8): call for call in worst}, time.time()
    micros = sum(call.micros for call in worst)
    with store.write() as connection:
        for key in sorted(caps):  # one order everywhere, so that no two transactions wait on each other
            if connection.execute(_ADD, {"key": key, "micros": micros}).scalar_one() > caps[key]:
                raise OverBudget(key)
        for call_id, call in by_id.items():
            about = {"question_id": call.question_id, "purpose": call.purpose, "model": call.model}
            connection.execute(insert(calls), {"id": call_id, "at": now, **about, **_list_amounts(call)})
            held = {"id": call_id, "keys": " ".join(sorted(caps)), "micros": call.micros, "expires": now + seconds}
            connection.execute(insert(reservations), held)
    return list(by_id)


def settle(store: Store, call_id: str, call: Call | None) -> dict[str, int]:
    """Replace a reservation, even an expired one, with the call's cost. A second time, do nothing.

    `call` is None for one that was never made. Return the new totals, with what other calls still hold.
    """
    with store.write() as connection:
        totals_now = _release(connection, call_id, call.micros if call else 0)
        if totals_now and call:
            connection.execute(_CORRECT, {"call": call_id, **_list_amounts(call)})
        elif totals_now:
            connection.execute(delete(calls).where(calls.c.id == call_id))
    return totals_now


def forget_abandoned(store: Store) -> None:
    """Delete the reservations that nobody will settle any more. Their amounts stay in the totals."""
    with store.write() as connection:
        connection.execute(delete(reservations).where(reservations.c.expires < time.time() - _SETTLED_WITHIN_SECONDS))


def spent(store: Store, key: str) -> int:
    """Return what has been settled or abandoned under a key, without what open calls have reserved."""
    held = select(func.coalesce(func.sum(reservations.c.micros), 0)).where(reservations.c.expires > time.time())
    held = held.where((" " + reservations.c["keys"] + " ").contains(f" {key} "))
    with store.read() as connection:
        return int(connection.scalar(select(totals.c.micros - held.scalar_subquery()).where(totals.c.key == key)) or 0)


def committed(store: Store, keys: Sequence[str]) -> dict[str, int]:
    """Return what has been settled or reserved, for each of the keys that has any."""
    with store.read() as connection:
        return {row.key: row.micros for row in connection.execute(_TOTALS, {"keys": keys})}


def _release(connection: Connection, call_id: str, micros: int) -> dict[str, int]:
    held = connection.execute(_RELEASE, {"call": call_id}).first()
    if held is None:
        return {}
    keys, reserved = held
    return {
        key: connection.execute(_ADD, {"key": key, "micros": micros - reserved}).scalar_one() for key in keys.split()
    }


def _list_amounts(call: Call) -> dict[str, int]:
    return {**asdict(call.usage), "micros": call.micros, "estimated": call.estimated}
