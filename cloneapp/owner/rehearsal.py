"""Asks the clone the usual questions, one at a time, and says of each what the owner has left to decide."""

import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from cloneapp.answering import approved, pipeline
from cloneapp.answering.admission import estimate_usual_cost
from cloneapp.answering.events import Done, Question, cite
from cloneapp.answering.subjects import find_answers_on_subject
from cloneapp.answering.verbatim import end_with_citation, with_inline_links
from cloneapp.clone import Clone
from cloneapp.corpus.answers import Answer, identify_question
from cloneapp.corpus.blog import fingerprint
from cloneapp.corpus.decisions import Decisions, KeptReply
from cloneapp.corpus.evidence import is_still_backed
from cloneapp.corpus.snapshot import Corpus
from cloneapp.llm.budget import REHEARSAL
from cloneapp.monitoring.stages import Stage
from cloneapp.owner import decisions
from cloneapp.owner.answers import MAX_QUESTION_CHARS
from cloneapp.owner.editing import NotSaved
from cloneapp.resources import packaged
from cloneapp.retrieval.search import Index
from cloneapp.store import rehearsals
from cloneapp.store.rehearsals import Result

State = Literal[
    "new",  # not asked yet, or the lines behind its reply are withdrawn
    "waiting",
    "answered",  # by the clone
    "written",  # by the owner
    "changed",  # answered or approved, but the writing has changed around it since
    "gap",  # the clone has no answer
    "fixed",  # it gets one of the site's own replies
    "approved",
    "declined",
]
_MOST_OWN_QUESTIONS = 100
_CLAIM_MARGIN_SECONDS = 15


class Stopped(Exception):
    """Claude could not answer, so the rest is not asked. The message gives the cause."""


@dataclass(frozen=True)
class Card:
    """One question of the rehearsal."""

    question: str
    state: State = "new"
    reply: KeptReply | None = None  # marked as of today's writing, as it would be approved
    result: Result | None = None
    is_own: bool = False  # the owner added the question
    was_approved: bool = False
    is_outdated: bool = False  # a gap from before the last change, or a reply from before there was a key
    later_answers: Sequence[Answer] = ()  # on its subject

    @property
    def id(self) -> str:
        return identify_question(self.question)

    @property
    def can_approve(self) -> bool:
        return self.state in ("answered", "written", "changed") and not (self.result and self.result.flaw)

    @property
    def is_quotation(self) -> bool:
        """Whether the reply is the reader's, and so consists of its own evidence."""
        return bool(self.reply and self.reply.sources and "\n\n> " in self.reply.answer)

    @property
    def ticket(self) -> str:
        """What a form sends to approve this very reply, of this very writing."""
        return f"{self.id}.{fingerprint([self.reply])}"

    @property
    def is_due(self) -> bool:
        """Whether a rehearsal would ask it."""
        return self.state == "new" or self.is_outdated


def list_usual_questions(kind: Literal["recruiters", "stories", "readers"], locale: str) -> list[str]:
    """Return the questions of one kind that ship with the package. A language that has none gets the English."""
    lists = _read_usual_questions()
    return lists.get(locale, lists["en"])[kind]


def list_cards(clone: Clone, locale: str, index: Index) -> list[Card]:
    """Return a card for every question. Raise StoreUnavailable."""
    corpus = index.corpus
    decided = corpus.profile.decisions.get(locale, Decisions())
    progress = rehearsals.read_progress(clone.store, locale)
    approvals = corpus.profile.approved.get(locale, {})
    own = set(map(identify_question, decided.questions))
    cards = []
    for key, question in _list_questions(locale, decided, corpus).items():
        card = Card(question, is_own=key in own, was_approved=key in approvals)
        if approved.is_declined(question, corpus):
            card = replace(card, state="declined")
        elif key in approvals and approved.is_current(approvals[key], locale, index):
            card = replace(card, state="approved", reply=approvals[key])
        elif written := _keep_own_answer(question, locale, index):
            card = replace(card, state="written", reply=written)
        elif key in progress.waiting:
            card = replace(card, state="waiting")
        else:
            card = _review(card, progress.results.get(key), approvals.get(key), locale, index)
            if clone.model and card.result and not card.result.had_model:  # visitors now get Claude's answer instead
                card = replace(card, is_outdated=True)
        cards.append(card)
    return cards


def estimate_cost(clone: Clone, locale: str, index: Index, questions: int) -> int:
    """Return about what so many questions would cost, in millionths of a dollar."""
    return estimate_usual_cost(clone.model, index, locale, questions) if clone.model else 0


def add_questions(corpus: Corpus, locale: str, typed: str) -> None:
    """Add the owner's own questions, one on each line. Raise NotSaved."""
    questions = [" ".join(line.split()) for line in typed.splitlines() if line.strip()]
    if not questions:
        raise NotSaved("Write one question on each line.")
    if any(len(question) > MAX_QUESTION_CHARS for question in questions):
        raise NotSaved(f"Keep each question under {MAX_QUESTION_CHARS} characters.")
    if len({*corpus.profile.decisions.get(locale, Decisions()).questions, *questions}) > _MOST_OWN_QUESTIONS:
        raise NotSaved(f"Keep to {_MOST_OWN_QUESTIONS} questions of your own.")
    decisions.add_questions(corpus.settings, locale, questions)


