"""Calls Claude: always streamed, inside the budget, and under a deadline."""

import json
import queue
import socket
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import anthropic
import httpx2
from anthropic.types import MessageParam, OutputConfigParam, TextBlockParam
from pydantic import BaseModel, ValidationError

from cloneapp.answering import prices
from cloneapp.answering.alerts import Alerts
from cloneapp.answering.budget import Bill, CannotSpend, Tab
from cloneapp.answering.events import Pulse
from cloneapp.background import PerProcess, spawn
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.settings import Settings
from cloneapp.store.spend import Usage

Shape = TypeVar("Shape", bound=BaseModel)
_PULSE_SECONDS = 0.5
_GATHER_SECONDS = 0.15  # once the answer is under way, deltas are passed on in batches
_EAGER_CHARS = 40
_SILENCE_SECONDS = 30
_USAGE_FIELDS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_input_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
}


class ModelFailed(Exception):
    """The message is for the owner, and never holds the service's own text."""


class ModelRefused(ModelFailed):
    """What was written before a refusal must be thrown away."""


class OutOfTokens(ModelFailed):
    pass


class NotAffordable(ModelFailed):
    pass


@dataclass(frozen=True)
class Request:
    purpose: str
    model: str
    max_tokens: int
    system: Sequence[TextBlockParam]
    messages: Sequence[MessageParam]
    output_config: OutputConfigParam | None = None

    def sizes(self) -> tuple[Usage, Usage]:
        """The likely input, and the most that the call can use."""
        system = "".join(block["text"] for block in self.system)
        visitors = "".join(str(message["content"]) for message in self.messages) + str(self.output_config or "")
        # A visitor could find text that takes a token a byte; the owner's prose takes under half of that.
        most = Usage(len(visitors.encode()) + 500, self.max_tokens, cache_write_tokens=len(system.encode()) // 2)
        return Usage(estimate_tokens(system + visitors)), most


class _Reader:
    """Reads a response beside the request, which can then keep time, send pulses and hang up."""

    def __init__(self, client: anthropic.Anthropic, request: Request, seconds: float) -> None:
        self.inbox: queue.SimpleQueue[dict[str, Any] | Exception | None] = queue.SimpleQueue()
        self._response: httpx2.Response | None = None
        self._abandoned = False
        spawn(lambda: self._read(client, request, seconds))

    def _read(self, client: anthropic.Anthropic, request: Request, seconds: float) -> None:
        try:
            with client.messages.create(
                model=request.model,
                max_tokens=request.max_tokens,
                system=request.system,
                messages=request.messages,
                output_config=request.output_config or anthropic.omit,
                stream=True,
                timeout=httpx2.Timeout(min(seconds + 1, _SILENCE_SECONDS), connect=3),
            ) as stream:
                self._response = stream.response
                # Raw events: the SDK's typed ones would cost more CPU than all the rest of an answer.
                for event in () if self._abandoned else anthropic.Stream.raw_events(stream.response):
                    if event.event and event.data:
                        self.inbox.put(json.loads(event.data))
                    if event.event == "message_stop":
                        self._response = None  # the connection is about to serve someone else
                self._response = None
        except Exception as error:
            self.inbox.put(error)
        self.inbox.put(None)

    def hang_up(self) -> None:
        self._abandoned = True
        if self._response and not self._response.is_closed:
            with suppress(OSError):
                self._response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)

    def take(self, seconds: float) -> list[dict[str, Any] | Exception | None]:
        taken = []
        with suppress(queue.Empty):
            taken.append(self.inbox.get(timeout=seconds))
            while True:
                taken.append(self.inbox.get_nowait())
        return taken


