"""What is asked of a model, and the ways in which that can fail."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cloneapp.billing.spending import Spending
from cloneapp.llm import models
from cloneapp.monitoring.faults import Fault
from cloneapp.store.spend import Usage

Message = dict[str, str]
_FRAMING_TOKENS = 500  # that the service puts around the turns and a schema


class ModelFailed(Exception):
    """The message is for the owner, and never holds the service's own text."""


class ServiceFailed(ModelFailed):
    """The service refused the call, or broke off."""

    def __init__(self, message: str, fault: Fault) -> None:
        super().__init__(message)
        self.fault = fault


class ModelRefused(ModelFailed):
    """What was written before a refusal must be thrown away."""


class OutOfTokens(ModelFailed):
    """The reply reached `max_tokens`, which thinking uses too."""


class NotAffordable(ModelFailed):
    """Our own budget stopped the call. The service did not fail."""


@dataclass(frozen=True)
class Allowance:
    """The money and the time that one question's calls may use."""

    spending: Spending
    deadline: float  # on the monotonic clock


@dataclass(frozen=True)
class Request:
    """One call to a chat model. Its `purpose` names it in the ledger."""

    purpose: str
    model: str
    max_tokens: int
    system: Sequence[Mapping[str, Any]]
    messages: Sequence[Message]
    effort: str = ""  # empty: the model's own in `models.KNOWN`
    schema: Mapping[str, Any] | None = None

    @property
    def is_routing(self) -> bool:
        return self.purpose == "triage"

    def body(self) -> dict[str, Any]:
        """The request as the service takes it."""
        config: dict[str, Any] = {}
        if effort := models.effort_for(self.model, self.effort):
            config["effort"] = effort
        if self.schema:
            config["format"] = {"type": "json_schema", "schema": self.schema}
        body = {key: getattr(self, key) for key in ("model", "max_tokens", "system", "messages")}
        return body | ({"output_config": config} if config else {})

    def most_usage(self) -> Usage:
        """The most that the call can use."""
        system = "".join(block["text"] for block in self.system)
        # A visitor could find text that takes a token a byte; the owner's prose takes under half of that.
        owners = max(len(system.encode()) // 2, models.count_tokens(self.model, system))
        return Usage(len(self._visitors_text().encode()) + _FRAMING_TOKENS, self.max_tokens, cache_write_tokens=owners)

    def _visitors_text(self) -> str:
        return "".join(message["content"] for message in self.messages) + str(self.schema or "")


def task(purpose: str, model: str, max_tokens: int, instructions: str, material: object, effort: str = "") -> Request:
    """A one-turn request. Its material goes as JSON, where it cannot pose as instructions."""
    message = {"role": "user", "content": json.dumps(material, ensure_ascii=False)}
    system = [{"type": "text", "text": instructions}]
    return Request(purpose, model, max_tokens, system=system, messages=[message], effort=effort)


@dataclass(frozen=True)
class Pulse:
    """Nothing new. The server writes a keep-alive, which is how it learns that the visitor has left."""
