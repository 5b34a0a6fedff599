"""Calls Claude: always streamed, inside the budget, and under a deadline."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel

from cloneapp.llm import models
from cloneapp.llm.budget import CannotSpend
from cloneapp.llm.requests import (
    Allowance,
    BadReply,
    Cancelled,
    ModelFailed,
    ModelRefused,
    NotAffordable,
    OutOfTokens,
    Request,
    ServiceFailed,
)
from cloneapp.llm.response import Response, Shape, read_reply
from cloneapp.llm.spending import Estimate, Reservation
from cloneapp.monitoring.faults import Faults
from cloneapp.settings import Settings
from cloneapp.store.spend import Usage

if TYPE_CHECKING:
    from cloneapp.llm.sdk import Stream

_POLL_SECONDS = 0.2  # how soon a waiting call notices that its visitor has left


class Model:
    """The site's way to every chat model. It records in `faults` how each call went."""

    def __init__(self, settings: Settings, faults: Faults) -> None:
        from cloneapp.llm.sdk import Client

        self._settings = settings
        self.client = Client(settings)
        self.faults = faults

    def estimate(self, request: Request, most: Usage | None = None) -> Estimate:
        """Return the most that a request can cost. `most` replaces the request's own size."""
        pricing = partial(models.cost, request.model, own_prices=self._settings.prices)
        return Estimate(request.purpose, request.model, pricing, most or request.most_usage(), models.US_ONLY_FACTOR)

    def retirement(self, model: str) -> date | None:
        """Return the day on which the service plans to retire a model, if it names one."""
        return self.client.retirement(model)

    def with_schema(self, request: Request, shape: type[BaseModel]) -> Request:
        """Return the request, asking for a reply in the given shape."""
        return replace(request, schema=self.client.schema(shape))

    def set_aside(self, estimates: Sequence[Estimate], allowance: Allowance) -> None:
        """Reserve several calls at once, or none. Raise NotAffordable."""
        try:
            allowance.spending.set_aside(estimates)
        except CannotSpend as error:
            raise NotAffordable(str(error)) from None

    def start(self, request: Request, allowance: Allowance) -> "Call":
        """Reserve a request's cost and send it, without waiting for the reply. Raise ModelFailed."""
        if request.has_documents:  # their bytes say nothing of their cost
            request = replace(request, prompt_tokens=self.client.count_tokens(request))
        return Call(self, request, allowance)

    def structured(self, request: Request, shape: type[Shape], allowance: Allowance) -> Shape:
        """Make a call and return its reply as a `shape`. Raise ModelFailed."""
        with self.start(self.with_schema(request, shape), allowance) as call:
            return call.parse(shape)


class Call:
    """A request that is under way. Its reply gathers in the background until it is read.

    Closing it closes the request upstream, and pays for what it can have used. A failure that may pass, and that comes
    before any text, is retried once.
    """

    # Of the attempt that is under way.
    _reservation: Reservation
    _stream: "Stream"
    _response: Response
    _is_settled: bool

    def __init__(self, model: Model, request: Request, allowance: Allowance) -> None:
        self._model, self._request, self._allowance = model, request, allowance
        self._deadline = min(allowance.deadline, time.monotonic() + request.seconds)
        self.was_retried = False
        self._send()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_whole(self) -> bool:
        """Whether all of the reply has been read."""
        return self._response.stop_reason in ("end_turn", "stop_sequence")

    def read(self) -> str:
        """Wait for more text, and return all that has come. Return "" once the reply is whole, or raise ModelFailed."""
        while True:
            if text := self._wait_for_text():
                return text
            self.close()
            delay = self._response.retry_in
            may_retry = self._request.may_retry and not self.was_retried
            if delay is None or not may_retry or time.monotonic() + delay >= self._deadline:
                self._raise_unless_whole()
                return ""
            self.was_retried = True
            self._allowance.cancelled.wait(delay)
            self._send()

    def parse(self, shape: type[Shape], is_usable: Callable[[Shape], bool] = bool) -> Shape:
        """Wait for the whole reply, and return it as a `shape`. Raise ModelFailed."""
        try:
            reply = read_reply("".join(iter(self.read, "")), shape)
        except (OutOfTokens, ModelRefused):
            self._model.faults.note_failure(self._request.fault_key, "bad_reply")
            raise
        if reply is None or not is_usable(reply):
            self._model.faults.note_failure(self._request.fault_key, "bad_reply")
            raise BadReply(f"the {self._request.purpose} reply is not the JSON that was asked for")
        self._model.faults.note_success(self._request.fault_key)
        return reply

    def close(self) -> None:
        """Close the request if it is still open, and settle its cost. A second time, do nothing."""
        if self._is_settled:
            return
        self._is_settled = True
        response, reservation = self._response, self._reservation
        response.add(self._stream.close())  # what came but was never read is paid for too
        reported = response.reported_usage()
        usage = reported or response.highest_usage(reserved=reservation.estimate.most)
        factor = models.US_ONLY_FACTOR if response.may_be_us_only else 1
        self._allowance.spending.settle(reservation, usage, is_estimated=reported is None, factor=factor)

    def _send(self) -> None:
        if self._allowance.cancelled.is_set():
            raise Cancelled
        if time.monotonic() >= self._deadline:
            raise ModelFailed("the deadline passed")
        try:
            self._reservation = self._allowance.spending.reserve(self._model.estimate(self._request))
        except CannotSpend as error:
            raise NotAffordable(str(error)) from None
        self._is_settled = False
        self._response = Response()
        self._stream = self._model.client.open(self._request, self._deadline - time.monotonic())

    def _wait_for_text(self) -> str:
        """Return the next text, or "" when the response has ended or timed out."""
        response = self._response
        while response.end is None and not self._is_settled:
            if self._allowance.cancelled.is_set():
                raise Cancelled
            left = max(self._deadline - time.monotonic(), 0)
            text = response.add(self._stream.take(min(left, _POLL_SECONDS)))
            if response.stop_reason == "refusal":
                break
            if not left and response.end is None:  # what came in time still counts, however late it is read
                is_own_limit = self._deadline < self._allowance.deadline
                response.time_out(
                    f"no reply within {self._request.seconds:g} s" if is_own_limit else "the deadline passed"
                )
            if text:
                return text
        return ""

    def _raise_unless_whole(self) -> None:
        """Record whether the service worked, and raise ModelFailed for any end but a whole reply."""
        end, stop_reason, faults = self._response.end, self._response.stop_reason, self._model.faults
        if end and not stop_reason:
            faults.note_failure(self._request.fault_key, end.fault)
            raise ServiceFailed(end.cause, end.fault)
        if not self._request.schema:  # a structured reply has worked only once it is parsed
            faults.note_success(self._request.fault_key)
        if stop_reason == "refusal":
            raise ModelRefused("the model refused")
        if stop_reason in ("max_tokens", "model_context_window_exceeded"):
            raise OutOfTokens("max_tokens was reached")
        if not self.is_whole:
            raise ModelFailed(f"the model stopped mid-stream ({stop_reason})")
