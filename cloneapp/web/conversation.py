"""A conversation as the browser carries it: signed, in the hidden fields of the chat's form."""

from dataclasses import dataclass, field, replace

from flask import request
from pydantic import TypeAdapter

from cloneapp.answering.events import (
    MAX_HISTORY_CHARS,
    MAX_QUESTION_CHARS,
    Done,
    Question,
    Related,
    Source,
    Turn,
    new_id,
    recent,
)
from cloneapp.rendering.citations import without_citations
from cloneapp.web.context import clone
from cloneapp.web.tokens import HISTORY, UNFINISHED

_MOST_SHOWN = 12  # turns, which keeps the form well under the limit on a request
_CUT_SHORT = "[…]"


@dataclass(frozen=True)
class ShownTurn:
    """An earlier turn, with what a page without JavaScript needs to show it again."""

    question: str
    answer: str  # with its citations
    locale: str = ""
    sources: tuple[Source, ...] = ()
    links: frozenset[str] = frozenset()
    related: tuple[Related, ...] = ()
    suggestions: tuple[str, ...] = ()


_SHOWN = TypeAdapter(tuple[ShownTurn, ...])


@dataclass(frozen=True)
class Conversation:
    id: str = field(default_factory=new_id)
    history: tuple[Turn, ...] = ()  # what the writer is told
    shown: tuple[ShownTurn, ...] = ()  # kept only without JavaScript, since the script keeps the page itself

    @property
    def earlier(self) -> tuple[ShownTurn, ...]:
        """The turns that a new page shows."""
        return self.shown or tuple(ShownTurn(turn.question, turn.answer) for turn in self.history)

    def remembering(self, question: Question, done: Done) -> "Conversation":
        """With this turn in its history, if it was answered."""
        text = without_citations(done.text).strip()  # citation numbers mean other passages in the next question
        if done.outcome not in ("answer", "deflect") or not text:
            return self
        answer = f"{text} {_CUT_SHORT}" if done.cut_short else text
        turn = Turn(question.text, answer, [one.source.url for one in done.related])
        return replace(self, history=recent([*self.history, turn]))

    def showing(self, question: Question, done: Done) -> "Conversation":
        """With this turn among those that a new page shows."""
        turn = ShownTurn(
            question=question.text[:MAX_QUESTION_CHARS],
            answer=done.text[:MAX_HISTORY_CHARS],
            locale=done.locale,
            sources=done.sources,
            links=done.links,
            related=done.related,
            suggestions=done.suggestions,
        )
        return replace(self, shown=(*self.earlier, turn)[-_MOST_SHOWN:])

    def signed(self) -> str:
        """The value of the field `history`."""
        turns = [[turn.question, turn.answer, turn.related] for turn in self.history]
        return HISTORY.sign(clone().settings, [self.id, turns, *_SHOWN.dump_python(self.shown, mode="json")])


def sign_unfinished(question: Question, text: str) -> str:
    """The value of the field `unfinished`: a turn as far as it has come, in case the visitor stops it."""
    (turn,) = recent([Turn(question.text, without_citations(text).strip())])
    return UNFINISHED.sign(clone().settings, [question.conversation, turn.question, turn.answer])


def posted_conversation(asked: str = "") -> Conversation:
    """The conversation that came with the form, or a new one. A stopped turn joins it, unless it is `asked` again."""
    settings = clone().settings
    signed = HISTORY.read(settings, request.form.get("history", ""))
    if not signed:
        return Conversation()
    conversation_id, turns, *shown = signed
    history = [Turn(*turn) for turn in turns]
    if stopped := UNFINISHED.read(settings, request.form.get("unfinished", "")):
        belongs_to, question, answer = stopped
        if belongs_to == conversation_id and question != asked:
            history.append(Turn(question, f"{answer} {_CUT_SHORT}".lstrip()))
    return Conversation(conversation_id, recent(history), _SHOWN.validate_python(shown))
