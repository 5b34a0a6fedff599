"""Sets code samples aside and drops comments, in one pass, since each can hold the other."""

import html
import re
import textwrap

from cloneapp.markup import INLINE_CODE, LIST_ITEM, closes, fence_mark

_OPENING = re.compile(
    rf"""(?:^|(?=[`<{{%]))(?:  # only for speed: most places can open nothing
        (?P<fence>^[ \t>]*+(?:(?:[-*+]|\d+[.)])\ +)?(?:```|~~~).*)
      | (?P<indented>(?<=\n\n)(?:\ {{4}}|\t).*(?:\n+(?:\ {{4}}|\t).*)*)
      | (?P<inline>{INLINE_CODE})
      | (?P<sample>\{{\{{[<%]\ *(?:highlight|code)\b[^}}\n]{{0,300}}(?<!/)[>%]\}}\}}
                 | \{{%-?\ *(?:highlight|codeblock|code)\b[^}}\n]{{0,300}}%\}} | <pre\b[^>]{{0,300}}>)
      | (?P<code><code\b[^>]{{0,300}}>(?P<words>[^\n]{{0,1000}}?)</code>)
      | (?P<comment><!-- | \{{\ ?/\* | \{{\{{-?\ ?/\* | \{{\#(?=[\s-]) | %% | <%\#
                  | \{{%-?\ *comment\b[^%\n]{{0,200}}%\}} | \{{\{{[<%]\ *comment\ *[>%]\}}\}}
                  | <(?:script|style|svg|template)\b(?![^>]{{0,500}}/>))
      | (?P<note>^\[(?://|comment|_?)\]:\ *(?:\#|<>).*))""",
    re.M | re.X | re.I,
)
_COMMENT_ENDS = (
    ("<!--", r"-->"),
    ("<%#", r"%>"),
    ("%%", r"%%"),
    ("{#", r"#\}"),
    ("{%", r"\{%-? *endcomment\b[^%\n]{0,200}%\}"),
    ("{{<", r"\{\{< */comment *>\}\}"),
    ("{{%", r"\{\{% */comment *%\}\}"),
    ("{", r"\*/ ?-?\}\}?"),
)
_SAMPLE_END = re.compile(r"\{\{[<%] */(?:highlight|code) *[>%]\}\}|\{%-? *end(?:highlight|code)\w* *-?%\}|</pre>", re.I)
_HELD = re.compile("\0([0-9]+)\0")


def hold_code(text: str, *, indented_code: bool) -> tuple[str, list[str]]:
    """The text with no comments and a placeholder for each code sample, and the samples."""
    text = re.sub("[\0-\x04]", "", text)  # these mark held code, quotations and hidden elements from here on
    out: list[str] = []
    held: list[str] = []
    missing: set[str] = set()  # closers known not to follow, so that no text is searched twice
    position = 0

    def find(pattern: str, start: int) -> re.Match[str] | None:
        found = None if pattern in missing else re.compile(pattern, re.I).search(text, start)
        if not found:
            missing.add(pattern)
        return found

    def hold(sample: str) -> str:
        held.append(sample)
        return f"\0{len(held) - 1}\0"

    while found := _OPENING.search(text, position):
        out.append(text[position : found.start()])
        position, opening = found.end(), found[0]
        if found["fence"] and (mark := fence_mark(opening)):
            position = _fence_end(text, position, mark)
            out.append(hold(text[found.start() : position]))
        elif found["indented"] and indented_code and _starts_code(text, found.start()):
            out.append(hold(_fenced(opening)))
        elif found["fence"] or found["indented"]:  # only looked like code: go on inside it
            position = found.start() + 1
            out.append(opening[0])
        elif found["inline"]:
            out.append(hold(opening))
        elif found["code"]:
            out.append(hold(f"`{_untagged(found['words'])}`"))
        elif found["sample"] and (end := find(_SAMPLE_END.pattern, position)):
            sample, position = text[position : end.start()], end.end()
            out.append(f"\n\n{hold(_fenced(_untagged(sample) if opening[0] == '<' else sample))}\n\n")
        elif found["comment"]:
            closer = next((c for o, c in _COMMENT_ENDS if opening.startswith(o)), f"</{opening[1:]} *>")
            if end := find(closer, position):
                position = end.end()
            elif opening == "<!--" or text[max(found.start() - 1, 0) : found.start()] in ("", "\n"):
                position = len(text)  # an unclosed comment hides the rest, as it does in a browser
            else:
                out.append(opening)
    return "".join([*out, text[position:]]), held


def restore_code(text: str, held: list[str]) -> str:
    lines = []
    for line in text.split("\n"):
        restored = _HELD.sub(lambda found: held[int(found[1])], line)
        lines.append(restored.replace("\n", "\n> ") if line.startswith("> ") else restored)
    return "\n".join(lines)


def _fence_end(text: str, position: int, mark: str) -> int:
    while position < len(text):
        end = text.find("\n", position + 1)
        line, position = (text[position:], len(text)) if end < 0 else (text[position:end], end)
        if closes(line, mark):
            break
    return position


def _starts_code(text: str, start: int) -> bool:
    """Indented lines are code unless they continue a list item or sit inside HTML."""
    block = text[max(0, start - 2000) : start].rstrip("\n").rpartition("\n\n")[2]
    return not any(LIST_ITEM.match(line) or line.startswith(("<", " ", "\t", "{", "!!!")) for line in block.split("\n"))


def _untagged(sample: str) -> str:
    return html.unescape(re.sub(r"</?(?:code|span|b|i|em|strong|a|samp|kbd)\b[^<>]*>", "", sample))


def _fenced(sample: str) -> str:
    mark = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", sample))])
    code = textwrap.dedent(sample).strip("\n")
    return f"{mark}\n{code}\n{mark}"
