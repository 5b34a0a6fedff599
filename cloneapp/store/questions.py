"""The record of each question, and the saved answers to the example questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, delete, insert, or_, select, text, update

from cloneapp.store.database import LONG_SECONDS, Store
from cloneapp.store.tables import questions, saved_answers

_SAVE = text("""
    INSERT INTO saved_answers (key, fingerprint, answer) VALUES (:key, :fingerprint, :answer)
    ON CONFLICT (key) DO UPDATE SET fingerprint = :fingerprint, answer = :answer
""")


@dataclass(frozen=True)
class Record:
    id: str
    at: float
    conversation: str
    locale: str
    route: str
    outcome: str
    writer: str
    question: str
    answer: str
    stages: list[dict[str, Any]]
    sources: list[dict[str, str]]
    first_words_ms: float | None
    micros: int
    cause: str
    unverified: str
    failed: bool  # something broke, even if quotes then answered
    thumb: int = 0
    handled: bool = False


def add(store: Store, record: Record) -> None:
    with store.write() as connection:
        connection.execute(insert(questions), vars(record))


def _find(store: Store, *where: ColumnElement[bool], limit: int, offset: int = 0) -> list[Record]:
    newest = select(questions).where(*where).order_by(questions.c.at.desc()).limit(limit).offset(offset)
    with store.read(seconds=LONG_SECONDS) as connection:
        return [Record(**row) for row in connection.execute(newest).mappings()]


def search(store: Store, words: str, outcome: str, limit: int, offset: int) -> list[Record]:
    columns = questions.c["question", "answer", "id"]
    where = [or_(*(column.icontains(word, autoescape=True) for column in columns)) for word in words.split()[:10]]
    return _find(store, *where, *([questions.c.outcome == outcome] if outcome else []), limit=limit, offset=offset)


def conversation(store: Store, conversation_id: str) -> list[Record]:
    return _find(store, questions.c.conversation == conversation_id, limit=500)[::-1]


def needing_an_answer(store: Store, limit: int) -> list[Record]:
    c = questions.c
    failed = or_(c.outcome == "deflect", c.unverified != "", c.thumb < 0)
    return _find(store, failed, ~c.handled, c.question != "", c.route != "fit", limit=limit)


def rate(store: Store, question_id: str, thumb: int) -> None:
    with store.write() as connection:
        connection.execute(update(questions).where(questions.c.id == question_id).values(thumb=thumb))


def mark_handled(store: Store, ids: Sequence[str]) -> None:
    with store.write() as connection:
        connection.execute(update(questions).where(questions.c.id.in_(ids)).values(handled=True))


def delete_conversation(store: Store, conversation_id: str) -> None:
    with store.erase() as connection:
        connection.execute(delete(questions).where(questions.c.conversation == conversation_id))


def saved_answer(store: Store, key: str, fingerprint: str) -> str | None:
    c = saved_answers.c
    with store.read() as connection:
        found: str | None = connection.scalar(select(c.answer).where(c.key == key, c.fingerprint == fingerprint))
    return found


def save_answer(store: Store, key: str, fingerprint: str, answer: str) -> None:
    with store.write() as connection:
        connection.execute(_SAVE, {"key": key, "fingerprint": fingerprint, "answer": answer})
