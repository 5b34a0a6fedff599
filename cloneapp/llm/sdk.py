"""The Anthropic SDK. It takes over a second to import, so only a site with a key loads this module."""

import queue
import socket
import ssl
import threading
import time
from contextlib import suppress
from datetime import date, datetime
from functools import cache, partial
from typing import Any

import anthropic
import httpx2
from anthropic.types import MessageDeltaUsage, RawMessageStreamEvent, Usage
from pydantic import BaseModel

from cloneapp.background import FLOWING_ANSWERS, spawn
from cloneapp.llm.errors import fault_of
from cloneapp.llm.requests import Request
from cloneapp.llm.response import Counted, Ended, Piece
from cloneapp.settings import ANTHROPIC_URL, Settings

_SILENCE_SECONDS = 60
_LOOKUP_SECONDS = 10
_MOST_IDLE = 50
_HEAD_START_SECONDS = 0.005  # the reading thread ends a rest first, so that the deltas are queued when they are taken


class _Connection:
    """An SDK client that serves one call at a time, so that it knows the call's socket even before any reply.

    The SDK cannot end a call that waits on a silent service, which goes on thinking and billing. Measured with
    `python -m benchmarks.sdk`, before the headers and after them alike: 10 s after the SDK's `close()` the request
    is still open, and 1 ms after a shutdown of the socket it is closed.
    """

    def __init__(self, settings: Settings, tls: ssl.SSLContext) -> None:
        workspace = settings.anthropic_workspace_id
        self.sdk = anthropic.Anthropic(
            api_key=settings.claude_key,
            base_url=settings.anthropic_base_url or ANTHROPIC_URL,
            default_headers={"anthropic-workspace-id": workspace} if workspace else None,
            max_retries=0,  # the SDK would obey any retry-after, while quotes are ready at once
            open_telemetry=False,
            http_client=anthropic.DefaultHttpxClient(verify=tls, event_hooks={"request": [self._follow]}),
        )
        self._socket: socket.socket | None = None
        self.is_cut = False
        self.has_sent = False  # the present call's request

    def cut(self) -> None:
        """Ends the call from another thread, at whatever point it has reached."""
        self.is_cut = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _follow(self, request: httpx2.Request) -> None:
        request.extensions["trace"] = self._note_step

    def _note_step(self, step: str, detail: dict[str, Any]) -> None:
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = detail["return_value"].get_extra_info("socket")
        if step.endswith("send_request_body.started"):
            self.has_sent = True  # before the look at `is_cut`, so that no request goes out uncounted
            if self.is_cut:
                raise ConnectionAbortedError


class Client:
    """It opens no connection before its first call, so it can be made before a fork."""

    def __init__(self, settings: Settings) -> None:
        self._connect = partial(_Connection, settings, httpx2.create_ssl_context())
        self._idle: queue.LifoQueue[_Connection] = queue.LifoQueue(_MOST_IDLE)
        self._idle.put(self._connect())

    def open(self, request: Request, seconds: float) -> "Reader":
        """Sends a request that has `seconds` left until its deadline, and returns at once."""
        try:
            connection = self._idle.get_nowait()
        except queue.Empty:
            connection = self._connect()
        connection.has_sent = False
        reader = Reader(connection)

        def read() -> None:
            reader.read(request, seconds)
            if connection.is_cut:
                connection.sdk.close()
                return
            try:
                self._idle.put_nowait(connection)
            except queue.Full:
                connection.sdk.close()

        spawn(read)
        return reader

    def retirement(self, model: str) -> date | None:
        """The day on which a model is to be retired. None too where the service cannot say, as with a gateway."""
        with self._connect().sdk as sdk, suppress(anthropic.APIError):
            retires_at = getattr(sdk.models.retrieve(model, timeout=_LOOKUP_SECONDS), "retires_at", None)
            if isinstance(retires_at, datetime):
                return retires_at.date()
        return None

    @staticmethod
    @cache
    def schema(shape: type[BaseModel]) -> dict[str, Any]:
        """The JSON schema of a shape, as the service takes it."""
        return anthropic.transform_schema(shape)


