"""What goes into the pipeline, and what comes out."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from typing import Literal

from cloneapp.billing.budget import OWNER
from cloneapp.corpus.documents import Document, Passage
from cloneapp.llm.requests import Pulse
from cloneapp.monitoring.stages import Stage

Outcome = Literal["answer", "deflect", "redirect", "refuse", "error"]
Writer = Literal["fixed", "claude", "quotes", "saved"]
MAX_QUESTION_CHARS = 4_000
MAX_OFFER_CHARS = 30_000
MAX_HISTORY_CHARS = 12_000


def new_id() -> str:
    """A random id for a question or a conversation."""
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Turn:
    """An earlier question of the conversation, and its answer."""

    question: str
    answer: str
    related: Sequence[str] = ()  # the addresses of the search results that were shown with it


def recent(turns: Iterable[Turn]) -> tuple[Turn, ...]:
    """The latest turns that fit in the history. A long answer is kept by its beginning."""
    kept: list[Turn] = []
    room = MAX_HISTORY_CHARS
    for turn in reversed(list(turns)):
        turn = replace(turn, question=turn.question[:MAX_QUESTION_CHARS], answer=turn.answer[: MAX_HISTORY_CHARS // 4])
        room -= len(turn.question) + len(turn.answer)
        if room < 0:
            break
        kept.append(turn)
    return tuple(reversed(kept))


@dataclass(frozen=True)
class Question:
    """What was asked, by whom, and after what."""

    text: str
    locale: str  # of the page
    history: tuple[Turn, ...] = ()
    _: KW_ONLY
    history_is_ours: bool = True  # False when the visitor could have written the clone's side
    visitor: str = OWNER  # or an HMAC of a visitor's address
    may_spend: bool = True
    conversation: str = field(default_factory=new_id)
    id: str = field(default_factory=new_id)
    post: Document | None = None  # the one that the visitor has open

    @property
    def is_from_owner(self) -> bool:
        """Whether it was asked on the command line. Such questions are not recorded."""
        return self.visitor == OWNER


@dataclass(frozen=True)
class Source:
    """A cited passage, as the visitor sees it under the answer."""

    path: str
    title: str
    heading: str
    url: str
    date: str

    @classmethod
    def of(cls, passage: Passage, fallback_title: str) -> "Source":
        document = passage.document
        title = fallback_title if document.kind == "persona" else document.title or fallback_title
        return cls(document.path, title, passage.section.heading, passage.url, str(document.date or ""))

    @property
    def label(self) -> str:
        return " › ".join(filter(None, (self.title, self.heading)))


@dataclass(frozen=True)
class Related:
    """A search result that is offered when there is no answer."""

    source: Source
    text: str  # a few lines of it, as plain text
    language: str

    def as_dict(self) -> dict[str, str]:
        return {**asdict(self.source), "text": self.text}


@dataclass(frozen=True)
class Text:
    """Reviewed Markdown, with what may be linked so far: `[n]` is the nth source."""

    text: str
    sources: tuple[Source, ...] = ()
    links: frozenset[str] = frozenset()
    outcome: Outcome = "answer"  # of the reply that it is part of, as far as is known


@dataclass(frozen=True)
class Sources:
    """All that the answer cites. It comes once, after the text."""

    sources: tuple[Source, ...]


@dataclass(frozen=True)
class Done:
    """How a question ended. It is always the last event."""

    outcome: Outcome
    text: str  # the whole answer
    language: str
    locale: str  # whose strings go with it
    route: str = "experience"
    writer: Writer = "fixed"
    sources: tuple[Source, ...] = ()
    links: frozenset[str] = frozenset()
    related: tuple[Related, ...] = ()
    suggestions: tuple[str, ...] = ()
    cut_short: bool = False
    retracted: bool = False  # `text` replaces what was streamed
    unverified: tuple[str, ...] = ()  # figures in the answer that the model was not given
    cause: str = ""  # for the owner only
    micros: int = 0  # the cost, in millionths of a dollar


Event = Stage | Text | Pulse | Sources | Done


@dataclass
class Draft:
    """What a writer hands over. Only the writer sets `outcome` and `cut_short`, until its last piece."""

    writer: Writer
    pieces: Iterable[str]  # an empty piece means "still waiting"
    offered: Mapping[int, Passage] = field(default_factory=dict)
    context: str = ""  # the writing that a model was given
    outcome: Outcome = "answer"
    cut_short: bool = False

    @property
    def is_by_model(self) -> bool:
        return self.writer == "claude"
