"""Translates the pipeline's events into HTML: fragments for htmx, or the blocks of a streamed page."""

from collections.abc import Iterator
from dataclasses import replace

from flask import get_template_attribute, render_template
from markupsafe import Markup

from cloneapp.answering.events import Done, Event, Progress, Question, Text
from cloneapp.markup import split_finished
from cloneapp.monitoring.stages import Stage
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.web.context import is_htmx, mounted
from cloneapp.web.conversation import Conversation, sign_unfinished
from cloneapp.web.streams import FLUSH, KEEP_ALIVE, sse


def render_answer(markdown: str, answer: Text | Done) -> Markup:
    """Render some of an answer, linking its sources and the addresses that are the owner's."""
    citations = {number: (mounted(source.url), source.label) for number, source in enumerate(answer.sources, 1)}
    rules = Rules(link=lambda target: mounted(target) if target in answer.links else None, citations=citations)
    return render(markdown, rules)


class Reply:
    """One question's answer on its way to the page. The chat's templates read it as `reply`.

    Among `events`, None means that nothing has happened for a while.
    """

    def __init__(self, question: Question, conversation: Conversation, events: Iterator[Event | None]) -> None:
        self.question = question
        self.stages: list[Stage] = []
        self.done: Done | None = None
        self._conversation = conversation
        self._events = events

    @property
    def history(self) -> str:
        """The signed conversation, with this turn once it has ended."""
        if self.done:
            return self._conversation.add(self.question, self.done, is_shown=not is_htmx()).sign()
        return self._conversation.sign()

    def fragments(self) -> Iterator[str]:
        """Yield server-sent events: the empty turn, its updates, its end, and `chat:done`.

        Each update leaves the turn whole, with its text, its sources and its history, since the visitor may stop it.
        """
        yield sse(render_template("chat/start.html", reply=self, blocks=()))
        so_far, html = Text(""), Markup()
        for event in self._events:
            if event is None:
                yield KEEP_ALIVE
            elif isinstance(event, Stage):
                self.stages.append(event)
            elif isinstance(event, Progress):  # the question has passed the guard, so it may enter the history
                yield self._update("chat/progress.html", so_far, progress=event)
            elif isinstance(event, Text):
                so_far = replace(event, text=so_far.text + event.text)
                html = render_answer(so_far.text, so_far)
                yield self._update("chat/update.html", so_far, html=html)
            elif isinstance(event, Done):
                self.done = event
                if event.text != so_far.text:
                    html = render_answer(event.text, event)
                yield sse(render_template("chat/end.html", reply=self, html=html))
                yield sse(event.outcome, "chat:done")

    def blocks(self) -> Iterator[Markup]:
        """Yield the answer for a page without JavaScript: finished blocks only, since none can be taken back."""
        waiting = get_template_attribute("chat/parts.html", "waiting")
        unfinished = ""
        yield waiting() + FLUSH
        for event in self._events:
            if isinstance(event, Stage):
                self.stages.append(event)
            elif isinstance(event, Progress):
                yield waiting(event) + FLUSH
            elif isinstance(event, Text):
                finished, unfinished = split_finished(unfinished + event.text)
                yield render_answer(finished, event) + FLUSH
            elif isinstance(event, Done):
                self.done = event
                if not event.retracted:
                    yield render_answer(unfinished, event)
            else:
                yield FLUSH

    def _update(self, template: str, so_far: Text, **values: object) -> str:
        is_remembered = so_far.outcome in ("answer", "deflect")
        token = sign_unfinished(self.question, so_far) if is_remembered else ""
        return sse(render_template(template, id=self.question.id, sources=so_far.sources, token=token, **values))
