"""Rewrites CommonMark habits, which models and authors share, into what Python-Markdown reads."""

import re

from cloneapp.markup import LIST_ITEM, BlockKind, close_fences, read_blocks

_MAX_DEPTH = 8
_INDENT = "    "


def adapt(text: str) -> str:
    """Close open fences, set lists, headings, tables and code apart from prose, and nest lists by four spaces."""
    text = close_fences(text.expandtabs(4))
    blocks = read_blocks(text)
    code = [block for block in blocks if block.kind is BlockKind.CODE]
    inside_code = {number for block in code for number in range(block.start + 1, block.end)}
    opening_code = {block.start for block in code}
    needing_blank_line = {block.start for block in blocks if block.kind in (BlockKind.HEADER_ROW, BlockKind.HEADING)}
    after_code = {block.end for block in code}
    writer = _Writer()
    for number, line in enumerate(text.split("\n")):
        if number in inside_code:
            writer.add_code(line)
            continue
        if number in after_code and line.strip() and not line.lstrip().startswith(">"):
            writer.set_apart()
        if number in opening_code:
            writer.open_code(line)
        elif number in needing_blank_line:
            writer.set_apart()
            writer.add(line)
        else:
            writer.add(line)
    return "\n".join(writer.lines)


def _measure_indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


class _Writer:
    """Collects lines, each indented by four spaces for every list item that it is in."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._items: list[int] = []  # the indent of each open list item, as written
        self._is_item_long = False  # the last item has more than one block
        self._code_shift = 0

    def set_apart(self) -> None:
        """End the last block with a blank line, unless it has one."""
        if self.lines and self.lines[-1].strip():
            self.lines.append("")

    def add(self, line: str) -> None:
        item = LIST_ITEM.match(line)
        is_rule = re.fullmatch(r"[-* ]+", line)
        is_indented_code = not self._items and _measure_indent(line) >= len(_INDENT)
        if item and not is_rule and not is_indented_code:
            self._add_item(line, item)
        elif line.strip():
            self._add_text(line)
        else:
            self.lines.append("")

    def open_code(self, line: str) -> None:
        """Add the first line of a block of code, and note how far its other lines must move with it."""
        line = re.sub(r"([`~]{3,}+) *+([\w+#-]*+).*", r"\1\2", line, count=1)  # only a bare language is understood
        if item := LIST_ITEM.match(line):  # Python-Markdown finds no fence on a marker's own line
            self._add_item(f"{item[0]}&#8203;", item)
            line = " " * item.end() + line[item.end() :]
        self.set_apart()
        self._add_text(line)
        self._code_shift = _measure_indent(self.lines[-1]) - _measure_indent(line)

    def add_code(self, line: str) -> None:
        if self._code_shift >= 0:
            self.lines.append(" " * self._code_shift + line)
        else:
            self.lines.append(line[min(-self._code_shift, _measure_indent(line)) :])

    def _add_item(self, line: str, item: re.Match[str]) -> None:
        if not self._items or self._is_item_long:
            self.set_apart()
        self._is_item_long = False
        indent = _measure_indent(line)
        while self._items and indent < self._items[-1] + 2:
            self._items.pop()
        self._items = [*self._items[: _MAX_DEPTH - 1], indent]
        marker = item[2].replace(")", ".")
        self.lines.append(f"{_INDENT * (len(self._items) - 1)}{marker} {line[item.end() :]}")

    def _add_text(self, line: str) -> None:
        if self.lines and not self.lines[-1]:
            self._is_item_long = True
            while self._items and _measure_indent(line) <= self._items[-1]:
                self._items.pop()
        self.lines.append(_INDENT * len(self._items) + line.lstrip(" ") if self._items else line)
