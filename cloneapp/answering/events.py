"""What goes into the pipeline, and what comes out."""

import secrets
import threading
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.snapshot import Corpus
from cloneapp.llm.budget import OWNER, REHEARSAL
from cloneapp.monitoring.stages import Stage

Outcome = Literal["answer", "deflect", "redirect", "refuse", "error"]
Writer = Literal["fixed", "claude", "quotes", "saved", "approved"]
MAX_QUESTION_CHARS = 4_000
MAX_OFFER_CHARS = 30_000


def new_id() -> str:
    """Return a random id for a question or a conversation."""
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Turn:
    """An earlier question of the conversation, and its answer."""

    question: str
    answer: str
    sections: tuple[tuple[str, str], ...] = ()  # the path and heading of each that it cited or showed, best first
    post: str = ""  # the path of the post that was open
    version: str = ""  # of the writing that it drew on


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
    is_tapped: bool = False  # it was offered as a button, so it means the same in any conversation
    cancelled: threading.Event = field(default_factory=threading.Event)  # set when the visitor stops or leaves

    @property
    def is_from_owner(self) -> bool:
        """Whether the owner asked it. Such questions are not recorded."""
        return self.visitor in (OWNER, REHEARSAL)

    @property
    def is_first_on_post(self) -> bool:
        """Whether a post is open, and no question has been asked since it was opened."""
        return self.post is not None and not (self.history and self.history[-1].post == self.post.path)


@dataclass(frozen=True)
class Source:
    """A section of the owner's writing, as the visitor sees it."""

    path: str
    title: str
    heading: str
    url: str
    date: str
    language: str = ""
    text: str = field(default="", compare=False)  # Markdown: the lines that back an answer, or a passage to read

    @property
    def label(self) -> str:
        return " › ".join(filter(None, (self.title, self.heading)))

    def link(self) -> dict[str, str]:
        """Return what names the source, without its text."""
        return {"path": self.path, "title": self.title, "heading": self.heading, "url": self.url, "date": self.date}


def cite(passage: Passage, corpus: Corpus, locale: str, text: str = "") -> Source:
    """Return a passage as a source for a visitor who reads `locale`."""
    document = passage.document
    if document.kind == "persona":
        title = corpus.say(locale, "about")
    else:
        title = document.title or corpus.say(locale, "answers")
    date = str(document.date or "")
    return Source(document.path, title, passage.section.heading, passage.url, date, document.locale, text)


@dataclass(frozen=True)
class Action:
    """Something that the clone hands over, shown as a button or a link."""

    kind: Literal["cv", "booking", "contact", "fit", "link"]
    label: str
    url: str


@dataclass(frozen=True)
class Progress:
    """What is happening while the visitor waits for the first sentence."""

    step: Literal["writing", "checking"]
    titles: tuple[str, ...]  # of what is being read


@dataclass(frozen=True)
class Text:
    """More of the reply's Markdown, ready to show, with all that it may link so far: `[n]` is the nth source."""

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
    text: str  # the whole reply
    language: str
    locale: str  # whose strings go with it
    route: str = "experience"
    writer: Writer = "fixed"
    sources: tuple[Source, ...] = ()
    links: frozenset[str] = frozenset()  # the addresses in `text` that may be linked
    related: tuple[Source, ...] = ()  # the nearest writing, when there is no answer
    actions: tuple[Action, ...] = ()
    suggestions: tuple[str, ...] = ()
    cut_short: bool = False
    retracted: bool = False  # `text` replaces what was streamed
    withheld: int = 0  # how many sentences the check dropped
    unverified: tuple[str, ...] = ()  # with the check off: figures that the writer was not given
    cause: str = ""  # for the owner only
    micros: int = 0  # the cost, in millionths of a dollar


Event = Stage | Progress | Text | Sources | Done
