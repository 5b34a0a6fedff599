"""Cuts a job offer into lines, and groups them by the kind of heading that they stand under."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

from cloneapp.corpus.prose import plain, without_templates
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import PhraseList, Phrases

SectionKind = Literal["boilerplate", "optional", "essential", "duties", "other"]
CONDITIONS = ("location", "remote", "contract", "availability")
LABEL = re.compile(r"([\w' /-]{2,40}?) ?[:：] ?\|?\s*(.*)")
_HEADING_WORDS: dict[SectionKind, PhraseList] = {
    "boilerplate": "offer_boilerplate",
    "optional": "offer_optional",
    "essential": "offer_essential",
    "duties": "offer_duties",
}
_BULLET = re.compile(r"(?:[-*+–—]|\d{1,2}[.)])\s+|(?:[•・●◦▪·‣○➢➤►✓✔✅→\uf0b7\uf0a7]\ufe0f?|-(?=[^\W\d]))\s*")
_MARKED_HEADING = re.compile(r"[#【■◆▼＜《].*|\*\*[^*]+\*\*:?|[^.:]+[:：]")
_EMOJI = re.compile("[\u23e9-\u23ff\u2600-\u27bf\U0001f300-\U0001faff\ufe0f]")
_HEADING_MARKS = "#【】■◆▼＜＞<>《》:：?! "
_LIST_SEPARATOR = re.compile(r"[,;、] ?(?![^(]*\))")
_HEADER_COMMENT = re.compile(r"(?m)^#.*|(?<=\s)# .*")
_UNDERLINED = re.compile(r"(?m)^(?![-*•#])(.{1,80})\n(?:-{4,}|={4,})[ \t]*$")
_FRONT_MATTER = re.compile(r"(?sm)\A---\n.*?\n---$")
_CONTINUATION = re.compile(r"[a-z(\[](?![\w ]*: )")
_OPEN_BRACKET = re.compile(r"\([^()]*$")
_LONGEST_LINE = 1200
_LONGEST_HEADING = 45
_HEADING_CHARS_READ = 200
_LONGEST_LABEL = 3  # words
_WRAPPED_LINE = 60  # a shorter line was not broken for its length
# A heading's depth is its number of `#`. Other marks rank below all of those.
_STANDING_ALONE = 7
_BOLD = 8
_WITH_A_COLON = 9


@dataclass(frozen=True)
class Line:
    text: str
    is_item: bool  # a bullet, or one of the values after a label


@dataclass
class OfferSection:
    kind: SectionKind
    depth: int
    is_inherited: bool = False  # its own heading does not say what kind it is
    lines: list[Line] = field(default_factory=list)


def lines_of(offer: str) -> list[str]:
    """Each bullet or paragraph on one line. An offer copied from its source file loses its comments."""
    text = _FRONT_MATTER.sub(lambda header: _HEADER_COMMENT.sub("", header[0]), offer)
    text = _UNDERLINED.sub(r"## \1", text)
    lines = [""]
    for line in without_templates(text).split("\n"):
        line = line.strip()[:_LONGEST_LINE]
        if len(lines[-1]) < _LONGEST_LINE and _continues(line, above=lines[-1]):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    return _with_plain_bullets([line[:_LONGEST_LINE] for line in lines if re.search(r"\w", line)])


def _continues(line: str, *, above: str) -> bool:
    """Whether a line is the rest of the one above, which was broken for its length."""
    if _OPEN_BRACKET.search(above) and ")" in line.partition("(")[0] and not is_bullet(line):
        return True
    is_unfinished = len(above) > _WRAPPED_LINE and above[-1] not in ".!?:。：" and not above.startswith("#")
    return is_unfinished and bool(_CONTINUATION.match(line))


def _with_plain_bullets(lines: list[str]) -> list[str]:
    """Any emoji is a bullet where it opens two lines in a row. Those lines get a hyphen in its place."""
    openings = ["", *(line[0] for line in lines), ""]
    rewritten = []
    for line, above, below in zip(lines, openings, openings[2:], strict=False):
        is_a_symbol = unicodedata.category(line[0]) == "So" and line[0] not in _HEADING_MARKS
        if is_a_symbol and line[0] in (above, below):
            line = "- " + line[1:].lstrip("\ufe0f ")
        rewritten.append(line)
    return rewritten


def plain_text(line: str) -> str:
    """A line without its bullet, heading marks, emoji or Markdown."""
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :]
    line = _EMOJI.sub("", line).strip()
    line = re.sub(r"^【([^】]+)】\s*(?=\w)", r"\1：", line)
    return re.sub(r"^[#■◆▼>【\s]+|[】\s]+$|`", "", plain(line))


def is_bullet(line: str) -> bool:
    """Whether a line is an item of a list."""
    return bool(_BULLET.match(line))


def is_heading(line: str) -> bool:
    """Whether a line is marked as a heading, whatever it says."""
    text = plain_text(line)
    is_short = len(text) <= _LONGEST_HEADING or line.startswith("#")
    return is_short and bool(_MARKED_HEADING.fullmatch(line)) and not is_bullet(line)


def condition_named(label: str, phrases: Phrases) -> str:
    """The one of `CONDITIONS` that a label or a heading such as "Start date" stands for, or ""."""
    words = fold(label).replace("_", " ")
    if len(words.split()) > _LONGEST_LABEL:
        return ""
    return next((name for name in CONDITIONS if phrases.topics[name].label.search(words)), "")


def sections_of(offer: str, phrases: Phrases) -> list[OfferSection]:
    """The offer's sections in order. The first one holds what stands before any heading."""
    sections = [OfferSection("other", depth=0)]
    outline = sections.copy()  # the latest section, after those that it stands under
    for number, line in enumerate(lines_of(offer)):
        text = plain_text(line)
        label = LABEL.fullmatch(text)
        kind = _kind_of_heading(line, phrases, may_be_the_title=number == 0)
        if kind is None:
            sections[-1].lines.append(Line(text, is_item=is_bullet(line)))
            continue
        section = _new_section(kind, line, outline, phrases)
        if label and label[2]:
            section.lines += [Line(value, is_item=True) for value in _LIST_SEPARATOR.split(label[2])]
        sections.append(section)
        if section.lines and kind == "boilerplate":  # "Compensation: 60,000" is one line, not what follows it
            sections.append(OfferSection("other", section.depth))
        outline = [*(above for above in outline if above.depth < section.depth), sections[-1]]
    return sections


