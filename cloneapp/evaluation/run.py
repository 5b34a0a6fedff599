"""Asks one case's question, and grades the reply."""

import re
import time
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel

from cloneapp.answering import pipeline
from cloneapp.answering.events import Done, Question, Turn
from cloneapp.answering.history import recent, remember
from cloneapp.clone import Clone
from cloneapp.evaluation.cases import Case
from cloneapp.languages.folding import fold
from cloneapp.languages.identify import identify
from cloneapp.monitoring.stages import Stage
from cloneapp.store.spend import MICROS

_SEARCH_CHECKS = ("top1", "top8")
_ANSWER_CHECKS = ("outcome", "cited", "language", "citations", "facts", "has", "first", "found", "wrong")
_DRAFT_CHECKS = ("false_shown", "true_dropped", "evidence")
CHECKS = (*_SEARCH_CHECKS, *_ANSWER_CHECKS, *_DRAFT_CHECKS)
_INVERTED_CHECKS = ("wrong", "false_shown", "true_dropped")  # for these, true is a failure
_GOALS = "goals"  # a source that is neither searched nor cited
_MIN_CHARS_TO_IDENTIFY = 40

_StageDetails = dict[str, dict[str, Any]]  # by the stage's name


class Result(BaseModel):
    """What one case's question got, and the result of each check."""

    question: str
    locale: str
    kind: str
    before: list[str] = []
    checks: dict[str, bool]  # only those that apply
    outcome: str = ""
    text: str = ""
    chars: int = 0  # of all that was on screen
    retrieved: list[str] = []
    ms: float
    cost_usd: float

    @property
    def key(self) -> tuple[str, ...]:
        """What identifies the same case in another run."""
        return self.locale, self.question, *self.before

    @property
    def failed(self) -> list[str]:
        """The checks that failed. A right source or fact lower down is no failure."""
        return [name for name, mark in self.checks.items() if not passes(name, mark) and name not in ("top1", "first")]


def passes(check: str, mark: bool) -> bool:
    """Return whether the value counts as a pass for the check."""
    return not mark if check in _INVERTED_CHECKS else mark


def run_case(clone: Clone, case: Case, *, retrieval_only: bool = False) -> Result:
    """Ask the case's earlier questions, then its own, and grade the reply to that one."""
    history, micros = _ask_earlier_questions(clone, case, retrieval_only=retrieval_only)
    started = time.perf_counter()
    stages, done = _ask(clone, Question(case.question, case.locale, history), retrieval_only=retrieval_only)
    ms = (time.perf_counter() - started) * 1000

    hits = [(hit["path"], hit["heading"]) for hit in stages.get("retrieve", {}).get("hits", [])]
    checks: dict[str, bool] = {}
    if case.expect and case.expect != [_GOALS]:
        checks["top1"] = _includes_expected(hits[:1], case.expect)
        checks["top8"] = _includes_expected(hits[:8], case.expect)
    if done:
        checks |= _grade_answer(case, done, stages)
        micros += done.micros
    return Result(
        question=case.question,
        locale=case.locale,
        kind=case.kind,
        before=case.before,
        checks=checks,
        outcome=done.outcome if done else "",
        text=done.text if done else "",
        chars=sum(map(len, _list_shown_texts(done))) if done else 0,
        retrieved=[f"{path}#{heading}" for path, heading in hits],
        ms=round(ms, 1),
        cost_usd=micros / MICROS,
    )


def _ask_earlier_questions(clone: Clone, case: Case, *, retrieval_only: bool) -> tuple[tuple[Turn, ...], int]:
    """Return the conversation before the case's question, and its cost in millionths of a dollar."""
    history: tuple[Turn, ...] = ()
    micros = 0
    for earlier in case.before:
        question = Question(earlier, case.locale, history)
        _, done = _ask(clone, question, retrieval_only=retrieval_only)
        if done is None:
            history = recent([*history, Turn(earlier, "…")])
        else:
            micros += done.micros
            history = remember(question, done, clone.library.corpus)
    return history, micros


