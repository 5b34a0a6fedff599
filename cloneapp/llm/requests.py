"""What is asked of a model, and the ways in which that can fail."""

import json
import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cloneapp.llm import models
from cloneapp.llm.spending import Spending
from cloneapp.monitoring.faults import Fault
from cloneapp.store.spend import Usage

Message = dict[str, Any]  # its `content` is text, or a list of blocks if one of them is a document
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


class BadReply(ModelFailed):
    """A structured reply did not have the shape that was asked for."""


class OutOfTokens(ModelFailed):
    """The reply reached `max_tokens`, which thinking uses too."""


class NotAffordable(ModelFailed):
    """Our own budget stopped the call. The service did not fail."""


class Cancelled(Exception):
    """The visitor has stopped or left, so nobody needs another writer."""


@dataclass(frozen=True)
class Allowance:
    """The money and the time that one question's calls may use."""

    spending: Spending
    deadline: float  # on the monotonic clock
    cancelled: threading.Event = field(default_factory=threading.Event)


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
    is_quick: bool = False  # thinking is turned off, where the model allows that
    may_retry: bool = True
    seconds: float = math.inf  # its own time limit, within the question's deadline
    prompt_tokens: int | None = None  # as the service counted them

    @property
    def has_documents(self) -> bool:
        return any(not isinstance(message["content"], str) for message in self.messages)

    @property
    def fault_key(self) -> str:
        return fault_key(self.model, self.purpose)

    def body(self) -> dict[str, Any]:
        """Return the request as the service takes it."""
        config: dict[str, Any] = {}
        if effort := models.choose_effort(self.model, self.effort):
            config["effort"] = effort
        if self.schema:
            config["format"] = {"type": "json_schema", "schema": self.schema}
        body = {key: getattr(self, key) for key in ("model", "max_tokens", "system", "messages")}
        if self.is_quick and (thinking := models.least_thinking(self.model)):
            body["thinking"] = {"type": thinking}
        return body | ({"output_config": config} if config else {})

    def most_usage(self) -> Usage:
        """Return the most tokens that the call can use."""
        if self.prompt_tokens is not None:
            return Usage(_FRAMING_TOKENS, self.max_tokens, cache_write_tokens=self.prompt_tokens)
        system = "".join(block["text"] for block in self.system)
        # A visitor could find text that takes a token a byte; the owner's prose takes under half of that.
        owners = max(len(system.encode()) // 2, models.count_tokens(self.model, system))
        return Usage(len(self._visitors_text().encode()) + _FRAMING_TOKENS, self.max_tokens, cache_write_tokens=owners)

    def _visitors_text(self) -> str:
        return "".join(message["content"] for message in self.messages) + str(self.schema or "")


def fault_key(model: str, purpose: str) -> str:
    """Return the name under which a call's faults are recorded.

    The router and the checker have their own, since one may fail while the other, on the same model, works.
    """
    return f"{model} {purpose}" if purpose in ("triage", "review") else model


def cached_block(text: str) -> dict[str, Any]:
    """Return a system block that ends a cached prefix. Its blank line is for llama-server, which joins blocks."""
    return {"type": "text", "text": f"{text}\n\n", "cache_control": {"type": "ephemeral"}}


def task(purpose: str, model: str, max_tokens: int, instructions: str, material: object, effort: str = "") -> Request:
    """Build a one-turn request. Its material goes as JSON, where it cannot pose as instructions."""
    message = {"role": "user", "content": json.dumps(material, ensure_ascii=False)}
    system = [{"type": "text", "text": instructions}]
    return Request(purpose, model, max_tokens, system=system, messages=[message], effort=effort)
