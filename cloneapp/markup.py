"""Line-level facts about Markdown that reading and rendering must agree on."""

import re
from collections.abc import Iterator

LIST_ITEM = re.compile(r"( *)([-*+]|\d{1,9}[.)]) +")
INLINE_CODE = r"(?<!`)(?P<ticks>`{1,4})(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)"
TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ |:-]+$")
_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}+(?!.*`)|~{3,}+)(.*)")


def fence_mark(line: str) -> str:
    """The backticks or tildes with which this line would open a code fence, if any."""
    found = _FENCE.match(line)
    return found[1] if found else ""


def closes(line: str, mark: str) -> bool:
    bare = line.strip(" \t>\n")
    return bare.startswith(mark) and not bare.strip(mark[0])


def scan_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a code fence."""
    mark = ""
    for line in text.split("\n"):
        if mark:
            mark = "" if closes(line, mark) else mark
            yield line, True
        else:
            mark = fence_mark(line)
            yield line, bool(mark)


def open_fence(text: str) -> str:
    """The mark that would close the fence in which `text` ends, if it does."""
    mark = ""
    for line in text.split("\n"):
        mark = ("" if closes(line, mark) else mark) if mark else fence_mark(line)
    return mark
