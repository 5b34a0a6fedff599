"""What is asked of a model, and the ways in which that can fail."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cloneapp.corpus.prose import estimate_tokens
from cloneapp.store.spend import Usage

Message = dict[str, str]


class ModelFailed(Exception):
    """The message is for the owner, and never holds the service's own text."""


class ModelRefused(ModelFailed):
    """What was written before a refusal must be thrown away."""


class OutOfTokens(ModelFailed):
    pass


class NotAffordable(ModelFailed):
    pass


@dataclass(frozen=True)
class Request:
    purpose: str
    model: str
    max_tokens: int
    system: Sequence[Mapping[str, Any]]
    messages: Sequence[Message]
    effort: str = ""
    schema: Mapping[str, Any] | None = None

    def body(self) -> dict[str, Any]:
        config: dict[str, Any] = {"effort": self.effort} if self.effort else {}
        config |= {"format": {"type": "json_schema", "schema": self.schema}} if self.schema else {}
        body = {key: getattr(self, key) for key in ("model", "max_tokens", "system", "messages")}
        return body | ({"output_config": config} if config else {})

    def sizes(self) -> tuple[Usage, Usage]:
        """The likely input, and the most that the call can use."""
        system = "".join(block["text"] for block in self.system)
        visitors = "".join(message["content"] for message in self.messages) + str(self.schema or "")
        # A visitor could find text that takes a token a byte; the owner's prose takes under half of that.
        most = Usage(len(visitors.encode()) + 500, self.max_tokens, cache_write_tokens=len(system.encode()) // 2)
        return Usage(estimate_tokens(system + visitors)), most


def task(purpose: str, model: str, max_tokens: int, instructions: str, material: object, effort: str = "") -> Request:
    """A one-turn request. Its material goes as JSON, where it cannot pose as instructions."""
    message = {"role": "user", "content": json.dumps(material, ensure_ascii=False)}
    return Request(purpose, model, max_tokens, [{"type": "text", "text": instructions}], [message], effort)


@dataclass(frozen=True)
class Pulse:
    """Nothing new. A face writes a keep-alive, which is how it learns that the visitor has left."""
