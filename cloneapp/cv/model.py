"""A CV as its file lays it out (lines), and as it is understood (sections). All text here is plain."""

import re
import unicodedata
from dataclasses import dataclass, field

from cloneapp.languages.folding import without_radicals
from cloneapp.languages.headings import HeadingKind

BODY_SIZE = 11.0  # for formats that have no type sizes
WIDE_CHARACTER = r"[\u3000-\u9fff\uff00-\uffef]"  # of Japanese or Chinese, which put no space between words
BULLET = re.compile(r"(?:[•●○◦▪▫‣∙·‧・･►▸▹➢➤✓✔❖\uf0a7\uf0b7\uf0d8\uf0fc] *|[-–—*+>»] +)(?=\S)")
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Co", "Cs")  # control and format characters, and an icon font's glyphs
_PICTURES = re.compile("[\u2600-\u2604\u2607-\u27bf\ufe0f\u2121\U0001f300-\U0001faff]")
_VARIANT_FORMS = re.compile("[\ufb00-\ufb06０-９Ａ-Ｚａ-ｚ＠＋－]")
_LETTER_SPACED = re.compile(r"(?:[^\W\d] {1,3}){3,}[^\W\d]")


class UnreadableCV(Exception):
    """Says what is wrong with the file, and what to do."""


@dataclass(frozen=True)
class Line:
    """A paragraph, a list item or a table row. Its size and weight are those of its first cell."""

    cells: tuple[str, ...]
    size: float = BODY_SIZE
    is_bold: bool = False
    is_bullet: bool = False
    starts_column: bool = False

    @property
    def text(self) -> str:
        """The cells, with spaces between them."""
        return " ".join(self.cells)


@dataclass(frozen=True)
class Item:
    """A bullet or a paragraph, with a label such as "Location" if it has one."""

    text: str
    label: str = ""
    is_paragraph: bool = False


@dataclass
class Entry:
    """A job, a degree or a project. What comes before a section's first one has no title."""

    title: str = ""
    items: list[Item] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    """What stands under one heading."""

    kind: HeadingKind
    entries: list[Entry]
    heading: str = ""  # empty for the kind's usual name


@dataclass(frozen=True)
class PrivateDetail:
    """Something that was left out of the CV, to tell the owner of."""

    kind: HeadingKind  # phone, address, birth, personal or referees
    text: str


@dataclass
class CV:
    """A CV's content, whatever its format and layout were."""

    name: str = ""
    tagline: str = ""
    location: str = ""
    summary: list[Item] = field(default_factory=list)
    facts: list[Item] = field(default_factory=list)
    emails: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    left_out: list[PrivateDetail] = field(default_factory=list)


def tidy(text: str) -> str:
    """The text on one line, without ligatures, icons, invisible characters or a space between every letter."""
    text = _VARIANT_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), without_radicals(text))
    text = _PICTURES.sub(" ", text)
    text = "".join(char for char in text if char.isspace() or unicodedata.category(char) not in _INVISIBLE_CATEGORIES)
    if _LETTER_SPACED.fullmatch(text.strip()):
        text = re.sub(r"(?<=\S) ", "", text)
    return unicodedata.normalize("NFC", " ".join(text.split()))


def make_line(written: str, *, size: float = BODY_SIZE, is_bold: bool = False, is_bullet: bool = False) -> Line:
    """A line from text in which tabs separate cells, and which may start with a typed bullet."""
    written = written.strip()
    if bullet := BULLET.match(written.replace("\t", " ")):
        written = written[bullet.end() :]
    cells = tuple(filter(None, map(tidy, written.split("\t"))))
    return Line(cells, size=size, is_bold=is_bold, is_bullet=is_bullet or bool(bullet))


def join_wrapped(above: str, below: str) -> str:
    """Join the two halves of a line that was wrapped."""
    if above.endswith(("\xad", "\u2010")) and below[:1].islower():  # a hyphen that the typesetter added
        return above[:-1] + below
    is_one_word = re.search(r"\w[-/]$", above) and not re.match(r"(?:and|or|und|oder|et|ou)\b", below)
    if is_one_word or re.match(WIDE_CHARACTER, above[-1:]) or re.match(WIDE_CHARACTER, below):
        return above + below
    return f"{above} {below}"
