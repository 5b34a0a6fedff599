"""Cuts a document at its headings, and long sections into overlapping windows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from cloneapp.corpus.documents import Section
from cloneapp.corpus.prose import plain, unlink
from cloneapp.corpus.tags import is_quoted
from cloneapp.markup import open_fence, scan_lines

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\u3000\xa0]+(\S.{0,500})$")
_OWN_ID = re.compile(r"\{ ?#([\w:.-]+) ?\}$")


@dataclass(frozen=True)
class Heading:
    line: int
    level: int
    text: str
    anchor: str


def slugify(text: str) -> str:
    """As GitHub does it, which most generators follow."""
    return re.sub(r"[^\w\- ]", "", text.lower()).strip().replace(" ", "-")


def headings(body: str) -> Iterator[Heading]:
    seen: Counter[str] = Counter()
    for number, (line, in_code) in enumerate(scan_lines(body)):
        if not in_code and (found := _HEADING.match(line.rstrip())):
            own_id = _OWN_ID.search(found[2])
            text = plain(re.sub(r" #+$", "", _OWN_ID.sub("", found[2]))).replace("`", "")
            anchor = own_id[1] if own_id else slugify(text) or "section"
            yield Heading(number, len(found[1]), text, f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1


def with_anchors(body: str) -> str:
    """The body with `{#anchor}` on each heading, so that a page has the ids that sources point to."""
    lines = body.split("\n")
    for heading in headings(body):
        written = (
            _OWN_ID.sub("", lines[heading.line].rstrip())
            .strip()
            .lstrip("#")
            .removesuffix(" #" + "#" * (heading.level - 1))
        )
        lines[heading.line] = f"{'#' * max(heading.level, 2)} {written.strip()} {{#{heading.anchor}}}"
    return "\n".join(lines)


def take_title(body: str, title: str) -> tuple[str, str]:
    """The title, from the first H1 when there is none; and the body without an H1 that repeats it."""
    first = next(headings(body), None)
    if not first or first.level != 1 or title.casefold() not in ("", first.text.casefold()):
        return title, body
    lines = body.split("\n")
    return title or first.text, "\n".join(lines[: first.line] + lines[first.line + 1 :]).strip("\n")


def split_sections(body: str, size: int, overlap: int) -> tuple[Section, ...]:
    lines = body.split("\n")
    found = list(headings(body))
    level = max(2, min((heading.level for heading in found if heading.level > 1), default=2))
    cuts = [Heading(-1, 0, "", ""), *(heading for heading in found if heading.level <= level)]
    ends = [cut.line for cut in cuts[1:]] + [len(lines)]
    return tuple(
        Section(cut.text, cut.anchor, window)
        for cut, end in zip(cuts, ends, strict=True)
        for window in windows(unlink("\n".join(lines[cut.line + 1 : end])), size, overlap)
    )


def windows(text: str, size: int, overlap: int) -> Iterator[str]:
    start, carried = 0, ""
    while text[start : start + size].strip():
        end = len(text) if len(text) - start <= size else _cut(text, start + size * 3 // 4, start + size)
        yield (carried + text[start:end]).strip("\n")
        if end == len(text):
            return
        following = _cut(text, end - overlap, end - overlap * 3 // 4) if overlap else end
        # A window that begins inside code or a quotation must still say so.
        before = carried + text[start:following]
        mark, in_quote = open_fence(before), is_quoted(before.rpartition("\n")[2])
        start, carried = following, (f"{mark}\n" if mark else "") + ("> " if in_quote else "")


def _cut(text: str, earliest: int, latest: int) -> int:
    for separator in ("\n\n", "\n", ". ", "。", " "):
        if (at := text.rfind(separator, earliest, latest)) >= 0:
            return at + len(separator)
    return latest
