"""Reads a file in the JSON Resume format."""

import html
import json
import re
from typing import Any

from cloneapp.cv.resume import PRESENT, Resume
from cloneapp.cv.text import UnreadableCV, tidy

_NOT_A_RESUME = 'This is not a JSON Resume. It should look like {"basics": {"name": "…"}, "work": […]}.'
# Other names for our fields: those of the format's first version, and those that differ from one list to the next.
_SYNONYMS = {
    "company": "name",
    "organization": "name",
    "title": "name",
    "website": "url",
    "awarder": "issuer",
    "publisher": "issuer",
    "releaseDate": "date",
    "description": "summary",
    "summary": "description",
}
# Themes show these tags as formatting. Any other, as in List<String>, is the owner's text.
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|ul|ol|li|h[1-6])(?:\s[^<>]*)?/?>", re.I)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|code|small|sub|sup|mark)(?:\s[^<>]*)?>", re.I)


def read_json_resume(text: str) -> tuple[Resume, list[str]]:
    """Return the resume, and the private fields that it had and that were not read. Raises UnreadableCV."""
    try:
        written = json.loads(text)
        fields = _normalize(written) if isinstance(written, dict) else {}
        resume = Resume.model_validate(fields | {"facts": [], "sections": []})
    except json.JSONDecodeError as error:
        raise UnreadableCV(f"Line {error.lineno} is not valid JSON ({error.msg}). Fix it.") from None
    except (RecursionError, ValueError):
        raise UnreadableCV(_NOT_A_RESUME) from None
    if not resume.model_dump(exclude_defaults=True):
        raise UnreadableCV(_NOT_A_RESUME)
    for job in (*resume.work, *resume.volunteer):
        if job.start_date and not job.end_date:
            job.end_date = PRESENT
    return resume, _list_private_fields(fields)


def _normalize(value: Any) -> Any:
    """Give each field our name for it, each text no HTML, and each date no day."""
    if isinstance(value, dict):
        fields = {key: _normalize(item) for key, item in value.items() if item}
        return {_SYNONYMS[key]: item for key, item in fields.items() if key in _SYNONYMS} | fields
    if isinstance(value, list):
        return [_normalize(item) for item in value]
    if isinstance(value, str):
        text = html.unescape(_INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", value)))
        return re.sub(r"^(\d{4})-(0\d|1[0-2])(?:-\d\d(?:T\S+)?)?$", r"\2/\1", text)
    return value


def _list_private_fields(fields: dict[str, Any]) -> list[str]:
    basics = _coerce_object(fields.get("basics"))
    details = basics | _coerce_object(basics.get("location"))
    keys = ("phone", "address", "postalCode", "birthDate", "birthday")
    found = [f"{key}: {tidy(str(details[key]))}" for key in keys if key in details]
    return [*found, "references"] if "references" in fields else found


def _coerce_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
