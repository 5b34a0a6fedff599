"""Has a small model read the question."""

import time
from collections.abc import Generator
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from cloneapp.answering.events import Question
from cloneapp.answering.triage.reading import Reading, Safety
from cloneapp.billing.budget import Tab
from cloneapp.corpus.digest import topic_counts
from cloneapp.languages.identify import LANGUAGES
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Pulse, task
from cloneapp.resources import prompt_text
from cloneapp.retrieval.query import joined
from cloneapp.retrieval.search import Index

TRIAGE_SECONDS = 2


class _Reply(BaseModel):
    verdict: Safety
    route: Literal["experience", "meta", "opinion", "fit"]
    language: str
    query: str
    terms: list[str]


def ask_model(
    question: Question, local: Reading, index: Index, model: Model, tab: Tab
) -> Generator[Pulse, None, Reading]:
    corpus = index.corpus
    instructions = prompt_text("triage").format(
        name=corpus.name(local.locale),
        languages=", ".join(corpus.written_locales),
        topics=", ".join(topic for topic, _ in topic_counts(corpus.posts(local.locale))[:40]),
    )
    material = {"earlier_questions": [t.question[:500] for t in question.history[-3:]], "question": question.text}
    request = task("triage", corpus.settings.triage_model, 400, instructions, material)
    reply = yield from model.structured(request, _Reply, tab, time.monotonic() + TRIAGE_SECONDS)
    language = reply.language if reply.language in LANGUAGES and not corpus.settings.pin_language else local.language
    locale = language if language in corpus.locales else question.locale
    # The visitor's own words stay: a rewrite can lose an acronym.
    own = local.terms or tuple(index.vocabulary.terms(question.text, locale))
    rewritten = index.vocabulary.terms(reply.query[:500], locale)
    added = [replace(t, weight=t.weight * 0.6) for t in index.vocabulary.terms(" ".join(reply.terms)[:300], locale)]
    terms = joined(list(own), [replace(term, name=False) for term in (*rewritten, *added)])
    search = f"{question.text} {reply.query[:500]}"
    verdict = "unsafe" if local.safety == "unsafe" else reply.verdict
    return Reading(verdict, reply.route, language, locale, search, tuple(terms), by="model")
