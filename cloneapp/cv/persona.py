"""Writes a CV as a persona's Markdown, in which the CV's text is only ever text."""

import json
import re
from collections.abc import Iterator, Sequence

from cloneapp.cv.dates import YEAR
from cloneapp.cv.details import phrases
from cloneapp.cv.model import CV, Entry, Item, Section
from cloneapp.cv.private import LINK
from cloneapp.languages.folding import fold
from cloneapp.languages.headings import kind_of, name_of
from cloneapp.languages.identify import clear_language
from cloneapp.languages.locales import built_in, read_locale

_ORDER = ("facts", "experience", "projects", "stack", "education", "certifications", "languages")
_LAST = ("seeking", "contact")
_BLANKS = {"facts": ("location", "visa"), "seeking": ("availability", "remote", "contract", "pay")}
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
    return clear_language(". ".join([*(one.heading for one in cv.sections), *sorted(texts, key=len, reverse=True)]))


def write_persona(cv: CV, language: str, preface: str = "") -> str:
    """The persona's file. `preface` is Markdown for its top. Usual topics that the CV skips get a line to fill in."""
    header = {"name": cv.name, "tagline": cv.tagline}
    fields = [f"{key}: {json.dumps(text, ensure_ascii=False)}" for key, text in header.items() if _suits_header(text)]
    blocks = ["\n".join(["---", *fields, "---"]) if fields else "", preface, *_item_blocks(cv.summary, language)]
    sections = _all_sections(cv, language)
    for section in sections:
        blocks.append(f"## {escape(section.heading or name_of(section.kind, language))}")
        body = list(_entry_blocks(section.entries, language))
        blanks = "\n".join(_blank_lines(section.kind, sections, language))
        if blanks and body and body[-1].startswith("- "):
            blanks = f"{body.pop()}\n{blanks}"
        blocks += [*body, blanks]
    return "\n\n".join(filter(None, blocks)) + "\n"


def escape(text: str) -> str:
    """Markdown that shows exactly this line of text."""
    for pattern, replacement in _ESCAPES:
        text = pattern.sub(replacement, text)
    return text


def _suits_header(text: str) -> bool:
    """A header's values have no escapes, and lose what looks like a comment."""
    return bool(text) and not re.search(r"[<{\[]|%%", text)


def _all_sections(cv: CV, language: str) -> list[Section]:
    """The CV's sections in the order that suits an about page, with its details as labelled lines."""

    def labelled(kind: str, texts: Sequence[str]) -> list[Item]:
        return [Item(text, name_of(kind, language)) for text in dict.fromkeys(texts) if text]

    links = [f"https://{link}" if LINK.fullmatch(link) and "://" not in link else link for link in cv.links]
    facts = [*labelled("who", [cv.tagline]), *labelled("location", [cv.location]), *cv.facts]
    sections = [Section("facts", [Entry(items=facts)]), *cv.sections]
    if not any(section.kind == "seeking" for section in sections):
        sections.append(Section("seeking", []))
    sections.append(Section("contact", [Entry(items=labelled("email", cv.emails) + labelled("website", links))]))
    order = (*_ORDER, "other", *_LAST)
    return sorted(sections, key=lambda section: order.index(section.kind if section.kind in order else "other"))


def _entry_blocks(entries: Sequence[Entry], language: str) -> Iterator[str]:
    """Titles are headings, or a list when none has anything under it."""
    if not any(entry.title and entry.items for entry in entries):
        items = [item for entry in entries for item in ([Item(entry.title)] if entry.title else entry.items)]
        yield from _item_blocks(items, language)
        return
    above = ""  # an undated heading with nothing under it would be dropped, so it joins the next: an employer's name
    for entry in entries:
        title = ", ".join(filter(None, (above, entry.title)))
        above = "" if entry.items or YEAR.search(title) else title
        if title and not above:
            yield f"### {escape(title)}"
        yield from _item_blocks(entry.items, language)
    yield escape(above)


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
    return f"**{escape(label.strip())}**{_COLONS.get(language, ': ')}" if label.strip() else ""


def _blank_lines(kind: str, sections: Sequence[Section], language: str) -> Iterator[str]:
    labels = [item.label for section in sections for entry in section.entries for item in entry.items if item.label]
    labels += [section.heading for section in sections if section.heading]
    questions = read_locale(language if language in built_in() else "en").topics
    for topic in _BLANKS.get(kind, ()):
        if not any(kind_of(label) == topic or phrases().topics[topic].label.search(fold(label)) for label in labels):
            yield f"- {_label(name_of(topic, language), language)}<!-- {questions[topic].question} -->"
