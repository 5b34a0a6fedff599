"""Reads a persona as facts, one for each bullet, table row or sentence, however it is laid out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from cloneapp.corpus.documents import Document, Passage, Section
from cloneapp.corpus.prose import split_into_sentences, strip_markdown
from cloneapp.corpus.sections import find_headings
from cloneapp.languages.folding import fold
from cloneapp.markup import LIST_ITEM, BlockKind, read_blocks, split_cells

_LABEL = re.compile(r"([^:：.!?。]{1,45}?) ?(?::(?!//)|：|\s[–—]\s)\s*\S")
_SPACED_LABEL = re.compile(r"^(\w{1,8})\u3000+(?=\S)")  # as Japanese CVs set a label apart
_LINK = re.compile(r"\[(?P<label>[^\[\]]+)\]\((?P<address>(?:https?|mailto):[^\s()]+)\)")
_YEAR = re.compile(r"\d{4}")
_HEADING_MARKS = re.compile(r"\*\*[^*]+\*\*:?|[【■●◆◇□▼<].*|[^.]+[:：]")
_VALUE_AFTER_LABEL = re.compile(r"[】:：]\s*\S")
_MOST_HEADING_CHARS = 40
_MOST_LABEL_WORDS_IN_PROSE = 4
_FULL_LINE_CHARS = 60  # a longer line may have been wrapped


@dataclass(frozen=True)
class Fact:
    text: str
    label: str  # folded, like `heading`
    heading: str
    passage: Passage  # its top section
    entry: Passage  # the section of its nearest heading, such as one job
    in_prose: bool = False
    is_title: bool = False  # a dated heading: a job or a degree
    in_entry: bool = False  # it is such a heading, or stands under one

    @property
    def topic_heading(self) -> str:
        """The heading that says what it is about. "Acme Pay, Remote, 2019" says nothing of pay or remote work."""
        return fold(self.passage.section.heading) if self.in_entry else self.heading


@lru_cache(maxsize=32)
def read_facts(persona: Document) -> tuple[Fact, ...]:
    """Return the persona's facts in order, each with the label and the heading that it stands under."""
    heading_at = {found.line: found for found in find_headings(persona.body)}
    section = entry = Section(heading="", anchor="", text="")
    heading, in_entry = "", False
    facts = []
    for number, line, is_prose in _read_lines(persona.body):
        is_title = False
        if found := heading_at.get(number):
            entry = Section(heading=found.text, anchor=found.anchor, text="")
            if found.level <= 2 or not (section.heading or _YEAR.search(found.text)):
                section = entry
                heading, in_entry = found.text, False
                continue
            heading = f"{section.heading} {found.text}"
            is_title = in_entry = bool(_YEAR.search(found.text))
            if not re.search(r"\d", found.text):
                continue
            # A deeper heading with a number is a fact in itself: "### Acme, 2019 to 2022".
            line, is_prose = found.text, False
        elif is_prose and _is_typed_heading(line):
            heading = strip_markdown(line)
            continue
        text = strip_markdown(_LINK.sub(_with_address, _SPACED_LABEL.sub(r"\1：", line)))
        label = _read_label(text, is_prose=is_prose)
        parts = split_into_sentences(text) if is_prose and not label else [text]
        facts += [
            Fact(
                text=part,
                label=fold(label),
                heading=fold(heading),
                passage=Passage(persona, section),
                entry=Passage(persona, entry),
                in_prose=is_prose,
                is_title=is_title,
                in_entry=in_entry,
            )
            for part in filter(None, parts)
        ]
    return tuple(facts)


def _read_label(text: str, *, is_prose: bool) -> str:
    """Return a line's label, such as the `Location` of `Location: Leeds`, or an empty string."""
    found = _LABEL.match(text)
    if not found:
        return ""
    names_a_job = _YEAR.search(found[1])  # "Acme Pay, 2019 to 2022:"
    is_a_clause = is_prose and len(found[1].split()) > _MOST_LABEL_WORDS_IN_PROSE
    return "" if names_a_job or is_a_clause else found[1]


def _with_address(link: re.Match[str]) -> str:
    address = link["address"].removeprefix("mailto:")
    return address if link["label"] in address else f"{link['label']} ({address})"


def _is_typed_heading(line: str) -> bool:
    """Tell whether a line is marked as a heading as in a pasted CV: with capitals, bold, brackets or a colon."""
    text = strip_markdown(line)
    if not text or len(text) > _MOST_HEADING_CHARS:
        return False
    if _HEADING_MARKS.fullmatch(line) and not _VALUE_AFTER_LABEL.search(text):
        return True
    return text.isupper() and not re.search(r"[\d,]", text)


def _read_lines(body: str) -> Iterator[tuple[int, str, bool]]:
    """Yield each heading, bullet, table row or line of prose: its number, its text, and whether it is prose."""
    lines = [line.strip() for line in body.split("\n")]
    for block in read_blocks(body):
        first = lines[block.start]
        # A table of two columns may start with a fact where its header would be.
        if block.kind is BlockKind.ROW or (block.kind is BlockKind.HEADER_ROW and re.search(r"[\d@,]", first)):
            label, *values = split_cells(first) or [""]
            yield block.start, f"{label}: {', '.join(filter(None, values))}", False
        elif block.kind is BlockKind.HEADING:
            yield block.start, first, True
        elif block.kind in (BlockKind.PARAGRAPH, BlockKind.ITEM):
            for number, line in _unwrap(lines, block.start, block.end):
                if bullet := LIST_ITEM.match(line) or re.match("[・•]", line):
                    yield number, line[bullet.end() :], False
                else:
                    yield number, line, True


def _unwrap(lines: list[str], start: int, end: int) -> Iterator[tuple[int, str]]:
    """Join a block's wrapped lines only, since a pasted CV has a fact on each line of a paragraph."""
    breaks = [number for number in range(start + 1, end) if not _continues(lines[number - 1], lines[number])]
    for first, after_last in pairwise([start, *breaks, end]):
        yield first, " ".join(lines[first:after_last])


def _continues(above: str, line: str) -> bool:
    """Tell whether `line` is the rest of the line above it."""
    if not above or not line or LIST_ITEM.match(line) or re.match(r"[#|・•]", line) or _is_typed_heading(line):
        return False
    if line[0].islower():
        return True
    return len(above) > _FULL_LINE_CHARS and not _LABEL.match(strip_markdown(line)) and not _YEAR.match(line)
