"""The ledger behind the spending cap: reserve before a paid call, settle after it."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, bindparam, delete, func, insert, select, text, update

from cloneapp.store.database import Store
from cloneapp.store.tables import calls, reservations, totals

MICROS = 1_000_000  # in a dollar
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
    return time.strftime("%Y-%m", time.gmtime(at))


def day_key(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(at))


def reserve(store: Store, likely: Call, most: int, caps: Mapping[str, int], seconds: float) -> str:
    """Hold `most` under every cap, or raise OverBudget. `likely` is what counts if nobody settles."""
    call_id, now = secrets.token_hex(8), time.time()
    with store.write() as connection:
        for key in sorted(caps):  # one order everywhere, so that no two transactions wait on each other
            if connection.execute(_ADD, {"key": key, "micros": most}).scalar_one() > caps[key]:
                raise OverBudget(key)
        about = {"question_id": likely.question_id, "purpose": likely.purpose, "model": likely.model}
        connection.execute(insert(calls), {"id": call_id, "at": now, **about, **_amounts(likely)})
        held = {"id": call_id, "keys": " ".join(sorted(caps)), "micros": most, "expires": now + seconds}
        connection.execute(insert(reservations), held)
    return call_id


def settle(store: Store, call_id: str, call: Call) -> dict[str, int]:
    """Returns the new totals, with what other calls still hold."""
    with store.write() as connection:
        if totals_now := _release(connection, call_id, call.micros):
            connection.execute(_CORRECT, {"call": call_id, **_amounts(call)})
    return totals_now


def release_abandoned(store: Store) -> int:
    """A killed worker's call was probably billed, so its estimate counts and the rest is freed."""
    expired = select(*calls.c["id", "micros"]).join(reservations, reservations.c.id == calls.c.id)
    with store.read() as connection:
        abandoned = connection.execute(expired.where(reservations.c.expires < time.time())).all()
    for call_id, micros in abandoned:
        with store.write() as connection:
            _release(connection, call_id, micros)
    return len(abandoned)


def spent(store: Store, key: str) -> int:
    """What has been settled under a key, without what is only held."""
    held = select(func.coalesce(func.sum(reservations.c.micros), 0))
    held = held.where((" " + reservations.c["keys"] + " ").contains(f" {key} "))
    with store.read() as connection:
        return int(connection.scalar(select(totals.c.micros - held.scalar_subquery()).where(totals.c.key == key)) or 0)


def committed(store: Store, keys: Sequence[str]) -> dict[str, int]:
    """What has been settled or is held, under each of the keys that has any."""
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


def _amounts(call: Call) -> dict[str, int]:
    return {**asdict(call.usage), "micros": call.micros, "estimated": call.estimated}
