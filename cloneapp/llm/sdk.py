"""The Anthropic SDK. It takes over a second to import, so only a site with a key loads this module."""

import json
import queue
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import anthropic
import httpx2
from pydantic import BaseModel

from cloneapp.background import spawn
from cloneapp.llm.requests import Request
from cloneapp.settings import ANTHROPIC_URL, Settings

_SILENCE_SECONDS = 60


@dataclass(frozen=True)
class Broken:
    cause: str
    status: int = 0
    billed: bool = True


class Client:
    """It opens no connection before its first call, so it can be made before a fork."""

    def __init__(self, settings: Settings) -> None:
        self._messages = anthropic.Anthropic(
            api_key=settings.claude_key,
            base_url=settings.anthropic_base_url or ANTHROPIC_URL,
            max_retries=0,  # the SDK would obey any retry-after, while quotes are ready at once
            open_telemetry=False,
        ).messages

    def open(self, request: Request, seconds: float) -> "Reader":
        reader = Reader()
        spawn(lambda: reader.read(self._messages, request, seconds))
        return reader

    @staticmethod
    @cache
    def schema(shape: type[BaseModel]) -> dict[str, Any]:
        return anthropic.transform_schema(shape)


class Reader:
    """Reads a response beside the request, which can then keep time, send pulses and hang up."""

    def __init__(self) -> None:
        self._inbox: queue.SimpleQueue[dict[str, Any] | Broken] = queue.SimpleQueue()
        self._response: httpx2.Response | None = None
        self._abandoned = False
        self._resting_until = 0.0

    def read(self, messages: anthropic.resources.Messages, request: Request, seconds: float) -> None:
        timeout = httpx2.Timeout(min(seconds + 1, _SILENCE_SECONDS), connect=3)
        try:
            with messages.create(**request.body(), stream=True, timeout=timeout) as stream:
                self._response = stream.response
                # Raw events: the SDK's typed ones would cost as much CPU as all the rest of an answer.
                for event in () if self._abandoned else anthropic.Stream.raw_events(stream.response):
                    if event.event == "message_stop":
                        self._response = None  # the connection is about to serve someone else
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

    def take(self, seconds: float) -> list[dict[str, Any] | Broken]:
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
        self._abandoned = True
        if self._response and not self._response.is_closed:
            with suppress(OSError):
                self._response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)
