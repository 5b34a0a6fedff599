"""The record of each question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, delete, exists, func, insert, or_, select, update

from cloneapp.background import offload
from cloneapp.languages.folding import fold
from cloneapp.store.database import LONG_SECONDS, Store
from cloneapp.store.tables import questions, saved_answers

_Texts = Row[float, str, str, str]  # when it was asked, its id, the question and the answer
_MOST_WORDS = 10  # in a search
_BATCH = 500  # questions read at a time, between which other requests are served
_NEEDS_AN_ANSWER = and_(
    or_(
        questions.c.outcome == "deflect",
        questions.c.withheld.is_not(None),
        questions.c.unverified != "",
        questions.c.thumb < 0,
    ),
    ~questions.c.handled,
    questions.c.question != "",
    questions.c.route.not_in(("fit", "declined")),
)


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
    withheld: list[str] | None = None  # the sentences that the check dropped


def add(store: Store, record: Record) -> None:
    """Record a question that has ended."""
    with store.write() as connection:
        connection.execute(insert(questions), vars(record))


def _find(store: Store, *where: ColumnElement[bool], limit: int, offset: int = 0) -> list[Record]:
    newest = select(questions).where(*where).order_by(questions.c.at.desc()).limit(limit).offset(offset)
    with store.read(seconds=LONG_SECONDS) as connection:
        return [Record(**row) for row in connection.execute(newest).mappings()]


def find_by_ids(store: Store, ids: Sequence[str]) -> list[Record]:
    """Return those of the questions with these ids that are still kept, newest first."""
    return _find(store, questions.c.id.in_(ids), limit=len(ids))


def search(store: Store, words: str, outcome: str, limit: int, offset: int) -> list[Record]:
    """Return the questions with every word in their text, answer or id, ignoring case and accents. Newest first."""
    where = [questions.c.outcome == outcome] if outcome else []
    wanted = fold(words).casefold().split()[:_MOST_WORDS]
    if not wanted:
        return _find(store, *where, limit=limit, offset=offset)
    # SQLite knows the case of ASCII only, and neither store drops accents, so the words are compared here.
    found: list[str] = []
    for batch in _read_text_batches(store, where):
        found += offload(partial(_find_matching_ids, wanted, batch))
        if len(found) >= offset + limit:
            break
    return find_by_ids(store, found[offset : offset + limit])


def _read_text_batches(store: Store, where: Sequence[ColumnElement[bool]]) -> Iterator[Sequence[_Texts]]:
    c = questions.c
    newest = select(c.at, c.id, c.question, c.answer).where(*where).order_by(c.at.desc(), c.id.desc()).limit(_BATCH)
    query = newest
    while True:
        with store.read(seconds=LONG_SECONDS) as connection:
            batch = connection.execute(query).all()
        if not batch:
            return
        yield batch
        last = batch[-1]
        query = newest.where(c.at <= last.at, or_(c.at < last.at, c.id < last.id))


def _find_matching_ids(words: Sequence[str], rows: Sequence[_Texts]) -> list[str]:
    texts = {row.id: fold(f"{row.id} {row.question} {row.answer}").casefold() for row in rows}
    return [question_id for question_id, text in texts.items() if all(word in text for word in words)]


def list_conversation(store: Store, conversation_id: str) -> list[Record]:
    """Return one conversation's questions, oldest first."""
    return _find(store, questions.c.conversation == conversation_id, limit=500)[::-1]


def has_conversation(store: Store, conversation_id: str) -> bool:
    """Return whether any question of a conversation is still kept."""
    with store.read() as connection:
        return bool(connection.scalar(select(exists().where(questions.c.conversation == conversation_id))))


def list_unanswered(store: Store, limit: int) -> list[Record]:
    """Return the newest deflected, withheld, unverified or thumbed-down questions that the owner has not handled."""
    return _find(store, _NEEDS_AN_ANSWER, limit=limit)


def count_unanswered(store: Store) -> int:
    """Return how many questions wait in the inbox."""
    with store.read(seconds=LONG_SECONDS) as connection:
        return connection.scalar(select(func.count()).select_from(questions).where(_NEEDS_AN_ANSWER)) or 0


def rate(store: Store, question_id: str, thumb: int) -> None:
    """Record a visitor's thumb. A thumb down also withdraws the saved answer to that question."""
    c = questions.c
    with store.write() as connection:
        before = connection.execute(select(c.question, c.thumb).where(c.id == question_id)).first()
        connection.execute(update(questions).where(c.id == question_id).values(thumb=thumb))
        if before and thumb < 0 and before.thumb >= 0:  # repeating a thumb down withdraws no newer answer
            _delete_saved_answers(connection, {before.question})


def mark_handled(store: Store, ids: Sequence[str], *, handled: bool = True) -> None:
    """Take questions out of the inbox, or put them back."""
    with store.write() as connection:
        connection.execute(update(questions).where(questions.c.id.in_(ids)).values(handled=handled))


def delete_conversation(store: Store, conversation_id: str) -> None:
    """Erase a conversation's questions and answers."""
    with store.erase() as connection:
        erase_conversation(connection, conversation_id)


def erase_conversation(connection: Connection, conversation_id: str) -> None:
    """Delete a conversation, with the saved answers that were written in it or shown in it."""
    deleted = delete(questions).where(questions.c.conversation == conversation_id).returning(questions.c.question)
    _delete_saved_answers(connection, set(connection.scalars(deleted)))
    connection.execute(delete(saved_answers).where(saved_answers.c.conversation == conversation_id))


def _delete_saved_answers(connection: Connection, asked: set[str]) -> None:
    keys = [key for key in connection.scalars(select(saved_answers.c.key)) if key.partition(":")[2] in asked]
    connection.execute(delete(saved_answers).where(saved_answers.c.key.in_(keys)))
