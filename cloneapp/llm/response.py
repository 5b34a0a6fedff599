"""What a streamed call brings: its text, its structured reply, and the tokens that it is counted for."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator
from pydantic_core import from_json

from cloneapp.monitoring.faults import Fault
from cloneapp.store.spend import Usage

# The service counts a call's output only at its end, and unseen thinking is billed too. So a call that we close early
# counts what a fast model could have written until the service learns of it.
_MOST_TOKENS_A_SECOND = 250
_CLOSING_SECONDS = 2

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class Counted:
    """The tokens that the service has counted, by the field names of `Usage`."""

    tokens: Mapping[str, int]
    stop_reason: str | None = None  # comes with the last count
    is_us_only: bool = False  # inference was kept in the US, which costs more


@dataclass(frozen=True)
class Ended:
    """The end of a response. It is a failure, with this cause, unless a stop reason came first."""

    cause: str
    fault: Fault = "failing"
    is_free: bool = False  # the service refused the request, or never got it
    is_lost: bool = False  # the service may have gone on writing
    retry_in: float | None = None  # seconds after which the same request may work


Piece = str | Counted | Ended


class Response:
    """What one call has brought so far."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._counted = Usage()
        self._is_us_only = False
        self.text = ""
        self.stop_reason: str | None = None
        self.end: Ended | None = None

    @property
    def may_be_us_only(self) -> bool:
        """Whether the service said that inference was kept in the US, or has said nothing yet."""
        return self._is_us_only or not self._counted.prompt_tokens

    @property
    def retry_in(self) -> float | None:
        """The seconds until a retry, if the call failed before any text in a way that may pass."""
        return self.end.retry_in if self.end and not self.text else None

    def add(self, pieces: Sequence[Piece]) -> str:
        """Take in the pieces up to the response's end, and return their text."""
        text = ""
        for piece in pieces:
            if self.end:
                break
            if isinstance(piece, str):
                text += piece
            elif isinstance(piece, Counted):
                self._counted = replace(self._counted, **piece.tokens)
                self._is_us_only |= piece.is_us_only
                self.stop_reason = piece.stop_reason or self.stop_reason
            else:
                self.end = piece
        self.text += text
        return text

    def time_out(self, cause: str) -> None:
        """End a response whose deadline has passed."""
        self.end = Ended(cause, "too_slow")

    def reported_usage(self) -> Usage | None:
        """Return what the call used, or None if the service has not said. Some gateways report zeros."""
        if self.end and self.end.is_free:
            return Usage()
        if self.stop_reason and self._counted.prompt_tokens and (self._counted.output_tokens or not self.text):
            return self._counted
        return None

    def highest_usage(self, reserved: Usage) -> Usage:
        """Return the most that a call can have used, given its reservation and what the service did report."""
        prompt = self._counted if self._counted.prompt_tokens else reserved
        if self.end and self.end.is_lost:
            return replace(prompt, output_tokens=reserved.output_tokens)
        seconds = time.monotonic() - self._started + _CLOSING_SECONDS
        written = len(self.text.encode(errors="replace")) // 2 + int(seconds * _MOST_TOKENS_A_SECOND)
        return replace(prompt, output_tokens=min(written, reserved.output_tokens))


def _as_name(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return "_".join(value.lower().replace("-", " ").split())


# For an enum's values, which can come back in another case: "Off-topic" is read as "off_topic".
ANY_CASE = BeforeValidator(_as_name)


def read_reply(text: str, shape: type[Shape]) -> Shape | None:
    """Return the JSON object in `text` as a `shape`, whatever the case of its keys, or None if it is not one."""
    # A server with no structured output may put a code fence or a sentence around the object.
    written = text[text.find("{") : text.rfind("}") + 1]
    try:
        return shape.model_validate(_with_plain_keys(from_json(written.encode())))
    except ValueError:
        return None


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {_as_name(key): _with_plain_keys(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_plain_keys(item) for item in value]
    return value
