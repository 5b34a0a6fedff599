"""The Anthropic SDK. It takes over a second to import, so only a site with a key loads this module."""

import logging
import queue
import socket
import threading
from contextlib import suppress
from contextvars import ContextVar
from datetime import date, datetime
from functools import cache
from typing import Any

import anthropic
import gevent
import httpx2
from pydantic import BaseModel

from cloneapp.background import has_gevent, spawn
from cloneapp.llm.errors import classify_error, retry_delay
from cloneapp.llm.requests import Request, ServiceFailed
from cloneapp.llm.response import Counted, Ended, Piece
from cloneapp.monitoring.faults import PASSING
from cloneapp.settings import ANTHROPIC_URL, Settings

log = logging.getLogger(__name__)
_SILENCE_SECONDS = 60
_LOOKUP_SECONDS = 30
_LOGGED_CHARS = 300
_USAGE_FIELDS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_input_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
}
_current_stream: ContextVar["Stream"] = ContextVar("current_stream")


class Client:
    """One SDK client for every call. It opens no connection before the first, so it can be made before a fork."""

    def __init__(self, settings: Settings) -> None:
        workspace = settings.anthropic_workspace_id
        # A thread cannot be killed. Its call is ended through its socket, which only a new connection reports.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=100 if has_gevent() else 0)
        self._sdk = anthropic.Anthropic(
            api_key=settings.claude_key,
            base_url=settings.anthropic_base_url or ANTHROPIC_URL,
            default_headers={"anthropic-workspace-id": workspace} if workspace else None,
            max_retries=0,  # the SDK would obey any retry-after, while the reader is ready at once
            open_telemetry=False,
            http_client=anthropic.DefaultHttpxClient(limits=limits, event_hooks={"request": [_trace_request]}),
        )

    def open(self, request: Request, seconds: float) -> "Stream":
        """Send a request that has `seconds` left until its deadline, and return at once."""
        return Stream(self._sdk, request, seconds)

    def count_tokens(self, request: Request) -> int:
        """Ask the service for the size of a request's prompt, which is free. Raise ServiceFailed."""
        body = request.body()
        del body["max_tokens"]
        try:
            return self._sdk.messages.count_tokens(**body, timeout=_LOOKUP_SECONDS).input_tokens
        except anthropic.APIStatusError as error:
            end = _end_by_status(error, self._sdk)
        except anthropic.APIError as error:
            end = Ended(f"the connection to the model failed ({type(error).__name__})")
        raise ServiceFailed(end.cause, end.fault)

    def retirement(self, model: str) -> date | None:
        """Return the day on which a model is to be retired, or None if the service names none."""
        with suppress(anthropic.APIError):
            retires_at = getattr(self._sdk.models.retrieve(model, timeout=_LOOKUP_SECONDS), "retires_at", None)
            if isinstance(retires_at, datetime):
                return retires_at.date()
        return None

    @staticmethod
    @cache
    def schema(shape: type[BaseModel]) -> dict[str, Any]:
        """Return the JSON schema of a shape, as the service takes it."""
        return anthropic.transform_schema(shape)


