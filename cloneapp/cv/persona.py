"""Writes a CV as a persona's Markdown, in which the CV's text is only ever text."""

import json
import re
from collections.abc import Iterator, Sequence

from cloneapp.cv.dates import YEAR
from cloneapp.cv.details import built_in_phrases
from cloneapp.cv.model import CV, Entry, Item, Section
from cloneapp.cv.private import LINK
from cloneapp.languages.folding import fold
from cloneapp.languages.headings import HeadingKind, kind_of, name_of
from cloneapp.languages.identify import clear_language
from cloneapp.languages.locales import built_in, read_locale

_SECTION_ORDER = "facts experience projects stack education certifications languages other seeking contact".split()
# The usual topics that get a line to fill in, by their section.
_TOPICS_TO_FILL_IN: dict[HeadingKind, tuple[HeadingKind, ...]] = {
    "facts": ("location", "visa"),
    "seeking": ("availability", "remote", "contract", "pay"),
}
_COLONS = {"fr": " : ", "ja": "：", "zh": "："}
# A persona is read twice: for comments, templates and entities, then as Markdown. These pass through both.
_ESCAPES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"&(?=#?\w+;)", "&amp;amp;"),
        (r"[\\*\[\]~|}]|(?<![^\W_])_|_(?![^\W_])|^[#+-]|#$", r"\\\g<0>"),
        (r"[{`]", lambda found: f"&amp;#{ord(found[0])};"),
        (r"<", "&lt;"),
        (r"^>", "&gt;"),
        (r"^(\d+)([.)])(?= |$)", r"\1\\\2"),
        (r"\$(?=\$|.*\S\$)", "&amp;#36;"),
        (r"(?<=%)%|(?<=data):(?=\S)|^[:!?=@]|^(?=import |export ).", lambda found: f"&#{ord(found[0])};"),
    )
]


def language_of(cv: CV) -> str:
    """The language of the CV's headings and longest lines, since the rest is mostly names. Empty when unclear."""
    entries = [entry for section in cv.sections for entry in section.entries]
    items = [*cv.summary, *cv.facts, *(item for entry in entries for item in entry.items)]
    texts = [cv.tagline, *(item.text for item in items), *(entry.title for entry in entries)]
    headings = [section.heading for section in cv.sections]
    return clear_language(". ".join([*headings, *sorted(texts, key=len, reverse=True)]))


def write_persona(cv: CV, language: str, preface: str = "") -> str:
    """The persona's file. `preface` is Markdown for its top. Usual topics that the CV skips get a line to fill in."""
    header = {"name": cv.name, "tagline": cv.tagline}
    fields = [f"{key}: {json.dumps(text, ensure_ascii=False)}" for key, text in header.items() if _suits_header(text)]
    blocks = ["\n".join(["---", *fields, "---"]) if fields else "", preface, *_item_blocks(cv.summary, language)]
    sections = _all_sections(cv, language)
    for section in sections:
        blocks.append(f"## {escape(section.heading or name_of(section.kind, language))}")
        body = list(_entry_blocks(section.entries, language))
        to_fill_in = "\n".join(_lines_to_fill_in(section.kind, sections, language))
        if to_fill_in and body and body[-1].startswith("- "):
            to_fill_in = f"{body.pop()}\n{to_fill_in}"
        blocks += [*body, to_fill_in]
    return "\n\n".join(filter(None, blocks)) + "\n"


def escape(text: str) -> str:
    """Markdown that shows exactly this line of text."""
    for pattern, replacement in _ESCAPES:
        text = pattern.sub(replacement, text)
    return text


def _suits_header(text: str) -> bool:
    """Whether the text can stand in the header, whose values have no escapes and lose what looks like a comment."""
    return bool(text) and not re.search(r"[<{\[]|%%", text)


def _all_sections(cv: CV, language: str) -> list[Section]:
    """The CV's sections in the order that suits an about page, with its details as labelled lines."""

    def labelled(kind: HeadingKind, texts: Sequence[str]) -> list[Item]:
        return [Item(text, label=name_of(kind, language)) for text in dict.fromkeys(texts) if text]

    links = [f"https://{link}" if LINK.fullmatch(link) and "://" not in link else link for link in cv.links]
    facts = [*labelled("who", [cv.tagline]), *labelled("location", [cv.location]), *cv.facts]
    sections = [Section("facts", [Entry(items=facts)]), *cv.sections]
    if not any(section.kind == "seeking" for section in sections):
        sections.append(Section("seeking", []))
    sections.append(Section("contact", [Entry(items=labelled("email", cv.emails) + labelled("website", links))]))
    return sorted(sections, key=_place_on_page)


def _place_on_page(section: Section) -> int:
    return _SECTION_ORDER.index(section.kind if section.kind in _SECTION_ORDER else "other")


def _entry_blocks(entries: Sequence[Entry], language: str) -> Iterator[str]:
    """Titles are headings, or a list when none has anything under it."""
    if not any(entry.title and entry.items for entry in entries):
        items = [item for entry in entries for item in ([Item(entry.title)] if entry.title else entry.items)]
        yield from _item_blocks(items, language)
        return
    # An undated heading with nothing under it, such as an employer's name, would be dropped, so it joins the next.
    carried_title = ""
    for entry in entries:
        title = ", ".join(filter(None, (carried_title, entry.title)))
        if not entry.items and not YEAR.search(title):
            carried_title = title
            continue
        carried_title = ""
        if title:
            yield f"### {escape(title)}"
        yield from _item_blocks(entry.items, language)
    yield escape(carried_title)


def _item_blocks(items: Sequence[Item], language: str) -> list[str]:
    blocks: list[str] = []
    for item in items:
        text = _label(item.label, language) + escape(item.text)
        if item.is_paragraph:
            blocks.append(text)
        elif blocks and blocks[-1].startswith("- "):
            blocks[-1] += f"\n- {text}"
        else:
            blocks.append(f"- {text}")
    return blocks


def _label(label: str, language: str) -> str:
    label = label.strip()
    if not label:
        return ""
    colon = _COLONS.get(language, ": ")
    return f"**{escape(label)}**{colon}"


def _lines_to_fill_in(kind: HeadingKind, sections: Sequence[Section], language: str) -> Iterator[str]:
    """An empty labelled line for each of this section's usual topics that the CV labels nowhere."""
    labels = [item.label for section in sections for entry in section.entries for item in entry.items if item.label]
    labels += [section.heading for section in sections if section.heading]
    questions = read_locale(language if language in built_in() else "en").topics
    for topic in _TOPICS_TO_FILL_IN.get(kind, ()):
        label_pattern = built_in_phrases().topics[topic].label
        if not any(kind_of(label) == topic or label_pattern.search(fold(label)) for label in labels):
            yield f"- {_label(name_of(topic, language), language)}<!-- {questions[topic].question} -->"