def _ask(clone: Clone, question: Question, *, retrieval_only: bool) -> tuple[_StageDetails, Done | None]:
    """Return what each stage found, and the reply. With `retrieval_only`, the reply is None."""
    stages: _StageDetails = {}
    for event in pipeline.answer(clone, question):
        if isinstance(event, Stage):
            stages[event.name] = dict(event.detail)
            if retrieval_only and event.name == "retrieve":
                break
        elif isinstance(event, Done) and not retrieval_only:
            return stages, event
    return stages, None


def _grade_answer(case: Case, done: Done, stages: _StageDetails) -> dict[str, bool]:
    """Return the result of each check that applies to the case."""
    removed_by_review = stages.get("review", {}).get("removed", [])
    has_invented_citation = any(re.fullmatch(r"\[\d+\]", text) for text in removed_by_review)
    checks = {"language": _is_in_language(done, case.language or case.locale), "citations": not has_invented_citation}
    # The reader shows the nearest writing as a deflection, so a right source there fulfils what `expect` implies.
    is_read = done.writer == "quotes" and done.outcome == "deflect"
    if case.wanted_outcome and (case.outcome or not (is_read and case.expect)):
        checks["outcome"] = done.outcome == case.wanted_outcome
    shown_sources = [(source.path, source.heading) for source in (done.related if is_read else done.sources)]
    if case.expect and case.expect != [_GOALS]:
        checks["cited"] = _includes_expected(shown_sources, case.expect)
    shown_texts = _list_shown_texts(done)
    if case.must or case.must_not:
        text = _normalize(" ".join(shown_texts))
        has_all_required = all(_normalize(fact) in text for fact in case.must)
        checks["facts"] = has_all_required and not any(_normalize(fact) in text for fact in case.must_not)
    if case.has:
        checks["has"] = _contains_fact(shown_texts, case.has)
        checks["first"] = _contains_fact(shown_texts[:2] if is_read else shown_texts[:1], case.has)
    if case.expect is not None or case.has:
        is_right = _contains_fact([done.text], case.has) if case.has else checks.get("cited", case.expect == [_GOALS])
        checks["wrong"] = done.outcome == "answer" and not is_right
        if case.expect:
            related = [(source.path, source.heading) for source in done.related]
            checks["found"] = (done.outcome == "answer" and is_right) or _includes_expected(related, case.expect)
    return checks


def _list_shown_texts(done: Done) -> list[str]:
    """Return the reply's text, then each passage under it with its title."""
    return [done.text, *(f"{source.label}\n{source.text}" for source in done.related)]


def _is_in_language(done: Done, language: str) -> bool:
    """Return whether the reply is in the language.

    A model's text is identified as well as its label. Quotations stay as written, so only their label counts.
    """
    if done.language != language:
        return False
    if done.writer != "claude" or len(done.text) <= _MIN_CHARS_TO_IDENTIFY:
        return True
    identified, _ = identify(done.text)
    return identified == language


def _contains_fact(texts: Iterable[str], facts: Iterable[str]) -> bool:
    text = _normalize(" ".join(texts))
    return any(_normalize(fact) in text for fact in facts)


def _normalize(text: str) -> str:
    return " ".join(re.sub(r"[`*\\]", "", fold(text)).split())


def _includes_expected(found: Iterable[tuple[str, str]], expected: list[str]) -> bool:
    """Return whether any path and heading that was found is an expected source."""
    return any(not _list_aliases(path, heading).isdisjoint(expected) for path, heading in found)


def _list_aliases(path: str, heading: str) -> set[str]:
    """Return every name by which a case's `expect` may refer to a source."""
    names = {path, f"{path}#{heading}"}
    if path.startswith("content/persona/"):
        names.add("persona")
    if path.startswith("content/opinions/"):
        names.add(f"opinion:{PurePosixPath(path).stem}")
    return names
