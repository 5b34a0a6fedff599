"""Streamed responses: server-sent events, and pages that arrive in parts."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from flask import Response, stream_template, stream_with_context
from markupsafe import Markup

from cloneapp.web import admission

FLUSH = Markup("<!---->")  # in a streamed page: send what there is so far. Also its keep-alive
KEEP_ALIVE = ":\n\n"
_HEADERS = {"Cache-Control": "private, no-cache, no-transform", "X-Accel-Buffering": "no"}


def streamed(chunks: Iterator[str], mimetype: str, events: Generator[Any, None, None]) -> Response:
    """A response that sends `chunks`. However it ends, its place is freed and `events` is closed."""
    response = Response(stream_with_context(chunks), mimetype=mimetype, headers=_HEADERS)
    admission.hold_place_for(response)
    response.call_on_close(events.close)
    return response


def sse(html: str, event: str = "") -> str:
    """One server-sent event that carries `html`."""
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
