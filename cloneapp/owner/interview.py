"""Chooses what the clone asks its owner: whatever it could not answer, and the stories that a CV leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from cloneapp.answering import approved
from cloneapp.answering.events import new_id
from cloneapp.answering.persona_lines import read_facts
from cloneapp.clone import Clone
from cloneapp.corpus.answers import identify_question
from cloneapp.corpus.decisions import Evidence, KeptReply
from cloneapp.corpus.evidence import is_still_backed
from cloneapp.corpus.snapshot import Corpus
from cloneapp.llm.budget import REHEARSAL
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Request, task
from cloneapp.owner.answers import MAX_QUESTION_CHARS
from cloneapp.owner.inbox import Group, inbox
from cloneapp.owner.rehearsal import list_cards, list_usual_questions
from cloneapp.resources import read_prompt
from cloneapp.retrieval.search import Index
from cloneapp.store import rehearsals

_MOST_LINES, _LINE_CHARS = 150, 500
_MOST_PROJECTS = 15
_MOST_QUESTIONS = 30
_MAX_TOKENS = 3000


@dataclass(frozen=True)
class Item:
    """One question for the owner."""

    question: str
    origin: Literal["rehearsal", "inbox", "story", "work"]
    about: str = ""  # the job or the project
    group: Group | None = None  # the visitors who asked it

    @property
    def id(self) -> str:
        return identify_question(self.question)


class _Question(BaseModel):
    line: int
    question: str


class _Reply(BaseModel):
    questions: list[_Question]


def list_items(clone: Clone, locale: str, index: Index) -> list[Item]:
    """Return what is still to be asked, the most pressing first. Raise StoreUnavailable."""
    corpus = index.corpus
    cards = list_cards(clone, locale, index)
    stories = list_usual_questions("stories", locale)
    visitors = [Item(group.wordings[0], "inbox", group=group) for group in inbox(clone).groups]
    others = [
        *(Item(card.question, "rehearsal") for card in cards if card.state == "gap"),
        *(Item(card.question, "story") for card in cards if card.question in stories and card.state == "new"),
        *_list_work_items(clone, locale, corpus),
    ]
    written = (text for answer in corpus.profile.answers.values() for text in (answer.question, *answer.wordings))
    settled = set(map(identify_question, written))
    items: dict[str, Item] = {}
    for item in (*visitors, *others):
        is_open = item.id not in settled and not approved.is_declined(item.question, corpus)
        if is_open and len(item.question) <= MAX_QUESTION_CHARS:
            items.setdefault(item.id, item)
    return list(items.values())


def estimate_cost(model: Model, locale: str, corpus: Corpus) -> int:
    """Return the most that `write_questions` can cost, in millionths of a dollar."""
    return model.estimate(model.with_schema(_build_request(_list_lines(locale, corpus), locale, corpus), _Reply)).micros


def write_questions(clone: Clone, model: Model, locale: str, corpus: Corpus) -> int:
    """Have Claude write questions on each job and project, and return how many. Raise ModelFailed.

    Each is kept with the line that it is about, and goes when that line does.
    """
    lines = _list_lines(locale, corpus)
    reply = model.structured(_build_request(lines, locale, corpus), _Reply, clone.allowance(new_id(), REHEARSAL))
    kept = [
        KeptReply(question=text, answer="", sources=(lines[asked.line - 1],)).model_dump(mode="json")
        for asked in reply.questions[:_MOST_QUESTIONS]
        if 1 <= asked.line <= len(lines) and 0 < len(text := " ".join(asked.question.split())) <= MAX_QUESTION_CHARS
    ]
    rehearsals.replace_interview_questions(clone.store, locale, kept, corpus.fingerprint)
    return len(kept)


def _list_work_items(clone: Clone, locale: str, corpus: Corpus) -> Iterator[Item]:
    for reply in map(KeptReply.model_validate, rehearsals.list_interview_questions(clone.store, locale)):
        if is_still_backed(reply, corpus):
            yield Item(reply.question, "work", about=reply.sources[0].quote)


def _list_lines(locale: str, corpus: Corpus) -> list[Evidence]:
    """Return the persona's lines, then one for each project."""
    persona = corpus.persona(locale).document
    facts = read_facts(persona)[:_MOST_LINES]
    projects = [one for one in corpus.for_reader(corpus.blog.posts, locale) if one.genre == "project"][:_MOST_PROJECTS]
    return [
        *(
            Evidence(path=persona.path, heading=one.entry.section.heading, quote=one.text[:_LINE_CHARS])
            for one in facts
        ),
        *(Evidence(path=one.path, quote=f"{one.title}\n{one.excerpt}"[:_LINE_CHARS]) for one in projects),
    ]


def _build_request(lines: Sequence[Evidence], locale: str, corpus: Corpus) -> Request:
    material = {
        "language": locale,
        "lines": [{"line": at, "heading": one.heading, "text": one.quote} for at, one in enumerate(lines, 1)],
    }
    instructions = read_prompt("interview").replace("{most}", str(_MOST_QUESTIONS))
    return task("interview", corpus.settings.model, _MAX_TOKENS, instructions, material, corpus.settings.effort)
