"""Renders a growing answer cheaply: finished blocks once, the open tail on demand."""

import re

from markupsafe import Markup, escape

from cloneapp.markup import INLINE_CODE, LIST_ITEM, TABLE_RULE, open_fence, scan_lines
from cloneapp.rendering.safe_html import Rules, render

_MAY_START_AN_ITEM = re.compile(r"[-*+]|\d+[.)]?")
_PLAIN = re.compile(r"(?:[^\W_]|[ ,;!?'’()%€$、。]|\.(?!\w))+")
_LAST_WORD = re.compile(r"([\w,.、。])(?:\s*</(?:p|li|ul|ol|blockquote)>)+$")
_EMPHASIS = re.compile(rf"{INLINE_CODE}|\\.|(?P<mark>\*\*|~~|`+|\*|(?<!\w)__?|__?(?!\w))")


class GrowingText:
    def __init__(self) -> None:
        self._open = ""
        self._last_tail = "", Markup()

    def add(self, text: str) -> None:
        self._open += text

    def take_finished(self, rules: Rules, *, all_of_it: bool = False) -> Markup:
        """The blocks that nothing to come can change."""
        end = len(self._open) if all_of_it else _finished_length(self._open)
        finished, self._open = self._open[:end], self._open[end:]
        self._last_tail = ("", Markup()) if finished else self._last_tail
        return render(finished, rules) if finished.strip() else Markup()

    def tail(self, rules: Rules) -> Markup:
        text, (before, html) = _presentable(self._open), self._last_tail
        added = text.removeprefix(before)
        # Most deltas only add plain words to the last line, which needs no parser.
        if not before and _PLAIN.fullmatch(text) and text[0].isalpha():
            html = Markup("<p>{}</p>").format(text)
        elif added != text and _PLAIN.fullmatch(added) and (end := _LAST_WORD.search(html)) and before[-1] == end[1]:
            html = Markup(f"{html[: end.end(1)]}{escape(added)}{html[end.end(1) :]}")
        elif text != before:
            html = render(text, rules)
        self._last_tail = text, html
        return html


def _finished_length(text: str) -> int:
    """A block is over when a blank line is followed by a line that cannot continue it."""
    finished = position = 0
    after_blank = in_list = False
    for line, in_code in scan_lines(text):
        is_item = bool(LIST_ITEM.match(line) or _MAY_START_AN_ITEM.fullmatch(line))
        if after_blank and line[:1].strip() and not line.startswith(">") and not (in_list and is_item):
            finished, in_list = position, False
        in_list = in_list or (is_item and not in_code)
        after_blank = not line.strip() and not in_code
        position += len(line) + 1
    return finished


def _presentable(text: str) -> str:
    """The tail without syntax that is still half written."""
    if open_fence(text):
        return re.sub(r"\n[ `~]*$", "", text)
    lines = text.rstrip().split("\n")
    if re.fullmatch(r"[-*+#>=`~_ ]*|\s*\d+[.)]?|\s*[-*+] \[.?\]?", lines[-1]) and lines[-1].strip("`~ "):
        lines.pop()
    table = len(lines)
    while table and lines[table - 1].lstrip().startswith("|"):
        table -= 1
    if len(lines) - table < 3 or not TABLE_RULE.match(lines[table + 1]):
        del lines[table:]
    if lines and not re.fullmatch(r"\s*(`{3,}|~{3,})", lines[-1]):
        lines[-1] = _closed(lines[-1])
    return "\n".join(lines)


def _closed(line: str) -> str:
    opened: list[str] = []
    line = line.rstrip("*~_ ")
    item = LIST_ITEM.match(line)
    for found in _EMPHASIS.finditer(line, item.end() if item else 0):
        mark = found["mark"]
        if mark and mark.startswith("`"):
            line = f"{line}{mark}" if line[found.end() :].strip() else line[: found.start()].rstrip("*~_ ")
            break
        if mark and opened[-1:] == [mark]:
            opened.pop()
        elif mark and line[found.end() : found.end() + 1].strip():
            opened.append(mark)
    return line + "".join(reversed(opened))