class Stream:
    """A response that is read in the background, so that its caller can keep time and hang up.

    The SDK's own `close()` does not end a request that waits on a silent service, which goes on thinking and billing.
    Killing the greenlet that reads it does, and so does shutting down its socket.
    """

    def __init__(self, sdk: anthropic.Anthropic, request: Request, seconds: float) -> None:
        self._sdk = sdk
        self._pieces: queue.SimpleQueue[Piece] = queue.SimpleQueue()
        self._socket: socket.socket | None = None
        self._is_closed = self._was_sent = False
        self._is_complete = threading.Event()
        self._greenlet = gevent.spawn(self._read, request, seconds) if has_gevent() else None
        if self._greenlet is None:
            spawn(lambda: self._read(request, seconds))

    def take(self, seconds: float) -> list[Piece]:
        """Return every piece that has arrived, after waiting up to `seconds` for the first."""
        taken = []
        with suppress(queue.Empty):
            taken.append(self._pieces.get(timeout=seconds))
        while not self._pieces.empty():
            taken.append(self._pieces.get())
        return taken

    def close(self) -> list[Piece]:
        """Close the request, unless its reply is complete. Return the pieces that were not taken."""
        unread = self.take(0)
        self._is_closed = True
        if self._is_complete.is_set():
            return unread
        if self._greenlet is not None:
            self._greenlet.kill(block=False)
        elif self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        return unread if self._was_sent else [*unread, Ended("the call was cancelled", is_free=True)]

    def trace(self, step: str, detail: dict[str, Any]) -> None:
        """Follow the HTTP client's steps, to learn the socket and whether the request went out."""
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = detail["return_value"].get_extra_info("socket")
        elif step.endswith("send_request_body.started"):
            self._was_sent = True  # set before `_is_closed` is read, so that no request goes out uncounted
            if self._is_closed:
                raise ConnectionAbortedError

    def _read(self, request: Request, seconds: float) -> None:
        """Make the call and queue its pieces, of which the last is an `Ended`."""
        _current_stream.set(self)
        timeout = httpx2.Timeout(min(seconds + 1, _SILENCE_SECONDS), connect=3)
        try:
            with self._sdk.messages.create(**request.body(), stream=True, timeout=timeout) as stream:
                # Raw events cost a fraction of the SDK's typed ones, and an answer has hundreds.
                for event in stream.raw_events(stream.response):
                    if event.event == "message_stop":
                        self._is_complete.set()
                    if event.data and event.event != "ping" and (piece := _read_event(event.json())):
                        self._pieces.put(piece)
            self._pieces.put(Ended("the model's stream ended early", is_lost=True))
        except anthropic.APIStatusError as error:
            self._pieces.put(_end_by_status(error, self._sdk))
        except Exception as error:
            self._pieces.put(self._end_by_connection(error))

    def _end_by_connection(self, error: Exception) -> Ended:
        if not str(self._sdk.api_key).isascii():  # as when it was pasted with curly quotes
            return Ended("the key holds a character that no key has", "key_rejected", is_free=True)
        cause = f"the connection to the model failed ({type(error).__name__})"
        return Ended(cause, is_free=not self._was_sent, is_lost=self._was_sent)


def _trace_request(request: httpx2.Request) -> None:
    if stream := _current_stream.get(None):
        request.extensions["trace"] = stream.trace


def _read_event(event: dict[str, Any]) -> Piece | None:
    match event:
        case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": str(text)}}:
            return text
        case {"type": "message_start", "message": {"usage": dict(usage)}}:
            return _read_usage(usage, stop_reason=None)
        case {"type": "message_delta", "delta": dict(delta)}:
            return _read_usage(event.get("usage") or {}, delta.get("stop_reason"))
        case {"type": "message_stop"}:
            return Ended("the model stopped mid-stream (no stop reason)")
        case {"type": "error", "error": {"type": "overloaded_error"}}:
            return Ended("the model was overloaded mid-stream", "overloaded", retry_in=retry_delay(529, None))
        case {"type": "error"}:
            return Ended("the model stopped mid-stream")
    return None


def _read_usage(usage: dict[str, Any], stop_reason: str | None) -> Counted:
    tokens = {ours: int(usage[theirs]) for theirs, ours in _USAGE_FIELDS.items() if usage.get(theirs) is not None}
    return Counted(tokens, stop_reason, is_us_only=usage.get("inference_geo") == "us")


def _end_by_status(error: anthropic.APIStatusError, sdk: anthropic.Anthropic) -> Ended:
    """Log the request's id, and return the end of a call that the service refused."""
    fault = classify_error(error)
    # Its message is logged only where we cannot name the fault ourselves.
    said = str(error.api_message).replace(str(sdk.api_key), "[key]")[:_LOGGED_CHARS] if fault in PASSING else fault
    request_id = error.request_id or (error.body.get("request_id") if isinstance(error.body, dict) else None)
    log.warning("The model service answered %d to request %s: %r", error.status_code, request_id or "(no id)", said)
    retry_in = None
    if fault in ("rate_limited", "overloaded", "failing"):
        retry_in = retry_delay(error.status_code, error.response.headers.get("retry-after"))
    return Ended(f"the model service answered {error.status_code} ({fault})", fault, is_free=True, retry_in=retry_in)
