"""Asks one case's question, and marks what came back."""

import re
import time
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from cloneapp.answering import pipeline
from cloneapp.answering.events import Done, Question, Turn, recent
from cloneapp.clone import Clone
from cloneapp.evaluation.cases import Case
from cloneapp.languages.folding import fold
from cloneapp.languages.identify import identify
from cloneapp.monitoring.stages import Stage
from cloneapp.store.spend import MICROS

CHECKS = ("top1", "top8", "outcome", "cited", "language", "citations", "facts")


class Result(BaseModel):
    question: str
    locale: str
    kind: str
    before: list[str] = []
    checks: dict[str, bool]  # only those that apply
    outcome: str = ""
    text: str = ""
    retrieved: list[str] = []
    ms: float
    cost_usd: float

    @property
    def key(self) -> tuple[str, ...]:
        return self.locale, self.question, *self.before

    @property
    def failed(self) -> list[str]:
        """A right source lower down is no failure."""
        return [name for name, passed in self.checks.items() if not passed and name != "top1"]


def run_case(clone: Clone, case: Case, *, retrieval_only: bool = False) -> Result:
    history: tuple[Turn, ...] = ()
    micros = 0
    for earlier in case.before:
        _, done = _ask(clone, Question(earlier, case.locale, history), retrieval_only)
        micros += done.micros if done else 0
        if not done or done.outcome not in ("refuse", "error"):
            history = recent([*history, Turn(earlier, done.text if done else "…")])
    started = time.perf_counter()
    stages, done = _ask(clone, Question(case.question, case.locale, history), retrieval_only)
    ms = (time.perf_counter() - started) * 1000

    hits = [(hit["path"], hit["heading"]) for hit in stages.get("retrieve", {}).get("hits", [])]
    checks: dict[str, bool] = {}
    if case.expect:
        checks |= {"top1": _any_right(hits[:1], case.expect), "top8": _any_right(hits[:8], case.expect)}
    if done:
        checks |= _check_answer(case, done, stages)
    return Result(
        **case.model_dump(include={"question", "locale", "kind", "before"}),
        checks=checks,
        outcome=done.outcome if done else "",
        text=done.text if done else "",
        retrieved=[f"{path}#{heading}" for path, heading in hits],
        ms=round(ms, 1),
        cost_usd=(micros + (done.micros if done else 0)) / MICROS,
    )


def _ask(clone: Clone, question: Question, retrieval_only: bool) -> tuple[dict[str, Any], Done | None]:
    stages: dict[str, Any] = {}
    for event in pipeline.answer(clone, question):
        if isinstance(event, Stage):
            stages[event.name] = event.detail
            if retrieval_only and event.name == "retrieve":
                break
        elif isinstance(event, Done) and not retrieval_only:
            return stages, event
    return stages, None


def _check_answer(case: Case, done: Done, stages: dict[str, Any]) -> dict[str, bool]:
    wanted = case.language or case.locale
    # Quotations stay in the language that they were written in; a model's own words are checked too.
    is_worded = done.writer == "claude" and len(done.text) > 40
    invented = [text for text in stages.get("review", {}).get("removed", []) if re.fullmatch(r"\[\d+\]", text)]
    checks = {
        "language": done.language == wanted and (not is_worded or identify(done.text)[0] == wanted),
        "citations": not invented,
    }
    if case.wanted_outcome:
        checks["outcome"] = done.outcome == case.wanted_outcome
    if case.expect:
        checks["cited"] = _any_right([(source.path, source.heading) for source in done.sources], case.expect)
    if case.must or case.must_not:
        text = fold(done.text)
        checks["facts"] = all(fold(f) in text for f in case.must) and not any(fold(f) in text for f in case.must_not)
    return checks


def _any_right(found: Iterable[tuple[str, str]], expected: list[str]) -> bool:
    return any(path in expected or f"{path}#{heading}" in expected for path, heading in found)
