"""Whether an answer can be paid for, before anything is spent on it."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from cloneapp.answering.claude.prompt import build_prompt
from cloneapp.answering.events import Question
from cloneapp.answering.journal import Journal
from cloneapp.answering.triage.reading import Reading
from cloneapp.billing.budget import CannotSpend
from cloneapp.clone import Clone
from cloneapp.corpus.snapshot import Corpus
from cloneapp.llm.model import Model
from cloneapp.llm.requests import NotAffordable
from cloneapp.retrieval.search import Index
from cloneapp.store.spend import Usage

_USUAL_BYTES = 1000  # of a question with its history
_most_for_writer: WeakKeyDictionary[Corpus, Usage] = WeakKeyDictionary()


def affordable_model(clone: Clone, question: Question, index: Index, journal: Journal) -> Model | None:
    """The model, unless this visitor will get quotes. Then nothing is paid for, not even the router."""
    if not clone.model or not question.may_spend:
        return None
    texts = [question.text, *(turn.question + turn.answer for turn in question.history)]
    needed = answer_reservation(clone.model, index, visitors_bytes=sum(len(text.encode()) for text in texts))
    try:
        clone.budget.check(question.visitor, needed)
    except CannotSpend as error:
        journal.note(NotAffordable(str(error)))
        return None
    return clone.model


def answer_reservation(model: Model, index: Index, visitors_bytes: int = 0) -> int:
    """What the budget must have left for Claude to answer, in millionths of a dollar.

    It is the same for every question of a usual length, so that the status holds for all of them.
    """
    corpus = index.corpus
    if corpus not in _most_for_writer:
        usages = [_most_usage(index, locale) for locale in corpus.written_locales]
        _most_for_writer[corpus] = max(usages, key=lambda usage: usage.prompt_tokens)
    most = _most_for_writer[corpus]
    most = replace(most, input_tokens=most.input_tokens + max(visitors_bytes, _USUAL_BYTES))
    return model.reservation(corpus.settings.model, most)


def _most_usage(index: Index, locale: str) -> Usage:
    """The most that an answer uses, apart from the visitor's own text."""
    unread = Reading("ok", "experience", language=locale, locale=locale)
    most = build_prompt(Question("", locale), unread, [], index).request.most_usage()
    # A reservation counts about twice the tokens that prose takes.
    return replace(most, cache_write_tokens=most.cache_write_tokens + 2 * index.corpus.settings.passage_tokens)
