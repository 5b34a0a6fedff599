"""Times one question's stages, and leaves its record, log line and trace."""

import logging
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from cloneapp.answering.events import Done, Event, Question, Text
from cloneapp.clone import Clone
from cloneapp.llm.requests import ModelFailed, NotAffordable
from cloneapp.monitoring.stages import Stage, StageName
from cloneapp.store import questions
from cloneapp.store.database import StoreUnavailable
from cloneapp.store.questions import Record
from cloneapp.store.spend import MICROS, Call

log = logging.getLogger(__name__)


class Journal:
    """What happened to one question, from its arrival to its last event."""

    def __init__(self, clone: Clone, question: Question) -> None:
        self._clone, self._question = clone, question
        self._at = time.time()
        self._started = self._lap = time.perf_counter()
        self._stages: list[tuple[Stage, float]] = []
        self._first_words_ms: float | None = None
        self._causes: list[str] = []
        self._failed = self._closed = False
        self.withheld: list[str] = []  # the sentences that the check dropped, which only the owner sees

    def lap(self) -> float:
        """Return the seconds since the last lap."""
        before, self._lap = self._lap, time.perf_counter()
        return self._lap - before

    def stage(self, name: StageName, seconds: float | None = None, **detail: Any) -> Stage:
        """Record that a stage ended, and return its event. It took `seconds`, or else the time since the last lap."""
        if name == "review":
            detail["withheld"] = self.withheld
        stage = Stage(name, round((self.lap() if seconds is None else seconds) * 1000, 1), detail)
        self._stages.append((stage, time.time()))
        return stage

    def watch(self, events: Generator[Event, None, Done]) -> Generator[Event, None, Done]:
        """Pass events on, and record the time of the first text."""
        with closing(events):
            while True:
                try:
                    event = next(events)
                except StopIteration as end:
                    done: Done = end.value
                    return done
                if isinstance(event, Text):
                    self.record_first_words()
                yield event

    def record_first_words(self) -> None:
        if self._first_words_ms is None:
            self._first_words_ms = round((time.perf_counter() - self._started) * 1000, 1)

    def note_cause(self, cause: str) -> None:
        """Add a cause that is no failure of a service."""
        self._causes.append(cause)

    def note(self, error: Exception, step: str = "") -> None:
        """Add a failure to the causes, with the step that it ended if that is not the writer."""
        # Only our own errors are quoted: another's message could hold a key or a visitor's text.
        cause = str(error) if isinstance(error, ModelFailed) else type(error).__name__
        self._causes.append(f"{step} failed: {cause}" if step else cause)
        if not isinstance(error, NotAffordable):
            self._failed = True

    def close(self, done: Done, calls: Sequence[Call]) -> Done:
        """Return `done` with its cost and causes, and record it the first time. A failed write is only logged."""
        cause = "; ".join(dict.fromkeys(filter(None, (*self._causes, done.cause))))
        done = replace(done, micros=sum(call.micros for call in calls), cause=cause, withheld=len(self.withheld))
        if self._closed or self._question.is_from_owner:
            return done
        self._closed = True
        record = self._record(done)
        usages = [call.usage for call in calls]
        log.info(
            "question id=%s outcome=%s route=%s writer=%s %s tokens_in=%d tokens_out=%d cost=$%.4f%s",
            record.id,
            done.outcome,
            done.route,
            done.writer,
            " ".join(f"{stage.name}={stage.ms:.0f}ms" for stage, _ in self._stages),
            sum(usage.prompt_tokens for usage in usages),
            sum(usage.output_tokens for usage in usages),
            done.micros / MICROS,
            f" cause={done.cause!r}" if done.cause else "",
        )
        try:
            questions.add(self._clone.store, record)
        except StoreUnavailable as error:
            log.warning("Question %s could not be recorded: %s", record.id, error)
        if self._failed:
            self._clone.alerts.count_failure()
        self._clone.traces.send(record, self._stages, calls, time.time())
        return done

    def _record(self, done: Done) -> Record:
        question, keeps_text = self._question, bool(self._clone.settings.retention_days)
        return Record(
            id=question.id,
            at=self._at,
            conversation=question.conversation,
            locale=done.locale,
            route=done.route,
            outcome=done.outcome,
            writer=done.writer,
            question=question.text if keeps_text else "",
            answer=_with_passages(done) if keeps_text else "",
            stages=[{"name": s.name, "ms": s.ms, "detail": s.detail if keeps_text else {}} for s, _ in self._stages],
            sources=[source.link() for source in done.sources],
            first_words_ms=self._first_words_ms,
            micros=done.micros,
            cause=done.cause,
            unverified=", ".join(done.unverified) if keeps_text else "",
            failed=self._failed,
            withheld=self.withheld if keeps_text and self.withheld else None,
        )


def _with_passages(done: Done) -> str:
    """Return a reply's text, and the titles of the passages that the reader showed under it."""
    titles = [f"- {source.label}" for source in done.related] if done.writer == "quotes" else []
    return "\n".join([done.text, *titles])
