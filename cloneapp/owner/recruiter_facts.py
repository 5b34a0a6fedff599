"""The facts that recruiters ask for first, as a form over the persona's `- **Label**: value` lines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from cloneapp.corpus.snapshot import Corpus
from cloneapp.cv.persona import read_labels
from cloneapp.languages.folding import fold
from cloneapp.owner.editing import Conflict, NotSaved, SiteFile
from cloneapp.owner.persona import read_persona_file, save_persona

TOPICS = ("seeking", "location", "remote", "visa", "availability", "contract", "languages", "pay")
MAX_CHARS = 500
_LINE = re.compile(r"(?P<start>[-*+] +\*\*(?P<label>[^*]+)\*\*(?:\s*[:：])?\s*)(?P<value>.*)")
_COMMENT = re.compile(r"<!--.*?-->", re.S)


@dataclass(frozen=True)
class Fact:
    topic: str
    label: str  # the persona's own, if it has the line
    value: str = ""
    line: int | None = None


def read_facts(corpus: Corpus, locale: str, text: str) -> list[Fact]:
    """Return a fact for each topic, with the persona's line for it if there is one."""
    labels = read_labels(locale)
    visible = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text).split("\n")
    lines = {}
    is_in_entry = False  # under a job's heading, "Role" and "Location" are that job's
    for number, (line, written) in enumerate(zip(visible, text.split("\n"), strict=True)):
        if line.startswith("#"):
            is_in_entry = line.startswith("###")
        elif not is_in_entry and _LINE.fullmatch(written) and (found := _LINE.fullmatch(line)):
            lines[number] = (found["label"].rstrip(" :："), found["value"].strip())
    facts = []
    for topic in TOPICS:
        pattern = corpus.profile.phrases.topics[topic].label
        exact = (number for number, (label, _) in lines.items() if label.casefold() == labels[topic].casefold())
        alike = (number for number, (label, _) in lines.items() if _is_plain(label) and pattern.search(fold(label)))
        place = next(exact, next(alike, None))
        facts.append(Fact(topic, labels[topic]) if place is None else Fact(topic, *lines.pop(place), line=place))
    return facts


def save_facts(corpus: Corpus, locale: str, values: Mapping[str, str], version: str) -> None:
    """Write the values that changed, by topic, and leave the rest of the persona alone. Raises Conflict or NotSaved."""
    file = read_persona_file(corpus, locale)
    facts = read_facts(corpus, locale, file.text)
    values = {topic: " ".join(value.split()).replace("<!--", "&lt;!--") for topic, value in values.items()}
    changed = [fact for fact in facts if values[fact.topic] != " ".join(fact.value.split())]
    if not changed:
        return
    if file.version != version:
        raise Conflict("your persona", "\n".join(f"{fact.label}: {fact.value}" for fact in facts), file.version)
    if long := next((fact for fact in changed if len(values[fact.topic]) > MAX_CHARS), None):
        raise NotSaved(f"Not saved: keep “{long.label}” within {MAX_CHARS} characters.")
    save_persona(corpus, locale, _rewrite(file, locale, changed, values), file.version, "your facts")


def _is_plain(label: str) -> bool:
    """Return whether a label names a fact, and not a job such as "Contract work, Acme (2019)"."""
    return not re.search(r"[\d,(]", label)


def _rewrite(file: SiteFile, locale: str, changed: list[Fact], values: Mapping[str, str]) -> str:
    labels, lines = read_labels(locale), file.text.rstrip().split("\n")
    added = []
    for fact in changed:
        line = f"- **{fact.label}**{labels['colon']}{values[fact.topic]}".rstrip()
        if fact.line is None:
            added.append(line)
        else:
            comments = re.findall(r"<!--.*?(?:-->|$)", lines[fact.line])  # one may go on below, and must stay open
            lines[fact.line] = " ".join((line, *comments))
    heading = f"## {labels['wishes']}"
    if added and heading not in lines:
        lines += ["", heading, "", *added]
    elif added:
        below = lines.index(heading) + 1
        end = next((number for number in range(below, len(lines)) if lines[number].startswith("#")), len(lines))
        while end > below and not lines[end - 1].strip():
            end -= 1
        lines[end:end] = added if _LINE.fullmatch(lines[end - 1]) else ["", *added]
    return "\n".join(lines)
