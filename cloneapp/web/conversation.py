"""A conversation as the browser carries it: signed, in the hidden fields of the chat's form."""

from dataclasses import dataclass, field, replace

from flask import request
from pydantic import TypeAdapter

from cloneapp.answering.events import MAX_QUESTION_CHARS, Done, Question, Text, Turn, new_id
from cloneapp.answering.history import CUT_SHORT, MAX_HISTORY_CHARS, is_current, make_turn, recent, remember
from cloneapp.store import questions
from cloneapp.store.database import StoreUnavailable
from cloneapp.web.context import clone, corpus
from cloneapp.web.tokens import HISTORY, UNFINISHED

_MAX_SHOWN_TURNS = 12  # turns, which keeps the form well under the limit on a request


@dataclass(frozen=True)
class ShownTurn:
    """An earlier turn, with what a page without JavaScript needs to show it again."""

    turn: Turn  # its question, and the writing that it drew on
    done: Done
    id: str = ""
    suggested_for: str = ""  # the writing's fingerprint, since a suggestion names a post that the turn did not cite


@dataclass(frozen=True)
class Conversation:
    id: str = field(default_factory=new_id)
    history: tuple[Turn, ...] = ()  # what the writer is told
    shown: tuple[ShownTurn, ...] = ()  # kept only without JavaScript, since the script keeps the page itself

    @property
    def earlier(self) -> tuple[ShownTurn, ...]:
        """The turns that a new page shows."""
        return self.shown or tuple(ShownTurn(turn, Done("answer", turn.answer, "", "")) for turn in self.history)

    def add(self, question: Question, done: Done, *, is_shown: bool) -> "Conversation":
        """Return the conversation with one more turn. With `is_shown`, a new page will show it again."""
        shown = self.shown
        if is_shown:
            turn = make_turn(question, "", (*done.sources, *done.related), corpus(), is_whole=True)
            # The visitor can read the token, so it holds nothing that is for the owner.
            sources = tuple(replace(source, text="") for source in done.sources)
            public = replace(done, text=done.text[:MAX_HISTORY_CHARS], sources=sources, cause="", micros=0)
            turn = replace(turn, question=question.text[:MAX_QUESTION_CHARS])
            added = ShownTurn(turn, public, question.id, corpus().fingerprint)
            shown = (*self.earlier, added)[-_MAX_SHOWN_TURNS:]
        return Conversation(self.id, remember(question, done, corpus()), shown)

    def sign(self) -> str:
        """Return the value of the field `history`."""
        return HISTORY.sign(clone().settings, _CONVERSATION.dump_python(self, mode="json", exclude_defaults=True))


_CONVERSATION = TypeAdapter(Conversation)
_TURN = TypeAdapter(Turn)


def sign_unfinished(question: Question, so_far: Text) -> str:
    """Return the value of the field `unfinished`: a turn as far as it has come, in case the visitor stops it."""
    (turn,) = recent([make_turn(question, so_far.text, so_far.sources, corpus(), is_whole=False)])
    return UNFINISHED.sign(clone().settings, [question.conversation, _TURN.dump_python(turn, mode="json")])


def read_posted_conversation(asked: str = "") -> Conversation:
    """Return the conversation that came with the form, or a new one.

    A stopped turn joins it. One that was cut short is replaced when it is `asked` again, and one that drew on writing
    which has since been edited or withdrawn is forgotten. So is a whole conversation that the owner has deleted.
    """
    settings = clone().settings
    signed = HISTORY.read(settings, request.form.get("history", ""))
    if not signed:
        return Conversation()
    posted = _CONVERSATION.validate_python(signed)
    if (posted.history or posted.shown) and _is_deleted(posted.id):
        return Conversation()
    turns = list(posted.history)
    stopped = UNFINISHED.read(settings, request.form.get("unfinished", ""))
    if stopped and stopped[0] == posted.id:
        turns.append(_TURN.validate_python(stopped[1]))
    history = [turn for turn in turns if not (turn.question == asked and turn.answer.endswith(CUT_SHORT))]
    shown = [one for one in posted.shown if not (one.turn.question == asked and _may_be_retried(one.done))]
    return Conversation(
        posted.id,
        recent(turn for turn in history if is_current(turn, corpus())),
        tuple(_drop_stale_suggestions(one) for one in shown if is_current(one.turn, corpus())),
    )


def _is_deleted(conversation_id: str) -> bool:
    try:
        return not questions.has_conversation(clone().store, conversation_id)
    except StoreUnavailable:
        return False


def _drop_stale_suggestions(shown: ShownTurn) -> ShownTurn:
    if shown.suggested_for == corpus().fingerprint:
        return shown
    return replace(shown, done=replace(shown.done, suggestions=()))


def _may_be_retried(done: Done) -> bool:
    return done.cut_short or done.outcome == "error"
