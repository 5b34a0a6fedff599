"""What a call costs."""

import logging
import math
import re
from collections.abc import Mapping
from functools import cache

from cloneapp.settings import Price
from cloneapp.store.spend import Usage

log = logging.getLogger(__name__)

# USD per million tokens, as of December 2026. The `prices` setting overrides and extends these.
CHAT = {
    "claude-fable-5-2": Price(input=8, output=40, cache_read=0.2),
    "claude-haiku-4-5": Price(input=1, output=5, cache_read=0.1),
    "claude-haiku-5-5": Price(input=0.1, output=0.5, cache_read=0.01),
    "claude-opus-5-5": Price(input=4, output=20, cache_read=0.2),
    "claude-sonnet-4-6": Price(input=3, output=15, cache_read=0.3),
    "claude-sonnet-5": Price(input=2, output=10, cache_read=0.2),
    "claude-sonnet-5-5": Price(input=2, output=10, cache_read=0.1),
    "claude-sonnet-5-6": Price(input=2, output=10, cache_read=0.1),
}
EMBEDDING = {
    "voyage-3.5": Price(input=0.06),
    "voyage-3.5-lite": Price(input=0.02),
    "voyage-4": Price(input=0.06),
    "voyage-4-large": Price(input=0.12),
    "voyage-4-lite": Price(input=0.02),
}


def price_of(model: str, known: Mapping[str, Price], own: Mapping[str, Price]) -> Price:
    undated = re.sub(r"-\d{8}$", "", model)
    if price := own.get(model) or own.get(undated) or known.get(undated):
        return price
    _warn_once(model)
    return Price(
        input=max(price.input for price in known.values()),
        output=max(price.output for price in known.values()),
        cache_read=max(price.cache_read or 0 for price in known.values()),
    )


@cache
def _warn_once(model: str) -> None:
    log.warning("No price is known for %s, so it counts at the dearest one. Add it to the prices setting.", model)


def cost(usage: Usage, price: Price) -> int:
    """In millionths of a dollar, rounded up."""
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input * 1.25 if price.cache_write is None else price.cache_write
    exact = (
        usage.input_tokens * price.input
        + usage.output_tokens * price.output
        + usage.cache_read_tokens * read
        + usage.cache_write_tokens * write
    )
    return math.ceil(round(exact, 6))
