"""Translates the pipeline's events into HTML: fragments for htmx, or the blocks of a streamed page."""

import time
from collections.abc import Iterator

from flask import get_template_attribute, render_template
from markupsafe import Markup

from cloneapp.answering.events import Done, Event, Question, Text, Turn, recent
from cloneapp.monitoring.stages import Stage
from cloneapp.rendering.citations import without_citations
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.rendering.stream import GrowingText
from cloneapp.web.context import clone, mounted
from cloneapp.web.streams import FLUSH, KEEP_ALIVE, sse
from cloneapp.web.tokens import HISTORY

_RENDER_SECONDS = 0.1
_QUIET_SECONDS = 0.4
_FOLLOWED_AT_ONCE = ("guard", "intent", "answer", "review")  # so the next update shows them too


def rules_for(answer: Text | Done) -> Rules:
    citations = {number: (mounted(source.url), source.label) for number, source in enumerate(answer.sources, 1)}
    return Rules(lambda target: mounted(target) if target in answer.links else None, citations=citations)


class Reply:
    def __init__(self, question: Question, events: Iterator[Event]) -> None:
        self.question, self._events = question, events
        self.stages: list[Stage] = []
        self.done: Done | None = None

    @property
    def history(self) -> str:
        """The signed conversation, with this turn if it was answered."""
        question, done, turns = self.question, self.done, list(self.question.history)
        if done and done.outcome in ("answer", "deflect"):
            # Citation numbers mean other passages in the next question.
            text = without_citations(done.text).strip()
            if text:
                related = [one.source.url for one in done.related]
                turns.append(Turn(question.text, f"{text} […]" if done.cut_short else text, related))
        state = [question.conversation, [[turn.question, turn.answer, turn.related] for turn in recent(turns)]]
        return HISTORY.sign(clone().settings, state)

    def fragments(self) -> Iterator[str]:
        turn, progress, update = (
            self.question.id,
            *(get_template_attribute("chat/parts.html", m) for m in ("progress", "update")),
        )
        yield sse(render_template("chat/turn.html", reply=self, blocks=()))
        growing, unrendered, shown = GrowingText(), None, Markup()
        rendered_at, written_at = -1.0, time.monotonic()
        for event in self._events:
            chunk, now = "", time.monotonic()
            if isinstance(event, Done):
                self.done = event
                yield sse(render_template("chat/end.html", reply=self, html=render(event.text, rules_for(event))))
                yield sse(event.outcome, "chat:done")
                return
            if isinstance(event, Stage):
                self.stages.append(event)
                chunk = "" if event.name in _FOLLOWED_AT_ONCE else sse(progress(turn, self.stages))
            elif isinstance(event, Text):
                growing.add(event.text)
                unrendered = event
            if unrendered and now - rendered_at >= _RENDER_SECONDS:
                rules, unrendered = rules_for(unrendered), None
                finished, tail = growing.take_finished(rules), growing.tail(rules)
                if finished or tail != shown:
                    chunk += sse(update(turn, finished, tail))
                    shown, rendered_at = tail, now
                # Text that is slow to parse is rendered less often, which leaves the worker to the others.
                rendered_at = max(rendered_at, now + 5 * (time.monotonic() - now) - _RENDER_SECONDS)
            if chunk or now - written_at > _QUIET_SECONDS:
                written_at = now
                yield chunk or KEEP_ALIVE

    def blocks(self) -> Iterator[Markup]:
        """Without JavaScript nothing can be taken back, so only finished blocks are sent."""
        growing = GrowingText()
        yield FLUSH
        for event in self._events:
            if isinstance(event, Stage):
                self.stages.append(event)
            elif isinstance(event, Text):
                growing.add(event.text)
                yield growing.take_finished(rules_for(event)) + FLUSH
            elif isinstance(event, Done):
                self.done = event
                yield Markup() if event.retracted else growing.take_finished(rules_for(event), all_of_it=True)
            else:
                yield FLUSH
