"""Renders a growing answer cheaply: finished blocks once, the open tail on demand."""

import re

from markupsafe import Markup, escape

from cloneapp.markup import INLINE_CODE, LIST_ITEM, TABLE_RULE, open_fence, scan_lines
from cloneapp.rendering.safe_html import Rules, render

_MAY_START_AN_ITEM = re.compile(r"[-*+]|\d+[.)]?")
_PLAIN = re.compile(r"(?:[^\W_]|[ ,;!?'’()%€$、。]|\.(?!\w))+")
_LAST_WORD = re.compile(r"([\w,.、。])(?:\s*</(?:p|li|ul|ol|blockquote)>)+$")
_EMPHASIS = re.compile(rf"{INLINE_CODE}|\\.|(?P<mark>\*\*|~~|`+|\*|(?<!\w)__?|__?(?!\w))")
_UNFINISHED_FENCE = re.compile(r"\n[ `~]*$")
_MARKER_ALONE = re.compile(r"[-*+#>=`~_ ]*|\s*\d+[.)]?|\s*[-*+] \[.?\]?")  # of a heading, an item or a task
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_SHORTEST_TABLE_LINES = 3  # a header, its rule and a row


class GrowingText:
    """Markdown that arrives in pieces. Its finished blocks are taken once; its tail can be drawn at any moment."""

    def __init__(self) -> None:
        self._open = ""  # all that has not been taken
        self._tail_text = ""
        self._tail_html = Markup()

    def add(self, text: str) -> None:
        self._open += text

    def take_finished(self, rules: Rules, *, all_of_it: bool = False) -> Markup:
        """The HTML of the blocks that nothing to come can change. They are not given again."""
        end = len(self._open) if all_of_it else _finished_length(self._open)
        finished, self._open = self._open[:end], self._open[end:]
        if finished:
            self._tail_text, self._tail_html = "", Markup()
        return render(finished, rules) if finished.strip() else Markup()

    def tail(self, rules: Rules) -> Markup:
        """The HTML of what has not been taken, without syntax that is still half written."""
        text = _presentable(self._open)
        if text != self._tail_text:
            self._tail_html = self._tail_without_parsing(text) or render(text, rules)
            self._tail_text = text
        return self._tail_html

    def _tail_without_parsing(self, text: str) -> Markup | None:
        """The tail's HTML if `text` only adds plain words to its last line, as most deltas do."""
        before, html = self._tail_text, self._tail_html
        added = text.removeprefix(before)
        if not text.startswith(before) or not _PLAIN.fullmatch(added):
            return None
        if not before:
            return Markup("<p>{}</p>").format(text) if text[0].isalpha() else None
        ending = _LAST_WORD.search(html)
        if not ending or ending[1] != before[-1]:
            return None
        return Markup(f"{html[: ending.end(1)]}{escape(added)}{html[ending.end(1) :]}")


def _finished_length(text: str) -> int:
    """How much of the text is finished blocks. One ends at a blank line, if the next line cannot continue it."""
    finished = position = 0
    after_blank = in_list = False
    for line, in_code in scan_lines(text):
        is_item = bool(LIST_ITEM.match(line) or _MAY_START_AN_ITEM.fullmatch(line))
        may_continue = not line[:1].strip() or line.startswith(">") or (in_list and is_item)
        if after_blank and not may_continue:
            finished, in_list = position, False
        in_list = in_list or (is_item and not in_code)
        after_blank = not line.strip() and not in_code
        position += len(line) + 1
    return finished


def _presentable(text: str) -> str:
    """The tail without syntax that is still half written."""
    if open_fence(text):
        return _UNFINISHED_FENCE.sub("", text)
    lines = text.rstrip().split("\n")
    if _MARKER_ALONE.fullmatch(lines[-1]) and lines[-1].strip("`~ "):
        lines.pop()
    lines = _without_unfinished_table(lines)
    if lines and not _FENCE.fullmatch(lines[-1]):
        lines[-1] = _with_marks_closed(lines[-1])
    return "\n".join(lines)


def _without_unfinished_table(lines: list[str]) -> list[str]:
    """The lines, less those at the end that start with a bar but are not yet a table."""
    start = len(lines)
    while start and lines[start - 1].lstrip().startswith("|"):
        start -= 1
    table = lines[start:]
    if len(table) >= _SHORTEST_TABLE_LINES and TABLE_RULE.match(table[1]):
        return lines
    return lines[:start]


def _with_marks_closed(line: str) -> str:
    """The line with its open emphasis and inline code closed. A mark with nothing after it yet is dropped."""
    opened: list[str] = []
    line = line.rstrip("*~_ ")
    item = LIST_ITEM.match(line)
    for found in _EMPHASIS.finditer(line, item.end() if item else 0):
        mark, after = found["mark"], line[found.end() :]
        if not mark:
            continue
        if mark.startswith("`"):  # all the rest is code
            line = line + mark if after.strip() else line[: found.start()].rstrip("*~_ ")
            break
        if opened and opened[-1] == mark:
            opened.pop()
        elif after[:1].strip():
            opened.append(mark)
    return line + "".join(reversed(opened))