def approve(clone: Clone, locale: str, index: Index, tickets: Collection[str]) -> None:
    """Approve replies, if they and the writing behind them are still as the owner saw them. Raise NotSaved."""
    if not tickets:
        raise NotSaved("Tick the answers to approve.")
    cards = {card.id: card for card in list_cards(clone, locale, index)}
    replies = []
    for ticket in tickets:
        card = cards.get(ticket.partition(".")[0])
        if not card or not card.reply or card.ticket != ticket:
            raise NotSaved("Not approved: your writing has changed since this page was loaded. Reload it.")
        if not card.can_approve and card.state != "approved":
            raise NotSaved("Only a whole answer can be approved. Write your own for this question.")
        replies.append(card.reply)
    decisions.approve(clone.settings, locale, replies)


def ask_next(clone: Clone, locale: str, index: Index) -> bool:
    """Ask the first question that waits, as a visitor would. Return False if all are taken. Raise Stopped."""
    key = rehearsals.claim_next(clone.store, locale, clone.settings.deadline_seconds + _CLAIM_MARGIN_SECONDS)
    if not key:
        return False
    card = next((card for card in list_cards(clone, locale, index) if card.id == key), None)
    if not card or card.state != "waiting":  # it was removed, answered or declined meanwhile
        rehearsals.dequeue(clone.store, locale, key)
        return True
    *events, done = pipeline.answer(clone, Question(card.question, locale, visitor=REHEARSAL))
    assert isinstance(done, Done)
    if done.outcome == "error" or (done.cause and done.writer == "quotes" and not done.withheld):
        rehearsals.dequeue(clone.store, locale, key)
        rehearsals.dequeue(clone.store, locale)
        raise Stopped(done.cause)
    if clone.library.index().corpus.fingerprint != index.corpus.fingerprint:  # which writing it used is not known
        rehearsals.dequeue(clone.store, locale, key)
        return True
    withheld = [text for event in events if isinstance(event, Stage) for text in event.detail.get("withheld", ())]
    reply = approved.keep(card.question, done, locale, index).model_dump(mode="json")
    result = Result(done.outcome, done.writer, reply, withheld, _find_flaw(done), done.micros, clone.model is not None)
    rehearsals.save_result(clone.store, locale, key, result, index.corpus.fingerprint)
    return True


@cache
def _read_usual_questions() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((packaged("owner") / "usual_questions.toml").read_text(encoding="utf-8"))


def _list_questions(locale: str, decided: Decisions, corpus: Corpus) -> dict[str, str]:
    """Return the questions by id: the owner's, the usual ones, then any other that something was decided about."""
    questions = [
        *decided.questions,
        *corpus.locales[locale].examples,
        *list_usual_questions("recruiters", locale),
        *list_usual_questions("stories", locale),
        *(list_usual_questions("readers", locale) if corpus.posts(locale) else ()),
        *(reply.question for reply in decided.approved),
        *decided.declined,
    ]
    by_id: dict[str, str] = {}
    for question in questions:
        by_id.setdefault(identify_question(question), question)
    return by_id


def _keep_own_answer(question: str, locale: str, index: Index) -> KeptReply | None:
    """Return the owner's written answer to this very question, as the reply that visitors would get."""
    corpus, key = index.corpus, identify_question(question)
    found = [
        (passage, answer)
        for passage, answer in corpus.profile.answers.items()
        if key in (answer.id, *map(identify_question, answer.wordings))
    ]
    if not found:
        return None
    passage, answer = min(found, key=lambda pair: pair[0].document.locale != locale)
    text = end_with_citation(with_inline_links(answer.text, passage.document), "[1]")
    source = cite(passage, corpus, locale, answer.text)
    return approved.keep(
        question, Done("answer", text, passage.document.locale, locale, sources=(source,)), locale, index
    )


def _review(card: Card, result: Result | None, approval: KeptReply | None, locale: str, index: Index) -> Card:
    """Show the newest reply that the writing still backs: one that is up to date, or else the approved one."""
    asked = KeptReply.model_validate(result.reply) if result else None
    is_current = bool(asked and approved.is_current(asked, locale, index))
    if approval and not is_current and is_still_backed(approval, index.corpus):
        return _mark_changed(card, approval, locale, index)
    if not result or not asked or not is_still_backed(asked, index.corpus):
        return card
    card = replace(card, reply=asked, result=result)
    if result.writer == "fixed" and result.outcome != "deflect":
        return replace(card, state="fixed")
    if result.outcome != "answer":
        return replace(card, state="gap", is_outdated=not is_current)
    return replace(card, state="answered") if is_current else _mark_changed(card, asked, locale, index)


def _mark_changed(card: Card, reply: KeptReply, locale: str, index: Index) -> Card:
    on_subject = find_answers_on_subject(reply.question, locale, index)
    answers = (index.corpus.profile.answers[passage] for passage in on_subject)
    later = [answer for answer in answers if approved.identify_text(answer) not in reply.related_answers]
    return replace(card, state="changed", reply=approved.renew(reply, locale, index), later_answers=later)


def _find_flaw(done: Done) -> str:
    if done.cut_short:
        return "It was cut short."
    return f"Your writing does not hold: {', '.join(done.unverified)}." if done.unverified else ""
