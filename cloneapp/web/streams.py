"""Streamed responses: server-sent events, and pages that arrive in parts."""

import queue
import re
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, TypeVar

from flask import Response, stream_template, stream_with_context
from markupsafe import Markup

from cloneapp.background import spawn

_Event = TypeVar("_Event")
_QUIET_SECONDS = 0.3
_CLOSING_SECONDS = 10
FLUSH = Markup("<!---->")  # in a streamed page: send what there is so far. Also its keep-alive
KEEP_ALIVE = ":\n\n"
_HEADERS = {"Cache-Control": "private, no-cache, no-transform", "X-Accel-Buffering": "no"}


def streamed(chunks: Iterator[str], mimetype: str, events: Generator[Any, None, None]) -> Response:
    """Return a response that sends `chunks`. However it ends, `events` is closed."""
    response = Response(stream_with_context(chunks), mimetype=mimetype, headers=_HEADERS)
    response.call_on_close(events.close)
    return response


def add_heartbeat(
    events: Generator[_Event, None, None], cancelled: threading.Event
) -> Generator[_Event | None, None, None]:
    """Run a generator beside the request, and yield None while it is silent. Closing this sets `cancelled`.

    A server learns that a visitor has left only when it writes to them, so it must write while a model thinks.
    """
    ready: queue.SimpleQueue[_Event | None] = queue.SimpleQueue()
    ended = threading.Event()

    def produce() -> None:
        try:
            with closing(events):
                for event in events:
                    ready.put(event)
                    if cancelled.is_set():
                        break
        finally:
            ended.set()
            ready.put(None)

    spawn(produce)
    try:
        while not (ended.is_set() and ready.empty()):
            try:
                if (event := ready.get(timeout=_QUIET_SECONDS)) is not None:
                    yield event
            except queue.Empty:
                yield None
    finally:
        cancelled.set()
        ended.wait(_CLOSING_SECONDS)  # so that the request ends with its calls settled


def sse(html: str, event: str = "") -> str:
    """Format `html` as one server-sent event."""
    lines = "".join(f"data: {line}\n" for line in re.split(r"\r\n?|\n", html.strip()))
    return f"event: {event}\n{lines}\n" if event else f"{lines}\n"


def stream_page(template: str, **values: Any) -> Iterator[str]:
    """Yield a template's output, in one chunk for each `flush` in it."""
    pending: list[str] = []
    with closing(stream_template(template, flush=FLUSH, **values)) as parts:  # type: ignore[type-var]
        for part in parts:
            pending.append(part)
            if FLUSH in part:
                yield "".join(pending)
                pending.clear()
    yield "".join(pending)
