"""Cuts a document at its headings, and long sections into overlapping windows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from cloneapp.corpus.documents import Section
from cloneapp.corpus.prose import clean_header_value, strip_markdown, unlink_lines
from cloneapp.markup import BlockKind, find_open_fence, read_blocks, read_outline, scan_lines

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.{0,800})$")
_ATTRIBUTES = re.compile(r"\\?\{(?: ?#(?!.*\{#)|(?= ?(?:\.[A-Za-z]|[\w-]{1,30}=|-\}))(?=[^{}]*+\}$)).*\}$")
_OWN_ID = re.compile(r"(?:\{ ?| )#(.+?)(?: \.[^\s\\}]++| [\w-]{1,30}=[^}]*+| -)*+ ?\\?\}$")


@dataclass(frozen=True)
class Heading:
    """A heading of a body, with the anchor that links to it use."""

    line: int
    level: int
    text: str
    anchor: str
    markdown: str = ""  # its words as written, without `#` or attributes
    own_id: str = ""  # its `{#id}`, if it has one


def slugify(text: str) -> str:
    """Return the words in lower case, joined by hyphens, without their punctuation."""
    return re.sub(r"[^\w\- ]", "", text.lower()).strip().replace(" ", "-")


def make_github_anchor(markdown: str) -> str:
    """Return a heading's id by GitHub's rule, which most generators follow: "Why ?" is `why-`."""
    text = strip_markdown(re.sub(r"[^\S \t]", "", markdown)).lower()
    kept = (letter for letter in text if letter in "-_ " or unicodedata.category(letter)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def find_headings(body: str) -> Iterator[Heading]:
    """Yield the headings outside quotations and code. An explicit `{#id}` is the anchor."""
    lines = body.split("\n")
    anchors: Counter[str] = Counter()
    for block in read_outline(body):
        if block.kind is BlockKind.HEADING and (found := _HEADING.match(lines[block.start].rstrip())):
            markdown, own_id = _split_attributes(found[2])
            text = strip_markdown(markdown).replace("`", "")
            anchor = _make_unique(own_id or make_github_anchor(markdown) or "section", anchors)
            yield Heading(
                line=block.start, level=len(found[1]), text=text, anchor=anchor, markdown=markdown, own_id=own_id
            )


def _split_attributes(written: str) -> tuple[str, str]:
    """Return a heading's words, and the id among its attributes, if any. In an id, `&#35;` stands for `#`."""
    written = re.sub(r" #++$", "", written)
    attributes = _ATTRIBUTES.search(written)
    if not attributes:
        return written.strip(), ""
    own_id = _OWN_ID.search(attributes[0])
    words = re.sub(r" #++$", "", written[: attributes.start()].rstrip())
    return words, own_id[1].replace("&#35;", "#") if own_id else ""


def _make_unique(anchor: str, seen: Counter[str]) -> str:
    """Return the anchor, with a number if it is taken."""
    unique = anchor
    while unique in seen:
        seen[anchor] += 1
        unique = f"{anchor}-{seen[anchor]}"
    seen[unique] = 0
    return unique


def add_anchors(body: str) -> str:
    """Add `{#anchor}` to each heading, so that a page has the ids that sources point to."""
    lines = body.split("\n")
    for heading in find_headings(body):
        encoded = quote(heading.anchor, safe="").replace("_", "%5F").replace("~", "%7E")
        lines[heading.line] = f"{'#' * max(heading.level, 2)} {heading.markdown} {{#{encoded}}}"
    return "\n".join(lines)


def take_title(body: str, title: str) -> tuple[str, str]:
    """Return the title and the body.

    The title loses its private parts, and the first H1 stands in for an empty one. The body loses an H1 that repeats
    the title.
    """
    title = clean_header_value(title)
    first = next(find_headings(body), None)
    if not first or first.level != 1 or title.casefold() not in ("", first.text.casefold()):
        return title, body
    lines = body.split("\n")
    return title or first.text, "\n".join(lines[: first.line] + lines[first.line + 1 :]).strip("\n")


def split_sections(body: str, size: int, overlap: int, *, own_ids_only: bool = False) -> tuple[Section, ...]:
    """Return the text under each top heading, without addresses, in windows of at most `size` characters.

    With `own_ids_only`, a heading with no `{#id}` gives no anchor, where one would be made from its words.
    """
    lines = list(scan_lines(body))
    found = list(find_headings(body))
    level = max(2, min((heading.level for heading in found if heading.level > 1), default=2))
    cuts = [Heading(line=-1, level=0, text="", anchor=""), *(heading for heading in found if heading.level <= level)]
    ends = [cut.line for cut in cuts[1:]] + [len(lines)]
    return tuple(
        Section(cut.text, cut.own_id if own_ids_only else cut.anchor, window)
        for cut, end in zip(cuts, ends, strict=True)
        for window in split_windows(unlink_lines(lines[cut.line + 1 : end]), size, overlap)
    )


def split_windows(text: str, size: int, overlap: int) -> Iterator[str]:
    """Yield overlapping stretches of `text`, cut between paragraphs or sentences where possible."""
    start, carried = 0, ""
    while text[start : start + size].strip():
        end = len(text) if len(text) - start <= size else _find_cut(text, start + size * 3 // 4, start + size)
        yield (carried + text[start:end]).strip("\n")
        if end == len(text):
            return
        following = _find_cut(text, end - overlap, end - overlap * 3 // 4) if overlap else end
        start, carried = following, _reopen_block(carried + text[start:following])


def _reopen_block(before: str) -> str:
    """Return the fence or `>` that the next window must start with, if `before` ends inside code or a quotation."""
    is_mid_line = not before.endswith("\n")
    if fence := find_open_fence(before)[-80:]:
        return f"{fence}\n{fence.rstrip('`~') if is_mid_line else ''}"
    in_quotation = is_mid_line and any(block.kind is BlockKind.QUOTATION for block in read_blocks(before)[-1:])
    return "> " if in_quotation else ""


def _find_cut(text: str, earliest: int, latest: int) -> int:
    """Return the best place to cut between `earliest` and `latest`: after a paragraph, a line, a sentence or a word."""
    for separator in ("\n\n", "\n", ". ", "。", " "):
        if (at := text.rfind(separator, earliest, latest)) >= 0:
            return at + len(separator)
    return latest
