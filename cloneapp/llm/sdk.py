"""The Anthropic SDK. It takes over a second to import, so only a site with a key loads this module."""

import json
import queue
import socket
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import anthropic
import httpx2
from pydantic import BaseModel

from cloneapp.background import spawn
from cloneapp.llm.requests import Request
from cloneapp.settings import ANTHROPIC_URL, Settings

_SILENCE_SECONDS = 60
_MOST_IDLE = 50


@dataclass(frozen=True)
class Broken:
    """The end of a response, which is a failure unless `message_stop` came first."""

    cause: str
    status: int = 0
    billed: bool = True


class _Connection:
    """An SDK client that serves one call at a time, so that it knows the call's socket even before any reply."""

    def __init__(self, settings: Settings, tls: ssl.SSLContext) -> None:
        self._http = anthropic.DefaultHttpxClient(verify=tls, event_hooks={"request": [self._follow]})
        self.messages = anthropic.Anthropic(
            api_key=settings.claude_key,
            base_url=settings.anthropic_base_url or ANTHROPIC_URL,
            max_retries=0,  # the SDK would obey any retry-after, while quotes are ready at once
            open_telemetry=False,
            http_client=self._http,
        ).messages
        self._socket: socket.socket | None = None
        self.is_cut = False

    def cut(self) -> None:
        """Ends the call from another thread, at whatever point it has reached."""
        self.is_cut = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._http.close()

    def _follow(self, request: httpx2.Request) -> None:
        request.extensions["trace"] = self._note_step

    def _note_step(self, step: str, detail: dict[str, Any]) -> None:
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = detail["return_value"].get_extra_info("socket")
        if self.is_cut and step.endswith("send_request_headers.started"):
            raise ConnectionAbortedError


class Client:
    """It opens no connection before its first call, so it can be made before a fork."""

    def __init__(self, settings: Settings) -> None:
        self._connect = partial(_Connection, settings, httpx2.create_ssl_context())
        self._idle: queue.LifoQueue[_Connection] = queue.LifoQueue(_MOST_IDLE)
        self._idle.put(self._connect())

    def open(self, request: Request, seconds: float) -> "Reader":
        """Sends a request, and returns at once."""
        try:
            connection = self._idle.get_nowait()
        except queue.Empty:
            connection = self._connect()
        reader = Reader(connection)

        def read() -> None:
            reader.read(request, seconds)
            if connection.is_cut:
                connection.close()
                return
            try:
                self._idle.put_nowait(connection)
            except queue.Full:
                connection.close()

        spawn(read)
        return reader

    @staticmethod
    @cache
    def schema(shape: type[BaseModel]) -> dict[str, Any]:
        return anthropic.transform_schema(shape)


class Reader:
    """Reads a response beside the request, which can then keep time, send pulses and hang up."""

    def __init__(self, connection: _Connection) -> None:
        self._connection = connection
        self._inbox: queue.SimpleQueue[dict[str, Any] | Broken] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._is_over = False  # from then on, the connection may serve someone else
        self._resting_until = 0.0

    def read(self, request: Request, seconds: float) -> None:
        """Makes the call, and queues its events. The last one is always a `Broken`."""
        timeout = httpx2.Timeout(min(seconds + 1, _SILENCE_SECONDS), connect=3)
        try:
            with self._connection.messages.create(**request.body(), stream=True, timeout=timeout) as stream:
                # Raw events: the SDK's typed ones would cost as much CPU as all the rest of an answer.
                for event in anthropic.Stream.raw_events(stream.response):
                    if event.event == "message_stop":
                        self._finish()
                    if event.event and event.data:
                        self._inbox.put(dict(json.loads(event.data)))
                    if (rest := self._resting_until - time.monotonic()) > 0:
                        time.sleep(rest)
            self._inbox.put(Broken("the model's stream ended early"))
        except anthropic.APIStatusError as error:
            cause = f"the model service answered {error.status_code} ({type(error).__name__})"
            self._inbox.put(Broken(cause, error.status_code, billed=False))
        except Exception as error:
            was_sent = not isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
            self._inbox.put(Broken(f"the connection to the model failed ({type(error).__name__})", billed=was_sent))
        finally:
            self._finish()

    def take(self, seconds: float) -> list[dict[str, Any] | Broken]:
        """Every event that has arrived, after waiting up to `seconds` for the first."""
        taken = []
        with suppress(queue.Empty):
            taken.append(self._inbox.get(timeout=seconds))
            while True:
                taken.append(self._inbox.get_nowait())
        return taken

    def rest(self, seconds: float) -> None:
        """Let deltas gather in the socket: one read of ten costs far less than ten reads."""
        self._resting_until = time.monotonic() + seconds - 0.005
        time.sleep(seconds)

    def hang_up(self) -> None:
        """Closes the request upstream, unless the reply is already whole."""
        with self._lock:
            if not self._is_over:
                self._connection.cut()

    def _finish(self) -> None:
        with self._lock:
            self._is_over = True
