"""Takes the private details out of a whole CV, since a phone number or an address can stand anywhere."""

from dataclasses import replace

from cloneapp.cv.model import CV, Entry, Item, PrivateDetail
from cloneapp.cv.private import private_label_kind, split_private


def without_private_details(cv: CV) -> CV:
    """A copy of the CV in which each private sentence has moved to `left_out`, and what that empties is gone."""
    redactor = _Redactor()
    tagline = redactor.text(cv.tagline)
    summary = redactor.items(cv.summary)
    facts = redactor.items(cv.facts)
    sections = []
    for section in cv.sections:
        if entries := redactor.entries(section.entries):
            sections.append(replace(section, entries=entries))
    left_out = [*cv.left_out, *redactor.removed]
    return replace(cv, tagline=tagline, summary=summary, facts=facts, sections=sections, left_out=left_out)


class _Redactor:
    """Returns the public part of what it is given, and collects the rest in `removed`."""

    def __init__(self) -> None:
        self.removed: list[PrivateDetail] = []

    def text(self, text: str) -> str:
        public, details = split_private(text)
        self.removed += details
        return public

    def items(self, items: list[Item]) -> list[Item]:
        kept = []
        for item in items:
            if kind := private_label_kind(item.label, item.text):
                self.removed.append(PrivateDetail(kind, f"{item.label}: {item.text}"))
            elif self.text(item.label) != item.label:
                kept += self.items([Item(item.text)])
            elif text := self.text(item.text):
                kept.append(replace(item, text=text))
        return kept

    def entries(self, entries: list[Entry]) -> list[Entry]:
        kept = []
        for entry in entries:
            title_parts = [self.text(part) for part in entry.title.split(", ")]
            title = ", ".join(filter(None, title_parts))
            items = self.items(entry.items)
            if title or items:
                kept.append(Entry(title, items))
        return kept
