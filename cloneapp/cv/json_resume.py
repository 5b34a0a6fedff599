"""Reads a CV in the JSON Resume format (jsonresume.org)."""

import json
import re
from dataclasses import dataclass
from typing import Any

from cloneapp.cv.model import CV, Entry, Item, PrivateDetail, Section, UnreadableCV, tidy
from cloneapp.cv.redaction import without_private_details
from cloneapp.languages.headings import HeadingKind


@dataclass(frozen=True)
class _DatedList:
    """How one of the format's lists becomes a section."""

    kind: HeadingKind
    title_fields: tuple[str, ...]
    heading: str = ""  # empty for the kind's usual name


_DATED_LISTS = {
    "work": _DatedList("experience", ("position", "name", "company", "location")),
    "education": _DatedList("education", ("studyType", "area", "institution", "score")),
    "projects": _DatedList("projects", ("name", "entity")),
    "certificates": _DatedList("certifications", ("name", "issuer")),
    "volunteer": _DatedList("other", ("position", "organization"), heading="Volunteering"),
    "awards": _DatedList("other", ("title", "awarder"), heading="Awards"),
    "publications": _DatedList("other", ("name", "publisher"), heading="Publications"),
}
_NOT_A_RESUME = 'This is not a JSON Resume. It should look like {"basics": {"name": "…"}, "work": […]}.'


def read_json_resume(text: str) -> CV:
    """The resume without its private details. Unknown fields are ignored."""
    try:
        resume = json.loads(text)
    except json.JSONDecodeError as error:
        raise UnreadableCV(f"Line {error.lineno} is not valid JSON ({error.msg}). Mend it.") from None
    except (RecursionError, ValueError):
        raise UnreadableCV(_NOT_A_RESUME) from None
    cv = _basics(_field(resume, "basics"))
    cv.sections = _sections(resume)
    if _list(resume, "references"):
        cv.left_out.append(PrivateDetail("referees", "the section “references”"))
    cv = without_private_details(cv)
    if not (cv.name or cv.summary or cv.sections):
        raise UnreadableCV(_NOT_A_RESUME)
    return cv


def _sections(resume: Any) -> list[Section]:
    sections = []
    for key, dated in _DATED_LISTS.items():
        entries = [_entry(fields, dated.title_fields) for fields in _list(resume, key)]
        sections.append(Section(dated.kind, entries, dated.heading))
    skills = [_skill(fields) for fields in _list(resume, "skills")]
    interests = [_skill(fields) for fields in _list(resume, "interests")]
    spoken = [_with_level(_text(fields, "language"), _text(fields, "fluency")) for fields in _list(resume, "languages")]
    return [
        *sections,
        Section("stack", [Entry(items=skills)]),
        Section("other", [Entry(items=interests)], heading="Interests"),
        Section("languages", [Entry(items=[Item(", ".join(filter(None, spoken)))])]),
    ]


def _basics(basics: Any) -> CV:
    place = _field(basics, "location")
    links = [_text(fields, key) for fields in (basics, *_list(basics, "profiles")) for key in ("url", "website")]
    private = (
        PrivateDetail("phone", _text(basics, "phone")),
        PrivateDetail("address", _joined(place, ("address", "postalCode"))),
        PrivateDetail("birth", _joined(basics, ("birthDate", "birthday"))),
    )
    return CV(
        name=_text(basics, "name"),
        tagline=_text(basics, "label"),
        location=_joined(place, ("city", "region", "countryCode")),
        summary=_paragraphs(basics, "summary"),
        emails=list(filter(None, [_text(basics, "email")])),
        links=list(filter(None, links)),
        left_out=[detail for detail in private if detail.text],
    )


def _entry(fields: Any, title_fields: tuple[str, ...]) -> Entry:
    items = _paragraphs(fields, "description") + _paragraphs(fields, "summary")
    items += [Item(text) for text in _texts(fields, "highlights")]
    items += [Item(", ".join(_texts(fields, key))) for key in ("keywords", "courses")]
    return Entry(", ".join(filter(None, (_joined(fields, title_fields), _period(fields)))), items)


def _period(fields: Any) -> str:
    """From the start to the end, or the one date that the entry has."""
    start = _month_and_year(_text(fields, "startDate"))
    end = _month_and_year(_text(fields, "endDate"))
    if start:
        return f"{start} – {end}".strip()
    return end or _month_and_year(_text(fields, "date") or _text(fields, "releaseDate"))


def _skill(fields: Any) -> Item:
    name = tidy(fields) if isinstance(fields, str) else _with_level(_text(fields, "name"), _text(fields, "level"))
    keywords = ", ".join(_texts(fields, "keywords"))
    return Item(keywords, label=name) if keywords else Item(name)


def _month_and_year(date: str) -> str:
    return re.sub(r"^(\d{4})-(\d\d)(?:-\d\d)?$", r"\2/\1", date)


def _with_level(name: str, level: str) -> str:
    return f"{name} ({level})" if name and level else name


def _paragraphs(fields: Any, key: str) -> list[Item]:
    value = _field(fields, key)
    return [Item(tidy(part), is_paragraph=True) for part in value.split("\n\n")] if isinstance(value, str) else []


def _joined(fields: Any, keys: tuple[str, ...]) -> str:
    return ", ".join(dict.fromkeys(filter(None, (_text(fields, key) for key in keys))))


def _field(fields: Any, key: str) -> Any:
    return fields.get(key) if isinstance(fields, dict) else None


def _text(fields: Any, key: str) -> str:
    value = _field(fields, key)
    return tidy(str(value)) if isinstance(value, str | int | float) else ""


def _list(fields: Any, key: str) -> list[Any]:
    value = _field(fields, key) or []
    return value if isinstance(value, list) else [value]


def _texts(fields: Any, key: str) -> list[str]:
    return [tidy(value) for value in _list(fields, key) if isinstance(value, str)]
