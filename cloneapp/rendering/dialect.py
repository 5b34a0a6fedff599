"""Rewrites CommonMark habits, which models and authors share, into what Python-Markdown reads."""

import re

from cloneapp.markup import LIST_ITEM, TABLE_RULE, close_fences, scan_lines

_MAX_DEPTH = 8


def adapt(text: str) -> str:
    """Close open fences, set lists and tables apart from prose, and nest lists by four spaces."""
    scanned = list(scan_lines(close_fences(text.expandtabs(4))))
    out: list[str] = []
    levels: list[int] = []  # the indent of each open list item, as written
    shift, was_code = 0, False

    def set_apart() -> None:
        if out and out[-1].strip():
            out.append("")

    for (line, in_code), (below, _) in zip(scanned, [*scanned[1:], ("", False)], strict=True):
        indent = len(line) - len(line.lstrip(" "))
        item = LIST_ITEM.match(line)
        if in_code and was_code:
            out.append(" " * shift + line if shift >= 0 else line[min(-shift, indent) :])
        elif item and not in_code and not re.fullmatch(r"[-* ]+", line) and (levels or indent < 4):
            if not levels:
                set_apart()
            while levels and indent < levels[-1] + 2:
                levels.pop()
            levels = [*levels[: _MAX_DEPTH - 1], indent]
            out.append("    " * (len(levels) - 1) + item[2].replace(")", ".") + " " + line[item.end() :])
        elif not line.strip():
            out.append("")
        else:
            starts_table = "|" in line and bool(TABLE_RULE.match(below))
            if starts_table or in_code:
                set_apart()
            if out and not out[-1]:
                while levels and indent <= levels[-1]:
                    levels.pop()
            shift = 4 * len(levels) - indent if levels else 0
            out.append("    " * len(levels) + line.lstrip(" ") if levels else line)
            if in_code:  # only a bare language is understood after the fence
                out[-1] = re.sub(r"([`~]{3,}) *([\w+#-]*).*", r"\1\2", out[-1])
        was_code = in_code
    return "\n".join(out)
