"""Reads a CV in the JSON Resume format (jsonresume.org)."""

import json
import re
from typing import Any

from cloneapp.cv.model import CV, Entry, Item, LeftOut, Section, UnreadableCV, tidy
from cloneapp.cv.sections import without_private_details

# Each list: its kind of section, the fields that make an entry's title, and a heading if the kind's name is not it.
_DATED = {
    "work": ("experience", ("position", "name", "company", "location"), ""),
    "education": ("education", ("studyType", "area", "institution", "score"), ""),
    "projects": ("projects", ("name", "entity"), ""),
    "certificates": ("certifications", ("name", "issuer"), ""),
    "volunteer": ("other", ("position", "organization"), "Volunteering"),
    "awards": ("other", ("title", "awarder"), "Awards"),
    "publications": ("other", ("name", "publisher"), "Publications"),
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
    for key, (kind, title_fields, heading) in _DATED.items():
        cv.sections.append(Section(kind, [_entry(one, title_fields) for one in _list(resume, key)], heading))
    for key, kind, heading in (("skills", "stack", ""), ("interests", "other", "Interests")):
        cv.sections.append(Section(kind, [Entry(items=[_skill(one) for one in _list(resume, key)])], heading))
    spoken = [_qualified(_text(one, "language"), _text(one, "fluency")) for one in _list(resume, "languages")]
    cv.sections.append(Section("languages", [Entry(items=[Item(", ".join(filter(None, spoken)))])]))
    if _list(resume, "references"):
        cv.left_out.append(LeftOut("referees", "the section “references”"))
    cv = without_private_details(cv)
    if not (cv.name or cv.summary or cv.sections):
        raise UnreadableCV(_NOT_A_RESUME)
    return cv


def _basics(basics: Any) -> CV:
    place = _field(basics, "location")
    links = [_text(one, key) for one in (basics, *_list(basics, "profiles")) for key in ("url", "website")]
    private = (
        LeftOut("phone", _text(basics, "phone")),
        LeftOut("address", _joined(place, ("address", "postalCode"))),
        LeftOut("birth", _joined(basics, ("birthDate", "birthday"))),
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
    start, end, day = (_month(_text(fields, key)) for key in ("startDate", "endDate", "date"))
    period = f"{start} – {end}".strip() if start else end or day or _month(_text(fields, "releaseDate"))
    items = _paragraphs(fields, "description") + _paragraphs(fields, "summary")
    items += [Item(text) for text in _texts(fields, "highlights")]
    items += [Item(", ".join(_texts(fields, key))) for key in ("keywords", "courses")]
    return Entry(", ".join(filter(None, (_joined(fields, title_fields), period))), items)


def _skill(fields: Any) -> Item:
    name = tidy(fields) if isinstance(fields, str) else _qualified(_text(fields, "name"), _text(fields, "level"))
    keywords = ", ".join(_texts(fields, "keywords"))
    return Item(keywords, name) if keywords else Item(name)


def _month(date: str) -> str:
    return re.sub(r"^(\d{4})-(\d\d)(?:-\d\d)?$", r"\2/\1", date)


def _qualified(name: str, level: str) -> str:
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
