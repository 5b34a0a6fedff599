"""Makes sense of a CV's lines: whose it is, its sections, and what to leave out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cloneapp.cv.details import read_details
from cloneapp.cv.entries import as_item, count_dated, read_entries
from cloneapp.cv.model import CV, Line, PrivateDetail, Section
from cloneapp.cv.private import PRIVATE_LABELS
from cloneapp.cv.redaction import without_private_details
from cloneapp.cv.styles import body_size, find_headings, section_kind
from cloneapp.languages.headings import HeadingKind, kind_of

_DETAILS = ("facts", "contact")
_KINDS_TOLD_BY_ONE_WORD = ("experience", "education", "stack", "projects", "referees", "contact")
_PERSON = re.compile(r"[^\W\d][^\W\d_.'’-]*(?:[ .'’-]{1,2}[^\W\d_]+){0,6}\.?")
_FORMALITY = re.compile(  # "References on request", or the place and date of a signature
    r"r[eé]f[eé]re\w+ [\w ]{0,25}(?:request|demande|anfrage)\.?"
    r"|[\w -]{2,30}, (?:den |le )?\d\d?\.\d\d?\.20[2-9]\d",
    re.I,
)
_NAME_WITHIN = 3  # lines of the top, where nothing is set larger


@dataclass(frozen=True)
class _Part:
    """The lines under one heading, before they are read."""

    kind: HeadingKind
    heading: str = ""
    lines: list[Line] = field(default_factory=list)


def cv_from_lines(lines: Sequence[Line]) -> CV:
    """The CV that these lines set out, without its private details."""
    lines = [_without_form_columns(line) for line in lines if not _FORMALITY.fullmatch(line.text)]
    name, lines = _split_off_name(lines)
    parts = _with_career_named(_split_at_headings(lines))
    detail_lines = [line for part in parts if part.kind in _DETAILS for line in part.lines]
    details = read_details(detail_lines, name=name)
    summary, left_out = list(details.summary), list(details.left_out)
    sections = []
    for part in parts:
        if part.kind == "referees" and part.lines:
            left_out.append(PrivateDetail("referees", f"the section “{part.heading}”"))
        elif part.kind == "who":
            summary += map(as_item, part.lines)
        elif part.kind not in _DETAILS:
            entries = read_entries(part.lines, part.kind, body_size(lines))
            sections.append(Section(part.kind, entries, part.heading))
    return without_private_details(replace(details, summary=summary, sections=sections, left_out=left_out))


def _without_form_columns(line: Line) -> Line:
    """Undo the year and month columns of a Japanese form: join the two, and drop their headings."""
    year_and_month, rest = " ".join(line.cells[:2]), line.cells[2:]
    if rest and year_and_month == "年 月":
        return replace(line, cells=rest)
    if rest and re.fullmatch(r"\d{4} \d\d?", year_and_month):
        return replace(line, cells=(year_and_month.replace(" ", "/"), *rest))
    return line


def _split_off_name(lines: list[Line]) -> tuple[str, list[Line]]:
    """The person's name, and the other lines. It is the largest line that could be a name, or else the first."""
    candidates = _name_candidates(lines)
    if not candidates:
        return "", lines
    body = body_size(lines)
    start = max(candidates, key=lambda index: lines[index].size)
    end = start + 1
    line = lines[start]
    name = _name_in(line)
    after_name = line.cells[0].partition(name)[2].strip(" ,|–—-·")
    if " " not in name and end in candidates and lines[end].size == line.size > body:  # set on two lines
        name = f"{name} {_name_in(lines[end])}"
        end += 1

    following = lines[end:]
    if following and not section_kind(following[0].cells[0]):  # a headline, however much it looks like a heading
        following[0] = replace(following[0], size=body, is_bold=False)
    beside_name = tuple(filter(None, (after_name, *line.cells[1:])))
    if beside_name:
        following.insert(0, replace(line, cells=beside_name, size=body, is_bold=False))
    if following:
        following[0] = replace(following[0], starts_column=True)
    return _without_capitals(name), [*lines[:start], *following]


def _name_candidates(lines: list[Line]) -> list[int]:
    """The positions of the lines that could be the name: at the very top, or larger than the headings."""
    if any(re.match(r"氏 ?名|姓 ?名", cell) for line in lines for cell in line.cells):
        return []  # a form, whose labelled name is read with the other details
    body = body_size(lines)
    named_headings = [index for index in find_headings(lines) if section_kind(lines[index].cells[0])]
    first_heading = min(named_headings, default=len(lines))
    heading_size = lines[first_heading].size if named_headings else body
    top = min(_NAME_WITHIN, first_heading)
    large = max(body, heading_size) * 1.1
    return [index for index, line in enumerate(lines) if _name_in(line) and (index < top or line.size > large)]


def _without_capitals(name: str) -> str:
    """Turn "ADA EXAMPLE" into "Ada Example", but leave initials."""
    return " ".join(word.title() if word.isupper() and len(word) > 2 else word for word in name.split())


def _name_in(line: Line) -> str:
    """The person's name that the line starts with, or empty."""
    parts = re.split(r", | [-–—|·] |: ", line.cells[0])
    name = parts[1] if len(parts) > 1 and kind_of(parts[0]) in ("noise", "name") else parts[0]
    is_sentence = name.endswith(".") and name.split()[-1].islower()
    is_a_name = _PERSON.fullmatch(name) and not name[0].islower() and len(name.split()) <= 5
    return name if is_a_name and not (line.is_bullet or is_sentence or kind_of(name)) else ""


def _split_at_headings(lines: Sequence[Line]) -> list[_Part]:
    """The lines under each heading. What opens the CV, or a column, is among the details."""
    headings = find_headings(lines)
    parts = [_Part("facts")]
    for index, line in enumerate(lines):
        if index not in headings:
            if line.starts_column:
                parts.append(_Part("facts"))
            parts[-1].lines.append(line)
            continue
        heading = line.cells[0].strip(" :：■□◆◇●【】<>＜＞")
        kind = _kind_of_heading(heading)
        is_a_label = kind in PRIVATE_LABELS - {"referees"} or kind == "location"
        if is_a_label:
            parts.append(_Part("facts", lines=[Line((heading,))]))
        else:
            parts.append(_Part(kind, _in_sentence_case(heading)))
        if line.cells[1:]:
            parts[-1].lines.append(Line(line.cells[1:], size=body_size(lines)))
    return parts


def _with_career_named(parts: list[_Part]) -> list[_Part]:
    """Where no heading names the career, take for it the first section of an unknown name that has several dates."""
    if any(part.kind == "experience" for part in parts):
        return parts
    for index, part in enumerate(parts):
        if part.kind == "other" and not kind_of(part.heading) and count_dated(part.lines) > 1:
            return [*parts[:index], _Part("experience", lines=part.lines), *parts[index + 1 :]]
    return parts


def _kind_of_heading(heading: str) -> HeadingKind:
    """The kind that its whole name gives, or else one of its words, as in "Industry experience"."""
    if kind := kind_of(heading):
        return kind
    for word in reversed(heading.split()):
        kind = section_kind(word)
        if kind and kind in _KINDS_TOLD_BY_ONE_WORD:
            return kind
    return "other"


def _in_sentence_case(heading: str) -> str:
    return heading.capitalize() if heading.isupper() and re.search("[A-Z]{4}", heading) else heading
