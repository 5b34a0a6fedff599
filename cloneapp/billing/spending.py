"""The paid calls of one question, or of one index build."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from cloneapp.billing import prices
from cloneapp.billing.budget import INDEX_BUILD, Budget, CannotSpend
from cloneapp.monitoring.faults import Faults, fault_of_status
from cloneapp.retrieval.embedders import EmbeddingFailed, EmbeddingNotAffordable
from cloneapp.settings import Price
from cloneapp.store.spend import Call, Usage

Pricing = Callable[[Usage], int]  # in millionths of a dollar
_TOKENS_ADDED_TO_A_TEXT = 16  # by the embedding service


@dataclass
class Bill:
    """What a call will be counted for. It starts as the most that the call can use."""

    usage: Usage
    estimated: bool = True


def worst_cost(most: Usage, pricing: Pricing) -> int:
    """The cost of `most`, whether or not its prompt is written to the cache: an owner's price may favour either."""
    uncached = Usage(most.input_tokens + most.cache_write_tokens, most.output_tokens)
    return max(pricing(most), pricing(uncached))


class Spending:
    """Pays for calls from the budget, and lists them. `spender` is OWNER, INDEX_BUILD or a visitor."""

    def __init__(
        self, budget: Budget, own_prices: Mapping[str, Price], embedding_faults: Faults, spender: str, question_id: str
    ) -> None:
        self._budget, self._own_prices, self._embedding_faults = budget, own_prices, embedding_faults
        self._spender, self._question_id = spender, question_id
        self.calls: list[Call] = []

    @property
    def micros(self) -> int:
        """What the calls that have ended cost, in millionths of a dollar."""
        return sum(call.micros for call in self.calls)

    @contextmanager
    def call(self, purpose: str, model: str, pricing: Pricing, most: Usage) -> Iterator[Bill]:
        """Reserves the cost of `most` or raises CannotSpend, and settles the bill however the block ends."""
        worst = Call(self._question_id, purpose, model, most, worst_cost(most, pricing), estimated=True)
        call_id = self._budget.reserve(self._spender, worst)
        bill = Bill(most)
        try:
            yield bill
        finally:
            micros = worst_cost(bill.usage, pricing) if bill.estimated else pricing(bill.usage)
            call = replace(worst, usage=bill.usage, micros=micros, estimated=bill.estimated)
            self.calls.append(call)
            self._budget.settle(call_id, call)

    @contextmanager
    def meter(self, model: str, texts: Sequence[str]) -> Iterator[Callable[[int], None]]:
        """Pays for embedding `texts`. Yields a function that takes the tokens which the service counted."""
        pricing = partial(prices.cost, price=prices.price_of(model, prices.EMBEDDING, self._own_prices))
        most = Usage(sum(len(text.encode()) + _TOKENS_ADDED_TO_A_TEXT for text in texts))
        purpose = "index" if self._spender == INDEX_BUILD else "embedding"
        try:
            with self.call(purpose, model, pricing, most) as bill:

                def used(tokens: int) -> None:
                    bill.usage, bill.estimated = Usage(tokens), False

                yield used
        except CannotSpend as error:
            raise EmbeddingNotAffordable(str(error)) from None
        except EmbeddingFailed as error:
            fault = fault_of_status(error.status)
            if fault != "failing" or self._spender != INDEX_BUILD:  # a build tries again, and reports for itself
                self._embedding_faults.note_failure(model, fault)
            raise
        self._embedding_faults.note_success(model)
