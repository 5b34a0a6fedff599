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
# Claude's prices are in llm/models.py.
EMBEDDING = {
    "voyage-3-large": Price(input=0.18),
    "voyage-3.5": Price(input=0.06),
    "voyage-3.5-lite": Price(input=0.02),
    "voyage-4": Price(input=0.06),
    "voyage-4-large": Price(input=0.12),
    "voyage-4-lite": Price(input=0.02),
    "voyage-code-3": Price(input=0.18),
    "voyage-context-3": Price(input=0.18),
}


def find_price(model: str, known: Mapping[str, Price], own: Mapping[str, Price]) -> Price:
    """Return the owner's price for a model, else the known one, else the dearest known one with a warning."""
    if price := own.get(model) or own.get(undated(model)) or known.get(undated(model)):
        return price
    _warn_once(model)
    return dearest(known)


def undated(model: str) -> str:
    """Return a model's name without the date of its snapshot."""
    return re.sub(r"-\d{8}$", "", model)


def dearest(known: Mapping[str, Price]) -> Price:
    """Return the highest known price for each kind of token."""
    return Price(
        input=max(price.input for price in known.values()),
        output=max(price.output for price in known.values()),
        cache_read=max(price.cache_read or 0 for price in known.values()),
    )


@cache
def _warn_once(model: str) -> None:
    log.warning("No price is known for %s, so it counts at the dearest one. Add it to the prices setting.", model)


def apply_price(usage: Usage, price: Price) -> int:
    """Return what `usage` costs, in millionths of a dollar, rounded up."""
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input * 1.25 if price.cache_write is None else price.cache_write
    exact = (
        usage.input_tokens * price.input
        + usage.output_tokens * price.output
        + usage.cache_read_tokens * read
        + usage.cache_write_tokens * write
    )
    return math.ceil(round(exact, 6))
