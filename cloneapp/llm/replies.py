"""Reads a model's structured reply, allowing for the liberties that models take."""

from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator
from pydantic_core import from_json

Shape = TypeVar("Shape", bound=BaseModel)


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
