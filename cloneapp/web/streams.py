"""Streamed responses, and the cap on how many are open at once."""

import re
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from flask import Response, current_app, stream_template, stream_with_context
from markupsafe import Markup
from werkzeug.exceptions import ServiceUnavailable

from cloneapp.web.context import clone

FLUSH = Markup("<!---->")  # in a streamed page: send what there is so far. Also its keep-alive
KEEP_ALIVE = ":\n\n"
_HEADERS = {"Cache-Control": "private, no-cache, no-transform", "X-Accel-Buffering": "no"}


def _slots() -> threading.Semaphore:
    if "cloneapp.streams" not in current_app.extensions:
        current_app.extensions["cloneapp.streams"] = threading.Semaphore(clone().settings.max_streams)
    slots: threading.Semaphore = current_app.extensions["cloneapp.streams"]
    return slots


def refuse_when_full() -> None:
    """Before anything is counted or computed, so that a crowd is turned away cheaply."""
    if not _slots().acquire(blocking=False):
        raise ServiceUnavailable(retry_after=5)
    _slots().release()


def streamed(chunks: Iterator[str], mimetype: str, events: Generator[Any, None, None]) -> Response:
    """Takes a slot. However the response ends, the slot is freed and `events` is closed."""
    slots = _slots()
    if not slots.acquire(blocking=False):
        raise ServiceUnavailable(retry_after=5)
    response = Response(stream_with_context(chunks), mimetype=mimetype, headers=_HEADERS)
    response.call_on_close(slots.release)
    response.call_on_close(events.close)
    return response


def sse(html: str, event: str = "") -> str:
    lines = "".join(f"data: {line}\n" for line in re.split(r"\r\n?|\n", html.strip()))
    return f"event: {event}\n{lines}\n" if event else f"{lines}\n"


def page_chunks(template: str, **values: Any) -> Iterator[str]:
    """A template's output, in one chunk for each `flush` in it."""
    pending: list[str] = []
    with closing(stream_template(template, flush=FLUSH, **values)) as parts:  # type: ignore[type-var]
        for part in parts:
            pending.append(part)
            if FLUSH in part:
                yield "".join(pending)
                pending.clear()
    yield "".join(pending)