def _kind_of_heading(line: str, phrases: Phrases, *, may_be_the_title: bool) -> SectionKind | None:
    """What a line opens, or None when it is no heading."""
    text = plain_text(line[:_HEADING_CHARS_READ])
    if is_bullet(line):
        return None
    if text.endswith(":") and phrases.found("offer_applying", text):
        return "boilerplate"
    label = LABEL.fullmatch(text)
    title = fold(label[1] if label else text).replace("_", " ").strip(_HEADING_MARKS)
    if (len(title) > _LONGEST_HEADING and not line.startswith("#")) or title.endswith((".", "。")):
        return None
    kind = _kind_named(title, phrases)
    if kind and _has_only_heading_words(title, phrases):
        return kind
    if label and label[2]:  # "Cloud experience: AWS" is a requirement, not a heading
        is_a_tag = line.startswith("【")  # as before a job's title: 【未経験歓迎】, "beginners welcome"
        if kind == "boilerplate" or (kind == "optional" and not is_a_tag):
            return kind
        return None
    if is_heading(line) or (kind and line.isupper()):
        is_job_title = may_be_the_title and line.startswith("# ")
        return kind if kind and not is_job_title else "other"
    return None


def _kind_named(title: str, phrases: Phrases) -> SectionKind | None:
    """The first kind whose words a title holds. "Essential duties" are duties all the same."""
    nouns = phrases["offer_obligatory"].sub(" ", title)
    for text in (nouns, title):
        for kind, words in _HEADING_WORDS.items():
            if phrases.found(words, text):
                return kind
    return None


def _has_only_heading_words(title: str, phrases: Phrases) -> bool:
    """True for "Technical skills", and not for "Strong Java skills"."""
    for words in _HEADING_WORDS.values():
        title = phrases[words].sub(" ", title)
    return not re.search(r"\w", phrases["offer_heading"].sub(" ", title))


def _new_section(kind: SectionKind, line: str, above: list[OfferSection], phrases: Phrases) -> OfferSection:
    """The section that a heading opens. A sub-heading such as "Backend" has the kind of its parent."""
    depth = _depth(line)
    parent = next((section for section in reversed(above) if section.depth < depth), above[0])
    previous = above[-1]
    # Headings that are all marked alike show their rank by their order alone.
    may_be_under_previous = depth == _WITH_A_COLON or previous.is_inherited or not previous.lines
    if depth == previous.depth and depth >= _STANDING_ALONE and may_be_under_previous:
        parent = previous
    if kind == "other" and condition_named(plain_text(line).strip(_HEADING_MARKS), phrases):
        return OfferSection(kind, depth)
    is_vague = kind == "essential" and not phrases.found("offer_strong", line)
    if kind == "other" or (is_vague and parent.kind == "optional" and parent.depth < depth):
        return OfferSection(parent.kind, depth, is_inherited=True)
    return OfferSection(kind, depth)


def _depth(line: str) -> int:
    """A heading's rank, by how it is marked. The least is the outermost."""
    if line.startswith("#"):
        return min(len(line) - len(line.lstrip("#")), _STANDING_ALONE - 1)
    if line.startswith(("**", "▼", "＜")):
        return _BOLD
    return _WITH_A_COLON if LABEL.fullmatch(line) else _STANDING_ALONE
