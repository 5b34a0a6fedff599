"""Calls Claude: always streamed, inside the budget, and under a deadline."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from cloneapp.billing.budget import Bill, CannotSpend, Pricing
from cloneapp.llm import models
from cloneapp.llm.requests import Allowance, ModelFailed, ModelRefused, NotAffordable, OutOfTokens, Pulse, Request
from cloneapp.monitoring.alerts import Alerts
from cloneapp.settings import Settings
from cloneapp.store.spend import Usage

if TYPE_CHECKING:
    from cloneapp.llm.sdk import Broken, Reader

Shape = TypeVar("Shape", bound=BaseModel)
_PULSE_SECONDS = 0.5
_EAGER_CHARS = 14  # until so much is written, each delta is passed on at once
_THINKING_TOKENS_A_SECOND = 50
_USAGE_FIELDS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_input_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
}


class _Response:
    """What a call has brought so far. It keeps the bill up to date."""

    def __init__(self, request: Request, bill: Bill) -> None:
        self._request, self._bill, self._started = request, bill, time.monotonic()
        self._input_is_counted = False
        self._thinking_tokens = 0
        self.text = ""
        self.stop_reason: str | None = None
        self.end: dict[str, Any] | Broken | None = None

    def add(self, events: Sequence["dict[str, Any] | Broken"]) -> str:
        """Takes in the events up to the response's end, and returns their text."""
        text = ""
        for event in events:
            if self.end is not None:
                break
            if not isinstance(event, dict):
                self.end = event
                if not event.billed:
                    self._bill.usage, self._bill.estimated = Usage(), False
            elif event.get("type") in ("error", "message_stop"):
                self.end = event
            else:
                delta = event.get("delta") or {}
                text += delta.get("text", "") if delta.get("type") == "text_delta" else ""
                self.stop_reason = delta.get("stop_reason") or self.stop_reason
                self._note_usage(event)
        self.text += text
        if self._bill.estimated:
            self._estimate_output()
        return text

    def _note_usage(self, event: dict[str, Any]) -> None:
        usage = event.get("usage") or (event.get("message") or {}).get("usage")
        if not usage:
            return
        known = {ours: int(usage[theirs]) for theirs, ours in _USAGE_FIELDS.items() if usage.get(theirs) is not None}
        if "input_tokens" in known and not self._input_is_counted:
            self._bill.usage, self._input_is_counted = Usage(), True  # the estimate's cache write goes too
        self._bill.usage = replace(self._bill.usage, **known)
        self._bill.estimated = event.get("type") != "message_delta"

    def _estimate_output(self) -> None:
        if not self.text:  # unseen thinking is billed too, so time counts while nothing is written
            self._thinking_tokens = int((time.monotonic() - self._started) * _THINKING_TOKENS_A_SECOND)
        so_far = self._thinking_tokens + models.count_tokens(self._request.model, self.text)
        output = min(self._request.max_tokens, max(so_far, self._bill.usage.output_tokens))
        self._bill.usage = replace(self._bill.usage, output_tokens=output)


class Model:
    def __init__(self, settings: Settings, alerts: Alerts) -> None:
        from cloneapp.llm.sdk import Client

        self._settings, self._alerts, self._client = settings, alerts, Client(settings)
        self._open: set[Reader] = set()
        self.is_healthy = True  # as of this worker's last call, the router's aside

    def check_budget(self, request: Request, allowance: Allowance, more_tokens: int = 0) -> None:
        """Raises NotAffordable if the request, with `more_tokens` of input added, could not be paid for now."""
        most = request.most_usage()
        most = replace(most, cache_write_tokens=most.cache_write_tokens + more_tokens)
        try:
            allowance.spending.check(request.purpose, self._pricing(request), most)
        except CannotSpend as error:
            raise NotAffordable(str(error)) from None

    def stream(self, request: Request, allowance: Allowance) -> Generator[str, None, None]:
        """Yields the text as it comes; an empty piece is a pulse. Any end but a whole answer is a ModelFailed.

        The first piece is a pulse, yielded as soon as the request is on its way. The reply then gathers until it is
        read. Closing the generator closes the request upstream, and pays for what was used.
        """
        if time.monotonic() >= allowance.deadline:
            raise ModelFailed("the deadline passed")
        pricing, likely, most = self._pricing(request), request.likely_usage(), request.most_usage()
        try:
            with allowance.spending.call(request.purpose, request.model, pricing, likely, most) as bill:
                response = _Response(request, bill)
                reader = self._client.open(request, allowance.deadline - time.monotonic())
                self._open.add(reader)
                try:
                    yield ""
                    yield from self._relay(reader, response, request, allowance.deadline)
                finally:
                    self._open.remove(reader)
                    reader.hang_up()
                    response.add(reader.take(0))  # what came but was never read is paid for too
        except CannotSpend as error:
            raise NotAffordable(str(error)) from None

    def structured(self, request: Request, shape: type[Shape], allowance: Allowance) -> Generator[Pulse, None, Shape]:
        """Yields pulses, the first as soon as the request is on its way, and returns the reply as a `shape`."""
        text = ""
        with closing(self.stream(replace(request, schema=self._client.schema(shape)), allowance)) as pieces:
            for piece in pieces:
                text += piece
                yield Pulse()
        try:
            # A server with no structured output may put a code fence or a sentence around the object.
            return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError:
            raise ModelFailed(f"the {request.purpose} reply is not the JSON that was asked for") from None

    def _pricing(self, request: Request) -> Pricing:
        return partial(models.cost, request.model, own_prices=self._settings.prices)

    def _relay(self, reader: "Reader", response: _Response, request: Request, deadline: float) -> Iterator[str]:
        is_router = request.purpose == "triage"
        is_late = False
        while response.end is None and not is_late:
            left = max(deadline - time.monotonic(), 0)
            is_late = left == 0  # what came in time still counts, however late it is read
            text = response.add(reader.take(min(left, _PULSE_SECONDS)))
            if response.stop_reason == "refusal":
                raise ModelRefused("the model refused")
            yield text
            if text and response.end is None and len(response.text) > _EAGER_CHARS and not is_router:
                # A lone visitor gets ten updates a second. In a crowd they come less often, and nobody queues.
                reader.rest(min(0.08 + 0.02 * len(self._open), 1))
        if not is_router:
            self.is_healthy = bool(response.stop_reason)
        self._raise_unless_whole(response)

    def _raise_unless_whole(self, response: _Response) -> None:
        end, stop_reason = response.end, response.stop_reason
        if stop_reason in ("end_turn", "stop_sequence"):
            return
        if stop_reason in ("max_tokens", "model_context_window_exceeded"):
            raise OutOfTokens("max_tokens was reached")
        if end is None:
            raise ModelFailed("the deadline passed")
        if isinstance(end, dict):
            how = "was overloaded" if "overloaded_error" in str(end) else "stopped"
            raise ModelFailed(f"the model {how} mid-stream ({stop_reason or 'no stop reason'})")
        if end.status in (401, 402, 403):
            self._alerts.key_rejected("ANTHROPIC_API_KEY")
        raise ModelFailed(end.cause)
