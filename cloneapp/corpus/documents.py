"""What the owner wrote, as the rest of the program sees it."""

import datetime
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

Kind = Literal["post", "persona", "opinion", "answer", "unlisted"]  # the last is one answer, told only when asked
Genre = Literal["post", "page", "project", "paper"]
Status = Literal["published", "draft", "skipped", "error"]


@dataclass(frozen=True, slots=True)
class Problem:
    """Something in a file that the owner should fix."""

    path: str
    message: str
    line: int = 1
    fatal: bool = False  # the file was left out

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


@dataclass(frozen=True, slots=True)
class Section:
    """The text under one heading, or one window of it when it is long."""

    heading: str
    anchor: str
    text: str


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    """A post, a persona, an opinion or the owner's answers. Equal only to itself."""

    kind: Kind
    path: str
    locale: str
    slug: str
    title: str
    body: str
    sections: tuple[Section, ...]
    translation_key: str  # shared by the translations of one text; for a post, usually its path without the locale
    url: str = ""
    date: datetime.date | None = None
    excerpt: str = ""
    categories: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    review_by: datetime.date | None = None
    genre: Genre = "post"  # of the kind "post", only the genre "post" is in lists of posts
    updated: datetime.date | None = None  # a project's last change

    def is_version_of(self, other: "Document") -> bool:
        """Tell whether `other` is this text, or a translation of it."""
        return self.translation_key == other.translation_key


@dataclass(frozen=True, slots=True)
class Passage:
    """A section together with its document: what is searched and cited."""

    document: Document
    section: Section

    @property
    def label(self) -> str:
        """The document's title and the section's heading."""
        return " › ".join(filter(None, (self.document.title, self.section.heading)))

    @property
    def text(self) -> str:
        return self.section.text

    @property
    def url(self) -> str:
        """The document's address, with the section's anchor."""
        url, anchor = self.document.url, self.section.anchor
        return f"{url}#{quote(anchor)}" if anchor and "#" not in url else url


def list_passages(document: Document) -> list[Passage]:
    """Return a passage for each of the document's sections."""
    return [Passage(document, section) for section in document.sections]


def make_whole_passage(document: Document) -> Passage:
    """Return a document as one passage, to cite it without a section."""
    return Passage(document, Section("", "", document.excerpt))
