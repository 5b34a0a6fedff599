"""Reads a job offer's requirements and conditions without a model."""

import re
from dataclasses import dataclass

from cloneapp.corpus.prose import plain, sentences, shorten, without_templates
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import PhraseList, Phrases

MAX_REQUIREMENTS = 12
CONDITIONS = ("location", "remote", "contract", "availability")
_BULLET = re.compile(r"(?:[-*+–]|\d{1,2}[.)])\s+|[•・●◦▪·]\s*")
_LABEL = re.compile(r"([\w' /-]{2,40}?) ?[:：] ?\|?\s*(.*)")
_KINDS: dict[str, PhraseList] = {
    "boilerplate": "offer_boilerplate",
    "optional": "offer_optional",
    "essential": "offer_essential",
    "duties": "offer_duties",
}


@dataclass(frozen=True)
class Requirement:
    text: str
    essential: bool
    searches: tuple[str, ...]


def _lines(offer: str) -> list[str]:
    """Each bullet or paragraph on one line. An offer copied from its source file loses its comments."""
    text = re.sub(r"(?s)\A---\n.*?\n---\n", lambda header: re.sub(r"(?m)^#.*", "", header[0]), offer)
    lines = [""]
    for line in map(str.strip, without_templates(text).split("\n")):
        is_open = len(lines[-1]) > 60 and lines[-1][-1] not in ".!?:。：" and not lines[-1].startswith("#")
        if is_open and re.match(r"[a-z(\[](?![\w ]*: )", line):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    return [line[:1200] for line in lines if line]


def _words_of(line: str) -> str:
    return plain(line[bullet.end() :] if (bullet := _BULLET.match(line)) else line)


def _section(line: str, phrases: Phrases) -> str | None:
    """What a heading opens: one of `_KINDS`, or "" for anything else. None when the line is no heading."""
    text = plain(line[:200])
    label = _LABEL.fullmatch(text)
    title = fold(label[1] if label else text).replace("_", " ").strip("#【】■◆ ")
    if _BULLET.match(line) or len(title) > 45 or title.endswith((".", "。")):
        return None
    kind = next((kind for kind, words in _KINDS.items() if phrases.found(words, title)), "")
    if re.fullmatch(r"[#【■◆].*|\*\*[^*]+\*\*:?", line) or (kind and (label or line.isupper())):
        return kind
    # With nothing to mark it, "Strong Java skills" must be told from "Technical skills" by its other words.
    for words in _KINDS.values():
        title = phrases[words].sub(" ", title)
    title = phrases["offer_heading"].sub(" ", title)
    return kind if kind and not re.search(r"\w", title) else None


def looks_like_one(text: str, phrases: Phrases) -> bool:
    """It has an offer's headings, or several of its words."""
    kinds = {_section(line.strip(), phrases) for line in text.split("\n")[:100]}
    if "essential" in kinds and len(kinds & set(_KINDS)) > 1:
        return True
    return len(text.encode()) > 400 and len({found[0] for found in phrases["offer"].finditer(fold(text))}) >= 3


def _by_section(offer: str, phrases: Phrases) -> dict[str, list[str]]:
    """The items under each kind of heading; under "prose", sentences elsewhere that ask for something."""
    sections: list[tuple[str, list[str], list[str]]] = [("", [], [])]  # kind, bullets, plain lines
    for line in _lines(offer):
        text = _words_of(line)
        label = _LABEL.fullmatch(text)
        kind, bullets, others = sections[-1]
        if (opened := _section(line, phrases)) is not None:
            sections.append((opened, re.split(r"[,;、] ?(?![^(]*\))", label[2]) if label and label[2] else [], []))
        elif _BULLET.match(line):
            bullets.append(label[2] if label and label[1].islower() else text)
        elif text.endswith(":") and phrases.found("offer_boilerplate", text):
            sections.append(("boilerplate", [], []))
        elif not (label and (label[1].islower() or _condition(text, phrases))):  # a form's field: place, pay, dates
            others.append(text)
    found: dict[str, list[str]] = {kind: [] for kind in (*_KINDS, "", "prose")}
    bulleted = {"", *(kind for kind, bullets, _ in sections if bullets)}
    for kind, bullets, others in sections:
        # Pasting from a page often loses the bullets.
        found[kind] += bullets if kind in bulleted else [t for t in others if len(t) < 300 and not t.endswith(":")]
        if kind != "boilerplate":
            found["prose"] += [s for text in others for s in sentences(text) if phrases.found("offer_demand", s)]
    return found


def read_requirements(offer: str, phrases: Phrases) -> list[Requirement]:
    found = _by_section(offer, phrases)

    def usable(kind: str) -> list[str]:
        return [t for t in found[kind] if re.search(r"\w", t) and not phrases.found("offer_boilerplate", t)]

    optional, listed = usable("optional"), usable("essential")
    demands = [text for text in usable("prose") if not any(text in item for item in (*listed, *optional))]
    asked = [*listed, *demands]
    if len(set(asked)) < 2:  # then what the job is says what it takes
        asked += usable("duties") or usable("")
    essential = [text for text in asked if not phrases.found("offer_optional", re.sub(r"[(（].*", "", text))]
    texts = list(dict.fromkeys([*essential, *asked, *optional]))[:MAX_REQUIREMENTS]
    return [Requirement(shorten(text, 240), text in essential, _alternatives(text, phrases)) for text in texts]


def _alternatives(text: str, phrases: Phrases) -> tuple[str, ...]:
    parts = re.split(phrases["either"].pattern, text, flags=re.I)
    return tuple(dict.fromkeys([text, *(part.strip() for part in parts)]))[:4]


def read_conditions(offer: str, phrases: Phrases) -> dict[str, str]:
    """The offer's own line on each condition: a labelled one, else a sentence that mentions it."""
    lines = [_words_of(line) for line in _lines(offer)]
    found: dict[str, str] = {}
    for line in lines:
        if name := _condition(line, phrases):
            found.setdefault(name, line)
    for sentence in (sentence for line in lines for sentence in sentences(line)):
        for name in CONDITIONS:
            says = phrases["offer_start"] if name == "availability" else phrases.topics[name].says
            if name not in found and says.search(fold(sentence)):
                found[name] = sentence
    return {name: shorten(text, 200) for name, text in found.items()}


def _condition(line: str, phrases: Phrases) -> str:
    label = _LABEL.fullmatch(line)
    folded = fold(label[1]).replace("_", " ") if label and label[2] else ""
    return next((name for name in CONDITIONS if phrases.topics[name].label.search(folded)), "")