class Reader:
    """Reads a response beside the request, which can then keep time, send pulses and hang up."""

    def __init__(self, connection: _Connection) -> None:
        self._connection = connection
        self._inbox: queue.SimpleQueue[Piece] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._is_over = False  # from then on, the connection may serve someone else
        self._resting_until = 0.0

    def read(self, request: Request, seconds: float) -> None:
        """Makes the call, and queues its pieces. The last one is always an `Ended`."""
        timeout = httpx2.Timeout(min(seconds + 1, _SILENCE_SECONDS), connect=3)
        try:
            with self._connection.sdk.messages.create(**request.body(), stream=True, timeout=timeout) as events:
                for event in events:
                    self._wait_out_rest()
                    if event.type == "message_stop":
                        self._finish()
                    if piece := _piece_of(event):
                        self._inbox.put(piece)
            self._inbox.put(Ended("the model's stream ended early", is_lost=True))
        except anthropic.APIStatusError as error:
            self._inbox.put(_status_error(error))
        except Exception as error:
            self._inbox.put(self._connection_error(error))
        finally:
            self._finish()

    def take(self, seconds: float) -> list[Piece]:
        """Every piece that has arrived, after waiting up to `seconds` for the first."""
        taken = []
        with suppress(queue.Empty):
            taken.append(self._inbox.get(timeout=seconds))
            while True:
                taken.append(self._inbox.get_nowait())
        return taken

    def rest(self, seconds: float) -> None:
        """Lets deltas gather in the socket: one read of ten costs far less than ten reads."""
        self._resting_until = time.monotonic() + seconds - _HEAD_START_SECONDS
        time.sleep(seconds)

    def hang_up(self) -> list[Piece]:
        """Closes the request upstream, unless the reply is already whole. Returns the pieces not yet taken."""
        unread = self.take(0)
        with self._lock:
            if not self._is_over:
                self._connection.cut()
                if not self._connection.has_sent:
                    unread.append(Ended("the call was cancelled", is_free=True))
        return unread

    def _wait_out_rest(self) -> None:
        if (rest := self._resting_until - time.monotonic()) > 0:
            time.sleep(rest)
            FLOWING_ANSWERS.wait_for_turn()
            self._resting_until = 0.0  # a rest that began meanwhile would end this turn after a single delta

    def _finish(self) -> None:
        with self._lock:
            self._is_over = True

    def _connection_error(self, error: Exception) -> Ended:
        """The end of a call whose connection failed. It is free unless the request had been sent."""
        if not str(self._connection.sdk.api_key).isascii():  # as when it was pasted with curly quotes
            return Ended("the key holds a character that no key has", "key_rejected", is_free=True)
        has_sent = self._connection.has_sent
        cause = f"the connection to the model failed ({type(error).__name__})"
        return Ended(cause, is_free=not has_sent, is_lost=has_sent)


def _piece_of(event: RawMessageStreamEvent) -> Piece | None:
    if event.type == "content_block_delta" and event.delta.type == "text_delta":
        return event.delta.text
    if event.type == "message_start":
        return Counted(_tokens(event.message.usage))
    if event.type == "message_delta":
        return Counted(_tokens(event.usage), event.delta.stop_reason)
    if event.type == "message_stop":
        return Ended("the model stopped mid-stream (no stop reason)")
    return None


def _tokens(usage: Usage | MessageDeltaUsage | None) -> dict[str, int]:
    if usage is None:  # from a server that does not count
        return {}
    counts = {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cache_read_tokens": usage.cache_read_input_tokens,
        "cache_write_tokens": usage.cache_creation_input_tokens,
    }
    return {kind: int(count) for kind, count in counts.items() if count is not None}


def _status_error(error: anthropic.APIStatusError) -> Ended:
    """The end of a call that the service answered with an error. It is free unless the stream had begun."""
    if error.status_code == 200:  # an error event, after the stream began
        how = "was overloaded" if error.type == "overloaded_error" else "stopped"
        return Ended(f"the model {how} mid-stream")
    fault = fault_of(error)
    name = type(error).__name__ if fault == "failing" else fault
    return Ended(f"the model service answered {error.status_code} ({name})", fault, is_free=True)
