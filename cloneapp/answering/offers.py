"""Reads a job offer's requirements and conditions without a model."""

import re
from dataclasses import dataclass

from cloneapp.corpus.locales import Phrases, fold
from cloneapp.corpus.prose import plain, sentences, shorten

MAX_REQUIREMENTS = 12
CONDITIONS = ("location", "remote", "contract", "availability")
_BULLET = re.compile(r"(?:[-*+–]|\d{1,2}[.)])\s+|[•・●◦▪·]\s*")
_LABEL = re.compile(r"([\w' /-]{2,40}?) ?[:：] ?\|?\s*(.*)")
_KINDS = ("boilerplate", "optional", "essential", "duties")


@dataclass(frozen=True)
class Requirement:
    text: str
    essential: bool
    searches: tuple[str, ...]


def read_requirements(offer: str, phrases: Phrases) -> list[Requirement]:
    found: dict[str, list[str]] = {kind: [] for kind in (*_KINDS, "", "prose")}
    kind = ""
    for line in filter(None, map(str.strip, offer.split("\n"))):
        bullet = _BULLET.match(line)
        text = plain(line[bullet.end() if bullet else 0 :][:600]).lstrip("# ")
        label = _LABEL.fullmatch(text)
        heading = (label[1] if label else text).replace("_", " ").strip("【】■◆")
        named = next((name for name in _KINDS if phrases.found(f"offer_{name}", heading)), None)
        is_short = len(heading) <= 45 and not heading.endswith((".", "。"))
        if not bullet and named and is_short and (label or len(heading.split()) <= 5):
            kind = named
            found[kind] += re.split(r"[,;、] ?(?![^(]*\))", label[2]) if label and label[2].count(",") > 1 else []
        elif line.startswith("#"):
            kind = "" if line.startswith("##") and is_short else kind  # one `#` may be a template's comment
        elif bullet:
            found[kind].append(label[2] if label and label[1].islower() else text)
        elif label and (label[1].islower() or _condition(text, phrases)):
            continue  # a field of a form: place, pay, dates
        elif kind in ("essential", "optional") and len(text) < 200 and not text.endswith(":"):
            found[kind].append(text)  # pasting from a page often loses the bullets
        else:
            found["prose"] += [s for s in sentences(text) if phrases.found("offer_essential", s)]

    def usable(*kinds: str) -> list[str]:
        texts = (text for kind in kinds for text in found[kind] if re.search(r"\w", text))
        return [text for text in dict.fromkeys(texts) if not phrases.found("offer_boilerplate", text)]

    asked = usable("essential") or usable("duties") or usable("") or usable("prose")
    essential = [text for text in asked if not phrases.found("offer_optional", re.sub(r"[(（].*", "", text))]
    texts = dict.fromkeys([*essential, *asked, *usable("optional")])
    return [Requirement(shorten(t, 240), t in essential, _alternatives(t, phrases)) for t in texts][:MAX_REQUIREMENTS]


def _alternatives(text: str, phrases: Phrases) -> tuple[str, ...]:
    parts = re.split(phrases["either"].pattern, text, flags=re.I)
    return tuple(dict.fromkeys([text, *(part.strip() for part in parts)]))[:4]


def read_conditions(offer: str, phrases: Phrases) -> dict[str, str]:
    """The offer's own line on each condition: a labelled one, else a sentence that mentions it."""
    lines = [plain(_BULLET.sub("", line.strip()[:400], 1)) for line in offer.split("\n") if not line.startswith("#")]
    found: dict[str, str] = {}
    for line in lines:
        if name := _condition(line, phrases):
            found.setdefault(name, line)
    for sentence in (sentence for line in lines for sentence in sentences(line)):
        for name in ("location", "remote", "contract"):
            if name not in found and phrases.topics[name].says.search(fold(sentence)):
                found[name] = sentence
    return {name: shorten(text, 200) for name, text in found.items()}


def _condition(line: str, phrases: Phrases) -> str:
    label = _LABEL.fullmatch(line)
    folded = fold(label[1]).replace("_", " ") if label and label[2] else ""
    return next((name for name in CONDITIONS if phrases.topics[name].label.search(folded)), "")
