"""The paid calls of one question, or of one index build."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from cloneapp.llm import prices
from cloneapp.llm.budget import INDEX_BUILD, Budget, CannotSpend
from cloneapp.monitoring.faults import Faults, classify_status
from cloneapp.retrieval.embedders import EmbeddingFailed, EmbeddingNotAffordable
from cloneapp.settings import Price
from cloneapp.store.spend import Call, Usage

Pricing = Callable[[Usage], int]  # in millionths of a dollar
_TOKENS_ADDED_TO_A_TEXT = 16  # by the embedding service


@dataclass(frozen=True)
class Estimate:
    """The most that a call can use, and its prices."""

    purpose: str
    model: str
    pricing: Pricing
    most: Usage
    factor: float = 1  # the highest surcharge that the service may add

    @property
    def micros(self) -> int:
        return _with_factor(_worst_cost(self.most, self.pricing), self.factor)


@dataclass(frozen=True)
class Reservation:
    """Money that is held for one call."""

    call_id: str
    estimate: Estimate


def _worst_cost(most: Usage, pricing: Pricing) -> int:
    """Return the cost of `most`, whether or not its prompt is cached: an owner's price may favour either."""
    uncached = Usage(most.input_tokens + most.cache_write_tokens, most.output_tokens)
    return max(pricing(most), pricing(uncached))


def _with_factor(micros: int, factor: float) -> int:
    return math.ceil(round(micros * factor, 6))


class Spending:
    """Pays for calls from the budget, and lists them. `spender` is OWNER, INDEX_BUILD or a visitor."""

    def __init__(
        self, budget: Budget, own_prices: Mapping[str, Price], embedding_faults: Faults, spender: str, question_id: str
    ) -> None:
        self._budget, self._own_prices, self._embedding_faults = budget, own_prices, embedding_faults
        self._spender, self._question_id = spender, question_id
        self._least_share = 0
        self._set_aside: list[Reservation] = []
        self.can_pay_twice = False  # for the answer that was admitted
        self.calls: list[Call] = []

    @property
    def micros(self) -> int:
        """What the calls that have ended cost, in millionths of a dollar."""
        return sum(call.micros for call in self.calls)

    def admit(self, micros: int) -> None:
        """Check that an answer costing up to `micros` could be reserved. Raise CannotSpend.

        From here on a visitor's share is at least `micros`, so that a small budget still gives each visitor an answer.
        """
        self._least_share = micros
        self.can_pay_twice = self._budget.check(self._spender, micros, least_share=micros) >= 2 * micros

    def set_aside(self, estimates: Sequence[Estimate]) -> None:
        """Reserve all of several calls or none, for `reserve` to hand out later. Raise CannotSpend."""
        self._set_aside += self._reserve_all(estimates)

    def release_unused(self) -> None:
        """Give back what was set aside and never used."""
        unused, self._set_aside = self._set_aside, []
        for reservation in unused:
            self._budget.settle(reservation.call_id, None)

    def reserve(self, estimate: Estimate) -> Reservation:
        """Hold a call's worst cost, from what was set aside for its purpose if that is enough. Raise CannotSpend."""
        for held in self._set_aside:
            if held.estimate.purpose == estimate.purpose and held.estimate.micros >= estimate.micros:
                self._set_aside.remove(held)
                return replace(held, estimate=estimate)
        return self._reserve_all([estimate])[0]

    def settle(self, reservation: Reservation, usage: Usage, *, is_estimated: bool, factor: float = 1) -> None:
        """Replace a reservation with what its call used, or can have used."""
        estimate = reservation.estimate
        micros = _worst_cost(usage, estimate.pricing) if is_estimated else estimate.pricing(usage)
        call = Call(
            self._question_id, estimate.purpose, estimate.model, usage, _with_factor(micros, factor), is_estimated
        )
        self.calls.append(call)
        self._budget.settle(reservation.call_id, call)

    def _reserve_all(self, estimates: Sequence[Estimate]) -> list[Reservation]:
        worst = [Call(self._question_id, e.purpose, e.model, e.most, e.micros, estimated=True) for e in estimates]
        call_ids = self._budget.reserve(self._spender, worst, self._least_share)
        return [Reservation(call_id, estimate) for call_id, estimate in zip(call_ids, estimates, strict=True)]

    @contextmanager
    def meter(self, model: str, texts: Sequence[str]) -> Iterator[Callable[[int], None]]:
        """Pay for embedding `texts`. Yield a function that takes the tokens which the service counted."""
        pricing = partial(prices.apply_price, price=prices.find_price(model, prices.EMBEDDING, self._own_prices))
        most = Usage(sum(len(text.encode()) + _TOKENS_ADDED_TO_A_TEXT for text in texts))
        purpose = "index" if self._spender == INDEX_BUILD else "embedding"
        try:
            reservation = self.reserve(Estimate(purpose, model, pricing, most))
        except CannotSpend as error:
            raise EmbeddingNotAffordable(str(error)) from None
        counted: list[int] = []
        try:
            yield counted.append
        except EmbeddingFailed as error:
            fault = classify_status(error.status)
            if fault != "failing" or self._spender != INDEX_BUILD:  # a build tries again, and reports for itself
                self._embedding_faults.note_failure(model, fault)
            raise
        finally:
            self.settle(reservation, Usage(counted[-1]) if counted else most, is_estimated=not counted)
        self._embedding_faults.note_success(model)
