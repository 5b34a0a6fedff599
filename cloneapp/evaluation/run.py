"""Asks one case's question, and marks what came back."""

import re
import time
from collections.abc import Iterable
from pathlib import PurePosixPath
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

CHECKS = ("top1", "top8", "outcome", "cited", "language", "citations", "facts", "has", "found", "wrong")
FAULTS = ("wrong",)  # true is bad
_GOALS = "goals"  # a source that is neither searched nor cited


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
        return [name for name, mark in self.checks.items() if not passes(name, mark) and name != "top1"]


def passes(check: str, mark: bool) -> bool:
    return not mark if check in FAULTS else mark


def run_case(clone: Clone, case: Case, *, retrieval_only: bool = False) -> Result:
    history: tuple[Turn, ...] = ()
    micros = 0
    for earlier in case.before:
        _, done = _ask(clone, Question(earlier, case.locale, history), retrieval_only)
        micros += done.micros if done else 0
        if not done or done.outcome not in ("refuse", "error"):
            related = [one.source.url for one in done.related] if done else []
            history = recent([*history, Turn(earlier, done.text if done else "…", related)])
    started = time.perf_counter()
    stages, done = _ask(clone, Question(case.question, case.locale, history), retrieval_only)
    ms = (time.perf_counter() - started) * 1000

    hits = [(hit["path"], hit["heading"]) for hit in stages.get("retrieve", {}).get("hits", [])]
    checks: dict[str, bool] = {}
    if case.expect and case.expect != [_GOALS]:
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
    if case.expect and case.expect != [_GOALS]:
        checks["cited"] = _any_right([(source.path, source.heading) for source in done.sources], case.expect)
    if case.must or case.must_not:
        text = fold(done.text)
        checks["facts"] = all(fold(f) in text for f in case.must) and not any(fold(f) in text for f in case.must_not)
    if case.expect is not None or case.has:
        is_right = done.outcome == "answer" and _holds_the_fact(case, done, is_cited=checks.get("cited", False))
        checks["wrong"] = done.outcome == "answer" and not is_right
        if case.has:
            checks["has"] = is_right
        if case.expect:
            related = [(one.source.path, one.source.heading) for one in done.related]
            checks["found"] = is_right or _any_right(related, case.expect)
    return checks


def _holds_the_fact(case: Case, done: Done, *, is_cited: bool) -> bool:
    """With no `has` to look for, citing a right source will do."""
    text = _comparable(done.text)
    return any(_comparable(fact) in text for fact in case.has) if case.has else is_cited


def _comparable(text: str) -> str:
    return " ".join(re.sub(r"[`*\\]", "", fold(text)).split())


def _any_right(found: Iterable[tuple[str, str]], expected: list[str]) -> bool:
    return any(not _names_of(path, heading).isdisjoint(expected) for path, heading in found)


def _names_of(path: str, heading: str) -> set[str]:
    """Every way that `expect` may name a source."""
    names = {path, f"{path}#{heading}"}
    if path.startswith("content/persona/"):
        names.add("persona")
    if path.startswith("content/opinions/"):
        names.add(f"opinion:{PurePosixPath(path).stem}")
    return names