class Model:
    def __init__(self, settings: Settings, alerts: Alerts) -> None:
        self._settings, self._alerts = settings, alerts
        self._client = PerProcess(self._connect)
        self.is_healthy = True  # as of this worker's last call

    def _connect(self) -> anthropic.Anthropic:
        return anthropic.Anthropic(
            api_key=self._settings.anthropic_api_key.get_secret_value().strip(),
            base_url=self._settings.anthropic_base_url or "https://api.anthropic.com",
            max_retries=0,  # the SDK would obey any retry-after, while quotes are ready at once
            open_telemetry=False,
        )

    def warm_up(self) -> None:
        """Load now what the SDK loads on first use, so that forked workers share it."""
        with self._connect() as client:
            client.messages  # noqa: B018

    def stream(self, request: Request, tab: Tab, deadline: float) -> Generator[str, None, None]:
        """The text as it comes; an empty piece is a pulse. Any end but a whole answer is a ModelFailed."""
        price = prices.price_of(request.model, prices.CHAT, self._settings.prices)
        if time.monotonic() >= deadline:
            raise ModelFailed("the deadline passed")
        try:
            with tab.call(request.purpose, request.model, price, *request.sizes()) as bill:
                reader = _Reader(self._client.get(), request, deadline - time.monotonic())
                try:
                    yield from self._relay(reader, bill, request, deadline)
                finally:
                    reader.hang_up()
        except CannotSpend as error:
            raise NotAffordable(str(error)) from None

    def structured(
        self, request: Request, shape: type[Shape], tab: Tab, deadline: float
    ) -> Generator[Pulse, None, Shape]:
        config: OutputConfigParam = {
            **(request.output_config or {}),
            "format": {"type": "json_schema", "schema": anthropic.transform_schema(shape)},
        }
        text = ""
        with closing(self.stream(replace(request, output_config=config), tab, deadline)) as pieces:
            for piece in pieces:
                text += piece
                yield Pulse()
        try:
            return shape.model_validate_json(text)
        except ValidationError:
            raise ModelFailed(f"the {request.purpose} reply is not the JSON that was asked for") from None

    def _relay(self, reader: _Reader, bill: Bill, request: Request, deadline: float) -> Iterator[str]:
        written, started, stop_reason = "", time.monotonic(), None
        while (left := deadline - time.monotonic()) > 0:
            text, end = "", None
            for event in reader.take(min(left, _PULSE_SECONDS)):
                if not isinstance(event, dict) or event.get("type") in ("error", "message_stop"):
                    end = event or {}
                    break
                delta = event.get("delta") or {}
                text += delta.get("text", "") if delta.get("type") == "text_delta" else ""
                stop_reason = delta.get("stop_reason") or stop_reason
                _note_usage(bill, event)
            written += text
            if bill.estimated:  # unseen thinking is billed too, so time counts while nothing is written
                so_far = estimate_tokens(written) if written else int((time.monotonic() - started) * 50)
                output = min(request.max_tokens, max(so_far, bill.usage.output_tokens))
                bill.usage = replace(bill.usage, output_tokens=output)
            if stop_reason == "refusal":
                raise ModelRefused("the model refused")
            yield text
            if end is not None:
                self._conclude(end, stop_reason, bill)
                return
            if text and len(written) > _EAGER_CHARS and request.purpose != "triage":
                time.sleep(_GATHER_SECONDS)
        raise ModelFailed("the deadline passed")

    def _conclude(self, end: dict[str, Any] | Exception, stop_reason: str | None, bill: Bill) -> None:
        self.is_healthy = bool(stop_reason)
        if stop_reason in ("end_turn", "stop_sequence"):
            return
        if stop_reason in ("max_tokens", "model_context_window_exceeded"):
            raise OutOfTokens("max_tokens was reached")
        if isinstance(end, anthropic.APIStatusError):
            bill.usage, bill.estimated = Usage(), False
            if end.status_code in (401, 402, 403):
                self._alerts.key_rejected("ANTHROPIC_API_KEY")
            raise ModelFailed(f"the model service answered {end.status_code} ({type(end).__name__})")
        if isinstance(end, Exception):
            if isinstance(end.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                bill.usage, bill.estimated = Usage(), False
            raise ModelFailed(f"the connection to the model failed ({type(end).__name__})")
        if end.get("type") == "error":
            overloaded = "overloaded_error" in str(end)
            raise ModelFailed(f"the model service {'was overloaded' if overloaded else 'failed'} mid-stream")
        raise ModelFailed(f"the model stopped early ({stop_reason or 'no stop reason'})")


def _note_usage(bill: Bill, event: dict[str, Any]) -> None:
    if usage := event.get("usage") or (event.get("message") or {}).get("usage"):
        known = {ours: int(usage[theirs]) for theirs, ours in _USAGE_FIELDS.items() if usage.get(theirs) is not None}
        bill.usage = replace(bill.usage, **known)
        bill.estimated = event.get("type") != "message_delta"


def task(purpose: str, model: str, max_tokens: int, instructions: str, material: object, effort: str = "") -> Request:
    """A one-turn request. Its material goes as JSON, where it cannot pose as instructions."""
    content = json.dumps(material, ensure_ascii=False)
    system: list[TextBlockParam] = [{"type": "text", "text": instructions}]
    return Request(purpose, model, max_tokens, system, [{"role": "user", "content": content}], effort_config(effort))


def effort_config(effort: Any) -> OutputConfigParam | None:
    return {"effort": effort} if effort else None
