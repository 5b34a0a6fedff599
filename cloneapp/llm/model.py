"""Calls Claude: always streamed, inside the budget, and under a deadline."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from cloneapp.billing.budget import CannotSpend
from cloneapp.billing.spending import Bill, Pricing, worst_cost
from cloneapp.llm import models
from cloneapp.llm.replies import Shape, read_reply
from cloneapp.llm.requests import (
    Allowance,
    ModelFailed,
    ModelRefused,
    NotAffordable,
    OutOfTokens,
    Pulse,
    Request,
    ServiceFailed,
)
from cloneapp.llm.response import Response
from cloneapp.monitoring.faults import Faults
from cloneapp.settings import Settings
from cloneapp.store.spend import Usage

if TYPE_CHECKING:
    from cloneapp.llm.sdk import Reader

_PULSE_SECONDS = 0.5
_EAGER_CHARS = 14  # until so much is written, each delta is passed on at once
_REST_SECONDS, _REST_PER_OPEN_CALL, _LONGEST_REST = 0.08, 0.02, 1


class Model:
    """The site's way to every chat model. It notes in `faults` how each call went."""

    def __init__(self, settings: Settings, faults: Faults) -> None:
        from cloneapp.llm.sdk import Client

        self._settings, self._client = settings, Client(settings)
        self._open: set[Reader] = set()
        self.faults = faults

    def reservation(self, model: str, most: Usage) -> int:
        """What is held for a call that may use `most`, in millionths of a dollar."""
        return worst_cost(most, self._pricing(model))

    def retirement(self, model: str) -> date | None:
        """The day on which the service plans to retire a model, if it names one."""
        return self._client.retirement(model)

    def stream(self, request: Request, allowance: Allowance) -> Generator[str, None, None]:
        """Yields the text as it comes; an empty piece is a pulse. Any end but a whole answer is a ModelFailed.

        The first piece is a pulse, yielded as soon as the request is on its way. The reply then gathers until it is
        read. Closing the generator closes the request upstream, and pays for what it can have used.
        """
        if time.monotonic() >= allowance.deadline:
            raise ModelFailed("the deadline passed")
        pricing, response = self._pricing(request.model), Response()
        try:
            with allowance.spending.call(request.purpose, request.model, pricing, request.most_usage()) as bill:
                reader = self._client.open(request, allowance.deadline - time.monotonic())
                self._open.add(reader)
                try:
                    yield ""
                    yield from self._relay(reader, response, request, allowance.deadline)
                finally:
                    self._open.remove(reader)
                    response.add(reader.hang_up())  # what came but was never read is paid for too
                    _put_usage_on(bill, response)
        except CannotSpend as error:
            raise NotAffordable(str(error)) from None
        self._check_end(request, response)

    def structured(self, request: Request, shape: type[Shape], allowance: Allowance) -> Generator[Pulse, None, Shape]:
        """Yields pulses, the first as soon as the request is on its way, and returns the reply as a `shape`."""
        text = ""
        with closing(self.stream(replace(request, schema=self._client.schema(shape)), allowance)) as pieces:
            for piece in pieces:
                text += piece
                yield Pulse()
        return read_reply(text, shape, request.purpose)

    def _pricing(self, model: str) -> Pricing:
        return partial(models.cost, model, own_prices=self._settings.prices)

    def _relay(self, reader: "Reader", response: Response, request: Request, deadline: float) -> Iterator[str]:
        """Yields the reader's text in batches, until the response ends or the deadline passes."""
        is_late = False
        while response.end is None and not is_late:
            left = max(deadline - time.monotonic(), 0)
            is_late = left == 0  # what came in time still counts, however late it is read
            text = response.add(reader.take(min(left, _PULSE_SECONDS)))
            if response.stop_reason == "refusal":
                return
            yield text
            if text and response.end is None and len(response.text) > _EAGER_CHARS and not request.is_routing:
                # A lone visitor gets ten updates a second. In a crowd they come less often, and nobody queues.
                reader.rest(min(_REST_SECONDS + _REST_PER_OPEN_CALL * len(self._open), _LONGEST_REST))
        if response.end is None and not response.stop_reason:
            response.time_out()

    def _check_end(self, request: Request, response: Response) -> None:
        """Notes whether the service worked, and raises ModelFailed unless the reply is whole."""
        if response.end and not response.stop_reason:
            # The router has three seconds, so its passing failures say little about the model. It counts its own.
            if response.end.fault != "failing" or not request.is_routing:
                self.faults.note_failure(request.model, response.end.fault)
            raise ServiceFailed(response.end.cause, response.end.fault)
        self.faults.note_success(request.model)
        if response.stop_reason == "refusal":
            raise ModelRefused("the model refused")
        if response.stop_reason in ("max_tokens", "model_context_window_exceeded"):
            raise OutOfTokens("max_tokens was reached")
        if response.stop_reason not in ("end_turn", "stop_sequence"):
            raise ModelFailed(f"the model stopped mid-stream ({response.stop_reason})")


def _put_usage_on(bill: Bill, response: Response) -> None:
    """Bills what the service reported, or else the most that the call can have used."""
    if reported := response.reported_usage():
        bill.usage, bill.estimated = reported, False
    else:
        bill.usage = response.highest_usage(reserved=bill.usage)
