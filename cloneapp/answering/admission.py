"""Decides whether Claude gets a question: it needs a key, a pass, a free place, and money for a whole answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from weakref import WeakKeyDictionary

from cloneapp.answering import router
from cloneapp.answering.events import Question
from cloneapp.answering.journal import Journal
from cloneapp.answering.prompt import build_prompt
from cloneapp.answering.reading import Reading
from cloneapp.answering.writer import estimate_checks, make_checker
from cloneapp.clone import Clone
from cloneapp.corpus.snapshot import Corpus
from cloneapp.llm.budget import CannotSpend
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, NotAffordable
from cloneapp.llm.spending import Estimate
from cloneapp.retrieval.search import Index
from cloneapp.store.spend import Usage

_USUAL_BYTES = 1000  # of a question with its history
_USUAL_QUESTION_TOKENS, _USUAL_ANSWER_TOKENS, _USUAL_VERDICT_TOKENS = 300, 300, 80
_estimates: WeakKeyDictionary[Corpus, list[Estimate]] = WeakKeyDictionary()


@contextmanager
def admit(
    clone: Clone, question: Question, index: Index, allowance: Allowance, journal: Journal
) -> Iterator[Model | None]:
    """Hold one of the worker's places and yield the model, or yield None. Then not even the router is paid for."""
    if not clone.model or not question.may_spend:
        yield None
    elif not clone.places.acquire(blocking=False):
        journal.note(NotAffordable("max_streams answers were open"))
        yield None
    else:
        try:
            yield clone.model if _can_pay(clone.model, question, index, allowance, journal) else None
        finally:
            clone.places.release()
            allowance.spending.release_unused()


def estimate_answer(model: Model, index: Index, visitors_bytes: int = 0) -> int:
    """Return what the budget must have left for the router, an answer and its checks, in millionths of a dollar.

    It is the same for every question of a usual length, so that the status holds for all of them.
    """
    corpus = index.corpus
    if corpus not in _estimates:
        by_locale = [_estimate_calls(model, index, locale) for locale in corpus.written_locales]
        _estimates[corpus] = max(by_locale, key=lambda calls: sum(call.micros for call in calls))
    return sum(_enlarge(call, input_tokens=max(visitors_bytes, _USUAL_BYTES)).micros for call in _estimates[corpus])


def estimate_usual_cost(model: Model, index: Index, locale: str, questions: int) -> int:
    """Return about what some questions in a row really cost, in millionths of a dollar.

    Each has its passages and a reply of a usual length. The first block of each prompt is cached by the first of them.
    """
    passages, total = index.corpus.settings.passage_tokens, 0
    for call in _estimate_calls(model, index, locale):
        has_passages = call.purpose != "triage"
        cached = (call.most.cache_write_tokens - 3 * passages * has_passages) // 2
        written = _USUAL_ANSWER_TOKENS if call.purpose == "answer" else _USUAL_VERDICT_TOKENS
        each = Usage(passages // 2 * has_passages + _USUAL_QUESTION_TOKENS, written, cache_read_tokens=cached)
        total += call.pricing(Usage(cache_write_tokens=cached)) + questions * call.pricing(each)
    return total if questions else 0


def _can_pay(model: Model, question: Question, index: Index, allowance: Allowance, journal: Journal) -> bool:
    texts = [question.text, *(turn.question + turn.answer for turn in question.history)]
    try:
        allowance.spending.admit(estimate_answer(model, index, sum(len(text.encode()) for text in texts)))
    except CannotSpend as error:
        journal.note(NotAffordable(str(error)))
        return False
    return True


def _estimate_calls(model: Model, index: Index, locale: str) -> list[Estimate]:
    """Return the most that each call for an answer uses, apart from the visitor's own text."""
    settings, blank = index.corpus.settings, Question("", locale)
    prompt = build_prompt(blank, Reading("ok", "experience", language=locale, locale=locale), [], index)
    calls = [model.estimate(prompt.request), *estimate_checks(make_checker(prompt, model, settings), blank)]
    # A reservation counts about twice the tokens that prose takes, and passages come with lists of posts and links.
    calls = [_enlarge(call, cache_write_tokens=3 * settings.passage_tokens) for call in calls]
    if settings.triage_model:
        calls.append(model.estimate(router.build_request(blank, [], index.corpus, model)))
    return calls


def _enlarge(call: Estimate, input_tokens: int = 0, cache_write_tokens: int = 0) -> Estimate:
    most = call.most
    most = replace(most, input_tokens=most.input_tokens + input_tokens)
    return replace(call, most=replace(most, cache_write_tokens=most.cache_write_tokens + cache_write_tokens))
