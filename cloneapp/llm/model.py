"""Calls Claude: always streamed, inside the budget, and under a deadline."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from cloneapp.billing import prices
from cloneapp.billing.budget import Bill, CannotSpend, Tab
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.llm.requests import ModelFailed, ModelRefused, NotAffordable, OutOfTokens, Pulse, Request
from cloneapp.monitoring.alerts import Alerts
from cloneapp.settings import Settings
from cloneapp.store.spend import Usage

if TYPE_CHECKING:
    from cloneapp.llm.sdk import Broken, Reader

Shape = TypeVar("Shape", bound=BaseModel)
_PULSE_SECONDS = 0.5
_EAGER_CHARS = 14  # until so much is written, each delta is passed on at once
_USAGE_FIELDS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_input_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
}


class Model:
    def __init__(self, settings: Settings, alerts: Alerts) -> None:
        from cloneapp.llm.sdk import Client

        self._settings, self._alerts, self._client = settings, alerts, Client(settings)
        self._open: set[Reader] = set()
        self.is_healthy = True  # as of this worker's last call

    def stream(self, request: Request, tab: Tab, deadline: float) -> Generator[str, None, None]:
        """The text as it comes; an empty piece is a pulse. Any end but a whole answer is a ModelFailed."""
        price = prices.price_of(request.model, prices.CHAT, self._settings.prices)
        if time.monotonic() >= deadline:
            raise ModelFailed("the deadline passed")
        try:
            with tab.call(request.purpose, request.model, price, *request.sizes()) as bill:
                reader = self._client.open(request, deadline - time.monotonic())
                self._open.add(reader)
                try:
                    yield from self._relay(reader, bill, request, deadline)
                finally:
                    self._open.remove(reader)
                    reader.hang_up()
        except CannotSpend as error:
            raise NotAffordable(str(error)) from None

    def structured(
        self, request: Request, shape: type[Shape], tab: Tab, deadline: float
    ) -> Generator[Pulse, None, Shape]:
        text = ""
        with closing(self.stream(replace(request, schema=self._client.schema(shape)), tab, deadline)) as pieces:
            for piece in pieces:
                text += piece
                yield Pulse()
        try:
            return shape.model_validate_json(text)
        except ValidationError:
            raise ModelFailed(f"the {request.purpose} reply is not the JSON that was asked for") from None

    def _relay(self, reader: "Reader", bill: Bill, request: Request, deadline: float) -> Iterator[str]:
        written, started, stop_reason = "", time.monotonic(), None
        while (left := deadline - time.monotonic()) > 0:
            text, end = "", None
            for event in reader.take(min(left, _PULSE_SECONDS)):
                if not isinstance(event, dict) or event.get("type") in ("error", "message_stop"):
                    end = event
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
                # A lone visitor gets ten updates a second. In a crowd they come less often, and nobody queues.
                reader.rest(min(0.08 + 0.02 * len(self._open), 1))
        raise ModelFailed("the deadline passed")

    def _conclude(self, end: "dict[str, Any] | Broken", stop_reason: str | None, bill: Bill) -> None:
        self.is_healthy = bool(stop_reason)
        if stop_reason in ("end_turn", "stop_sequence"):
            return
        if stop_reason in ("max_tokens", "model_context_window_exceeded"):
            raise OutOfTokens("max_tokens was reached")
        if isinstance(end, dict):
            how = "was overloaded" if "overloaded_error" in str(end) else "stopped"
            raise ModelFailed(f"the model {how} mid-stream ({stop_reason or 'no stop reason'})")
        if not end.billed:
            bill.usage, bill.estimated = Usage(), False
        if end.status in (401, 402, 403):
            self._alerts.key_rejected("ANTHROPIC_API_KEY")
        raise ModelFailed(end.cause)


def _note_usage(bill: Bill, event: dict[str, Any]) -> None:
    if usage := event.get("usage") or (event.get("message") or {}).get("usage"):
        known = {ours: int(usage[theirs]) for theirs, ours in _USAGE_FIELDS.items() if usage.get(theirs) is not None}
        bill.usage = replace(bill.usage, **known)
        bill.estimated = event.get("type") != "message_delta"
