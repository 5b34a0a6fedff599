"""The timed steps of one question."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

StageName = Literal["guard", "intent", "query", "retrieve", "answer", "review"]


@dataclass(frozen=True)
class Stage:
    name: StageName
    ms: float
    detail: Mapping[str, Any] = field(default_factory=dict)
