"""Makes sense of a CV's lines: whose it is, its sections, and what to leave out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cloneapp.cv.details import read_details
from cloneapp.cv.entries import as_item, count_dated, read_entries
from cloneapp.cv.model import CV, Entry, Item, LeftOut, Line, Section
from cloneapp.cv.private import PRIVATE_LABELS, is_private_label, public_part
from cloneapp.cv.styles import body_size, find_headings, section_kind
from cloneapp.languages.headings import kind_of

_DETAILS = ("facts", "contact")
_PERSON = re.compile(r"[^\W\d][^\W\d_.'’-]*(?:[ .'’-]{1,2}[^\W\d_]+){0,6}\.?")
_FORMALITY = re.compile(  # "References on request", or the place and date of a signature
    r"r[eé]f[eé]re\w+ [\w ]{0,25}(?:request|demande|anfrage)\.?"
    r"|[\w -]{2,30}, (?:den |le )?\d\d?\.\d\d?\.20[2-9]\d",
    re.I,
)
_NAME_WITHIN = 3  # lines of the top, where nothing is set larger


@dataclass
class _Part:
    kind: str
    heading: str = ""
    lines: list[Line] = field(default_factory=list)


def understand(lines: Sequence[Line]) -> CV:
    """The CV that these lines set out, without its private details."""
    cv = CV()
    lines = _take_name([_without_form_columns(line) for line in lines if not _FORMALITY.fullmatch(line.text)], cv)
    parts = _split(lines)
    _find_career(parts)
    read_details([line for part in parts if part.kind in _DETAILS for line in part.lines], cv)
    for part in parts:
        if part.kind == "referees" and part.lines:
            cv.left_out.append(LeftOut("referees", f"the section “{part.heading}”"))
        elif part.kind == "who":
            cv.summary += map(as_item, part.lines)
        elif part.kind not in _DETAILS:
            cv.sections.append(Section(part.kind, read_entries(part.lines, part.kind, body_size(lines)), part.heading))
    return without_private_details(cv)


def without_private_details(cv: CV) -> CV:
    """Checks every sentence, since a phone number or an address can stand anywhere."""

    def public(items: list[Item]) -> list[Item]:
        kept = []
        for item in items:
            if is_private_label(item.label, item.text):
                cv.left_out.append(LeftOut(kind_of(item.label), f"{item.label}: {item.text}"))
            elif public_part(item.label, cv.left_out) != item.label:
                kept += public([Item(item.text)])
            elif text := public_part(item.text, cv.left_out):
                kept.append(replace(item, text=text))
        return kept

    def public_title(title: str) -> str:
        return ", ".join(filter(None, (public_part(part, cv.left_out) for part in title.split(", "))))

    cv.tagline, cv.summary, cv.facts = public_part(cv.tagline, cv.left_out), public(cv.summary), public(cv.facts)
    for section in cv.sections:
        entries = (Entry(public_title(entry.title), public(entry.items)) for entry in section.entries)
        section.entries = [entry for entry in entries if entry.title or entry.items]
    cv.sections = [section for section in cv.sections if section.entries]
    return cv


def _without_form_columns(line: Line) -> Line:
    """A Japanese form has a column for the year and one for the month, and heads the third with the section's name."""
    year_and_month, rest = " ".join(line.cells[:2]), line.cells[2:]
    if rest and year_and_month == "年 月":
        return replace(line, cells=rest)
    if rest and re.fullmatch(r"\d{4} \d\d?", year_and_month):
        return replace(line, cells=(year_and_month.replace(" ", "/"), *rest))
    return line


def _take_name(lines: list[Line], cv: CV) -> list[Line]:
    """The name is the largest line that could be one, or else the first. Returns the other lines."""
    if any(re.match(r"氏 ?名|姓 ?名", cell) for line in lines for cell in line.cells):
        return lines  # a form, which labels it
    body, headings = body_size(lines), find_headings(lines)
    first_heading = min((at for at in headings if section_kind(lines[at].cells[0])), default=len(lines))
    heading_size = lines[first_heading].size if first_heading < len(lines) else body
    candidates = [
        at
        for at, line in enumerate(lines)
        if _name_in(line) and (at < min(_NAME_WITHIN, first_heading) or line.size > max(body, heading_size) * 1.1)
    ]
    if not candidates:
        return lines
    at = max(candidates, key=lambda at: lines[at].size)
    line, end = lines[at], at + 1
    name = _name_in(line)
    rest = line.cells[0].partition(name)[2].strip(" ,|–—-·")
    if " " not in name and end in candidates and lines[end].size == line.size > body:  # set on two lines
        name, end = f"{name} {_name_in(lines[end])}", end + 1
    cv.name = " ".join(word.title() if word.isupper() and len(word) > 2 else word for word in name.split())
    beside = tuple(filter(None, (rest, *line.cells[1:])))
    left = [replace(line, cells=beside, size=body, is_bold=False)] if beside else []
    below = lines[end:]
    if below and not section_kind(below[0].cells[0]):  # a headline, however much it looks like a heading
        below[0] = replace(below[0], size=body, is_bold=False)
    if moved := [*left, *below]:
        moved[0] = replace(moved[0], starts_column=True)
    return [*lines[:at], *moved]


def _name_in(line: Line) -> str:
    parts = re.split(r", | [-–—|·] |: ", line.cells[0])
    name = parts[1] if len(parts) > 1 and kind_of(parts[0]) in ("noise", "name") else parts[0]
    is_sentence = name.endswith(".") and name.split()[-1].islower()
    is_a_name = _PERSON.fullmatch(name) and not name[0].islower() and len(name.split()) <= 5
    return name if is_a_name and not (line.is_bullet or is_sentence or kind_of(name)) else ""


def _split(lines: Sequence[Line]) -> list[_Part]:
    """The lines under each heading. What opens the CV, or a column, is among the details."""
    headings = find_headings(lines)
    parts = [_Part("facts")]
    for at, line in enumerate(lines):
        if at not in headings:
            if line.starts_column:
                parts.append(_Part("facts"))
            parts[-1].lines.append(line)
            continue
        heading = line.cells[0].strip(" :：■□◆◇●【】<>＜＞")
        kind = _kind_of_heading(heading)
        is_a_label = kind in PRIVATE_LABELS - {"referees"} or kind == "location"
        parts.append(
            _Part("facts", lines=[Line((heading,))]) if is_a_label else _Part(kind, _in_sentence_case(heading))
        )
        if line.cells[1:]:
            parts[-1].lines.append(Line(line.cells[1:], size=body_size(lines)))
    return parts


def _find_career(parts: list[_Part]) -> None:
    """Where no heading names the career, it is the first section of an unknown name that has several dates."""
    unknown = [part for part in parts if part.kind == "other" and not kind_of(part.heading)]
    career = next((part for part in unknown if count_dated(part.lines) > 1), None)
    if career and not any(part.kind == "experience" for part in parts):
        career.kind, career.heading = "experience", ""


def _kind_of_heading(heading: str) -> str:
    """By its whole name, or else by a word of it: "Industry experience"."""
    by_word = (section_kind(word) for word in reversed(heading.split()))
    kinds = ("experience", "education", "stack", "projects", "referees", "contact")
    return kind_of(heading) or next((kind for kind in by_word if kind in kinds), "other")


def _in_sentence_case(heading: str) -> str:
    return heading.capitalize() if heading.isupper() and re.search("[A-Z]{4}", heading) else heading
