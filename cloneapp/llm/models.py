"""What each Claude model accepts and costs, as of December 2026."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from cloneapp.corpus.prose import estimate_tokens
from cloneapp.llm import prices
from cloneapp.settings import Price
from cloneapp.store.spend import Usage

_LONG_PROMPT_TOKENS = 100_000
US_ONLY_FACTOR = 1.1  # on every price. It can be a workspace's default, so every reservation allows for it.


@dataclass(frozen=True)
class Traits:
    price: Price  # the `prices` setting overrides it
    effort: str = ""  # sent unless the owner sets one; only for models that think by default and are known to take it
    refuses_effort: bool = False
    least_thinking: str = ""  # the `thinking` type that turns it off; empty if it is off anyway, or cannot be
    token_factor: float = 1.3  # its tokens for each one that the 4.x models count
    long_prompt_factor: int = 1  # on every price, past _LONG_PROMPT_TOKENS


KNOWN = {
    "claude-fable-5": Traits(Price(input=10, output=50, cache_read=1)),
    "claude-fable-5-1": Traits(Price(input=10, output=50, cache_read=0.25)),
    "claude-fable-5-2": Traits(Price(input=8, output=40, cache_read=0.2), effort="low"),
    "claude-haiku-4-5": Traits(Price(input=1, output=5, cache_read=0.1), refuses_effort=True, token_factor=1),
    "claude-haiku-5-5": Traits(
        Price(input=0.1, output=0.5, cache_read=0.01), effort="low", least_thinking="disabled", long_prompt_factor=5
    ),
    "claude-opus-5-5": Traits(Price(input=4, output=20, cache_read=0.2), effort="low"),
    "claude-opus-5-6": Traits(Price(input=4, output=20, cache_read=0.4), effort="low"),
    "claude-sonnet-4-6": Traits(Price(input=3, output=15, cache_read=0.3), token_factor=1),
    "claude-sonnet-5": Traits(Price(input=2, output=10, cache_read=0.2), effort="low", least_thinking="disabled"),
    "claude-sonnet-5-5": Traits(
        Price(input=2, output=10, cache_read=0.1), effort="low", least_thinking="between_tools"
    ),
    "claude-sonnet-5-6": Traits(Price(input=2, output=10, cache_read=0.1), effort="low"),
}
_PRICES = {model: traits.price for model, traits in KNOWN.items()}
_UNKNOWN = Traits(prices.dearest(_PRICES))


def choose_effort(model: str, wanted: str) -> str:
    """Return the effort to send to a model, given the owner's setting, or an empty string to send none."""
    traits = _traits(model)
    return "" if traits.refuses_effort else wanted or traits.effort


def least_thinking(model: str) -> str:
    """Return the `thinking` type with which a model answers without thinking. Empty: send none."""
    return _traits(model).least_thinking


def count_tokens(model: str, text: str) -> int:
    """Estimate the tokens that a model counts in a text."""
    return math.ceil(estimate_tokens(text) * _traits(model).token_factor) if text else 0


def cost(model: str, usage: Usage, own_prices: Mapping[str, Price]) -> int:
    """Return a call's cost in millionths of a dollar. An unknown model counts at the dearest known price."""
    factor = _traits(model).long_prompt_factor if usage.prompt_tokens > _LONG_PROMPT_TOKENS else 1
    return factor * prices.apply_price(usage, prices.find_price(model, _PRICES, own_prices))


def has_price(model: str, own_prices: Mapping[str, Price]) -> bool:
    """Tell whether the owner or our table gives the model's price."""
    return model in own_prices or prices.undated(model) in {*own_prices, *KNOWN}


def _traits(model: str) -> Traits:
    return KNOWN.get(prices.undated(model), _UNKNOWN)
