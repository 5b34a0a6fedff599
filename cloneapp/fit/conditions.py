"""Reads what a job offer says of itself without a model: its title, place, remote work, contract and start."""

import re

from cloneapp.corpus.prose import sentences, shorten
from cloneapp.fit.offer_layout import CONDITIONS, LABEL, condition_named, is_bullet, is_heading, lines_of, plain_text
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import Phrases

_LONGEST_CONDITION = 200
_LONGEST_TITLE = 90
_LINES_BEFORE_THE_TITLE = 6  # at most: a copied page starts with its menu
_NOT_IN_A_TITLE = re.compile(r"[>＞›»]|[.。!?,:]$")


def read_title(offer: str, phrases: Phrases) -> str:
    """The value of a field such as "Job title", else an early line that names a job, else the first words."""
    lines = [plain_text(line) for line in lines_of(offer)]
    for line in lines:
        label = LABEL.fullmatch(line)
        if label and label[2] and phrases["offer_title"].fullmatch(fold(label[1]).replace("_", " ")):
            return shorten(label[2].strip("\"'"), _LONGEST_TITLE)
    for line in lines_of(offer)[:_LINES_BEFORE_THE_TITLE]:
        if _is_a_job_title(line, phrases):
            return plain_text(line)
    opening = ""
    for line in lines:
        opening = f"{opening} {line}".strip()
        if not line.endswith((",", ":", "、")):  # a greeting or a heading names nothing yet
            break
    return shorten(next(iter(sentences(opening)), ""), _LONGEST_TITLE)


def _is_a_job_title(line: str, phrases: Phrases) -> bool:
    """True for "Staff Engineer (Python)", and not for a sentence, a bullet or a site's "Jobs > Engineer"."""
    text = plain_text(line)
    if len(text) > _LONGEST_TITLE or is_bullet(line) or _NOT_IN_A_TITLE.search(text):
        return False
    return phrases.found("offer_job", text)


def read_conditions(offer: str, phrases: Phrases) -> dict[str, str]:
    """The offer's own line on each condition: a labelled one, else a sentence that mentions it."""
    lines = _with_values(lines_of(offer), phrases)
    found: dict[str, str] = {}
    for line in lines:
        name = labelled_condition(line, phrases)
        if name and not _is_a_job_title(line, phrases):  # a title may open with a tag such as "Remote:"
            found.setdefault(name, line)
    for sentence in (sentence for line in lines for sentence in sentences(line)):
        words = phrases["offer_no_condition"].sub(" ", fold(sentence))
        for name in CONDITIONS:
            says = phrases["offer_start"] if name == "availability" else phrases.topics[name].says
            if says.search(words):
                found.setdefault(name, sentence)
    return {name: as_plain_condition(text) for name, text in found.items()}


def labelled_condition(line: str, phrases: Phrases) -> str:
    """The condition that a line such as "Location: Berlin" states, or ""."""
    label = LABEL.fullmatch(line)
    return condition_named(label[1], phrases) if label and label[2] else ""


def as_plain_condition(text: str) -> str:
    """The words without Markdown, and a header's `work_schedule: "Full time"` as a person would write it."""
    cells = [cell.strip() for cell in text.split("|") if cell.strip()]
    text = plain_text(" · ".join(cells)).replace(": · ", ": ")
    label = LABEL.fullmatch(text)
    if label and label[1].islower() and label[2]:
        value = label[2].strip("\"'")
        text = f"{label[1].replace('_', ' ').capitalize()}: {value}"
    return shorten(text, _LONGEST_CONDITION)


def _with_values(lines: list[str], phrases: Phrases) -> list[str]:
    """The lines as plain text, with a heading that names a condition joined to the line under it."""
    joined = []
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        text = plain_text(line)
        name = text.rstrip(":： ")
        lacks_a_value = is_heading(line) and not LABEL.fullmatch(name)
        if lacks_a_value and below and not is_heading(below) and condition_named(name, phrases):
            text = f"{name}: {plain_text(below)}"
        joined.append(text)
    return joined
