"""A rehearsal's progress, and the questions that Claude wrote for the interview. Both quote the owner's writing."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Table, delete, insert, select, text, update

from cloneapp.store.database import Store
from cloneapp.store.tables import interview_questions, rehearsals

_ENQUEUE = text("""
    INSERT INTO rehearsals (locale, id, position, claimed_until, writing) VALUES (:locale, :id, :position, 0, '')
    ON CONFLICT (locale, id) DO NOTHING
""")


@dataclass(frozen=True)
class Result:
    """What a rehearsed question got."""

    outcome: str
    writer: str
    reply: dict[str, Any]
    withheld: list[str] = field(default_factory=list)  # the sentences that the check dropped
    flaw: str = ""  # why it cannot be approved although it is an answer
    micros: int = 0
    had_model: bool = False


@dataclass(frozen=True)
class Progress:
    """One language's rehearsal. Its questions go by their ids."""

    results: Mapping[str, Result]
    waiting: Sequence[str]  # in order, with those that are being asked


def read_progress(store: Store, locale: str) -> Progress:
    c = rehearsals.c
    with store.read() as connection:
        rows = connection.execute(select(rehearsals).where(c.locale == locale).order_by(c.position)).all()
    results = {row.id: Result(**row.result) for row in rows if row.result}
    return Progress(results, [row.id for row in rows if not row.result])


def enqueue(store: Store, locale: str, ids: Sequence[str]) -> None:
    """Queue questions in place of their results. One that is waiting keeps its place, and is asked once."""
    c = rehearsals.c
    with store.erase() as connection:
        connection.execute(delete(rehearsals).where(c.locale == locale, c.id.in_(ids), c.result.is_not(None)))
        for position, key in enumerate(ids):
            connection.execute(_ENQUEUE, {"locale": locale, "id": key, "position": position})


def claim_next(store: Store, locale: str, seconds: float) -> str | None:
    """Take the next question for `seconds`, so that no other tab or worker pays for it too."""
    c, now = rehearsals.c, time.time()
    is_free = (c.locale == locale) & c.result.is_(None) & (c.claimed_until < now)
    first = select(c.id).where(is_free).order_by(c.position).limit(1).scalar_subquery()
    with store.write() as connection:
        claim = update(rehearsals).where(is_free, c.id == first).values(claimed_until=now + seconds)
        key: str | None = connection.scalar(claim.returning(c.id))
    return key


def save_result(store: Store, locale: str, key: str, result: Result, writing: str) -> None:
    """Keep a result that was made from the writing with this fingerprint."""
    c = rehearsals.c
    with store.write() as connection:
        row = update(rehearsals).where(c.locale == locale, c.id == key)
        connection.execute(row.values(result=vars(result), writing=writing))


def dequeue(store: Store, locale: str, key: str | None = None) -> None:
    """Take one question out of the queue, or else all that are not being asked."""
    c = rehearsals.c
    which = c.id == key if key else c.claimed_until < time.time()
    with store.write() as connection:
        connection.execute(delete(rehearsals).where(c.locale == locale, c.result.is_(None), which))


def list_interview_questions(store: Store, locale: str) -> list[dict[str, Any]]:
    c = interview_questions.c
    with store.read() as connection:
        results = connection.scalars(select(c.result).where(c.locale == locale).order_by(c.position))
        return [result["reply"] for result in results]


def replace_interview_questions(store: Store, locale: str, replies: Sequence[dict[str, Any]], writing: str) -> None:
    """Keep questions that were made from the writing with this fingerprint, each as a reply with no text yet."""
    with store.erase() as connection:
        connection.execute(delete(interview_questions).where(interview_questions.c.locale == locale))
        for position, reply in enumerate(replies):
            row = {"locale": locale, "position": position, "result": {"reply": reply}, "writing": writing}
            connection.execute(insert(interview_questions), row)


def erase_withdrawn(store: Store, writing: str, is_still_backed: Callable[[dict[str, Any]], bool]) -> None:
    """Go through what was made from other writing than today's, and erase all that its lines no longer back."""
    for table in (rehearsals, interview_questions):
        _erase_withdrawn(store, table, writing, is_still_backed)


def _erase_withdrawn(store: Store, table: Table, writing: str, is_backed: Callable[[dict[str, Any]], bool]) -> None:
    with store.read() as connection:
        rows = connection.execute(select(table).where(table.c.result.is_not(None), table.c.writing != writing)).all()
    verdicts = [is_backed(row.result["reply"]) for row in rows]
    if not rows:
        return
    deletes_text = not all(verdicts) or any(row.result.get("withheld") for row in rows)
    with store.erase() if deletes_text else store.write() as connection:
        for row, is_kept in zip(rows, verdicts, strict=True):
            same = [column == getattr(row, column.name) for column in (*table.primary_key, table.c.writing)]
            if is_kept:  # a dropped sentence has no lines that would tell where its words came from
                result = {key: value for key, value in row.result.items() if key != "withheld"}
                connection.execute(update(table).where(*same).values(result=result, writing=writing))
            else:
                connection.execute(delete(table).where(*same))
