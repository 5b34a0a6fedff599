"""Translates the pipeline's events into HTML: fragments for htmx, or the blocks of a streamed page."""

import time
from collections.abc import Iterator

from flask import get_template_attribute, render_template
from markupsafe import Markup

from cloneapp.answering.events import Done, Event, Question, Source, Text
from cloneapp.monitoring.stages import Stage
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.rendering.stream import GrowingText
from cloneapp.web.context import is_htmx, mounted
from cloneapp.web.conversation import Conversation, ShownTurn, sign_unfinished
from cloneapp.web.streams import FLUSH, KEEP_ALIVE, sse

_RENDER_SECONDS = 0.1
_QUIET_SECONDS = 0.4
_REST_PER_RENDER = 5  # times what a render took, so that slow text leaves the worker to the others
_FOLLOWED_AT_ONCE = ("guard", "intent", "answer", "review")  # so the next update shows them too


def rules_for(answer: Text | Done | ShownTurn) -> Rules:
    """The rules that let an answer link its sources, and the addresses that the review allowed."""
    citations = {number: (mounted(source.url), source.label) for number, source in enumerate(answer.sources, 1)}
    return Rules(link=lambda target: mounted(target) if target in answer.links else None, citations=citations)


class Reply:
    """One question's answer on its way to the page. The chat's templates read it as `reply`."""

    def __init__(self, question: Question, conversation: Conversation, events: Iterator[Event]) -> None:
        self.question = question
        self.stages: list[Stage] = []
        self.done: Done | None = None
        self._conversation = conversation
        self._events = events

    @property
    def history(self) -> str:
        """The signed conversation, with this turn once it has ended."""
        conversation = self._conversation
        if self.done:
            if not is_htmx():
                conversation = conversation.showing(self.question, self.done)
            conversation = conversation.remembering(self.question, self.done)
        return conversation.signed()

    def fragments(self) -> Iterator[str]:
        """Server-sent events: the empty turn, its updates, its end, and `chat:done`."""
        yield sse(render_template("chat/start.html", reply=self, blocks=()))
        updates = _Updates(self.question)
        written_at = time.monotonic()
        for event in self._events:
            if isinstance(event, Done):
                self.done = event
                yield sse(render_template("chat/end.html", reply=self, html=render(event.text, rules_for(event))))
                yield sse(event.outcome, "chat:done")
                return
            html = ""
            if isinstance(event, Stage):
                self.stages.append(event)
                html = updates.progress(self.stages)
            elif isinstance(event, Text):
                updates.add(event)
            html += updates.take_due()
            if html or time.monotonic() - written_at > _QUIET_SECONDS:
                written_at = time.monotonic()
                yield sse(html) if html else KEEP_ALIVE

    def blocks(self) -> Iterator[Markup]:
        """The answer's HTML for a page without JavaScript: finished blocks only, since none can be taken back."""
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
                if not event.retracted:
                    yield growing.take_finished(rules_for(event), all_of_it=True)
            else:
                yield FLUSH


class _Updates:
    """The fragments of an open turn. They leave it whole at any moment: its text, its sources, and its history."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._growing = GrowingText()
        self._text = ""
        self._unrendered: Text | None = None
        self._tail = Markup()
        self._sources: tuple[Source, ...] = ()
        self._due_at = 0.0

    def progress(self, stages: list[Stage]) -> str:
        """The stages so far. A question that is searched for has passed the guard, so it may enter the history."""
        if stages[-1].name in _FOLLOWED_AT_ONCE:
            return ""
        html = str(get_template_attribute("chat/parts.html", "progress")(self._question.id, stages))
        return html + self._unfinished() if stages[-1].name == "retrieve" else html

    def add(self, event: Text) -> None:
        """Takes more of the answer."""
        self._growing.add(event.text)
        self._text += event.text
        self._unrendered = event

    def take_due(self) -> str:
        """What has changed, unless the last update is too recent."""
        started, event = time.monotonic(), self._unrendered
        if not event or started < self._due_at:
            return ""
        self._unrendered = None
        html = self._answer(rules_for(event)) + self._new_sources(event.sources)
        if html and event.outcome in ("answer", "deflect"):
            html += self._unfinished()
        pause = _REST_PER_RENDER * (time.monotonic() - started)
        if html:
            pause = max(pause, _RENDER_SECONDS)
        self._due_at = started + pause
        return html

    def _answer(self, rules: Rules) -> str:
        finished, tail = self._growing.take_finished(rules), self._growing.tail(rules)
        if not finished and tail == self._tail:
            return ""
        self._tail = tail
        return str(get_template_attribute("chat/parts.html", "update")(self._question.id, finished, tail))

    def _new_sources(self, sources: tuple[Source, ...]) -> str:
        if sources == self._sources:
            return ""
        known, self._sources = len(self._sources), sources
        return render_template("chat/cited.html", id=self._question.id, text=self._text, sources=sources, known=known)

    def _unfinished(self) -> str:
        token = sign_unfinished(self._question, self._text)
        return str(get_template_attribute("chat/unfinished.html", "unfinished")(token))
