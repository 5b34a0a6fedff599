"""Sets the owner's words in a reply's Markdown: a line as plain text, or a written answer with its code and links."""

import re

from cloneapp.answering.quotes.answers import markdown_of
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.sections import windows
from cloneapp.markup import INLINE_CODE, close_fences, scan_lines

_MOST_CHARS = 8000  # the source's link leads to the rest
_DEFINITION = re.compile(r"^ {0,3}\[(?P<name>[^\[\]^\n]{1,200})\]: +<?(?P<address>[^\s>]+).*$", re.M)
_BRACKETS = re.compile(
    rf"(?P<kept>\\.|{INLINE_CODE})|\[(?P<label>[^\[\]\n]{{1,300}})\](?:\[(?P<name>[^\[\]\n]{{0,200}})\])?+(?!\()"
)
_INLINE_MARK = re.compile(
    r"(?P<kept>`[^`]*`|https?://[^\s\[]+)"
    r"|\[(?=\d)|\\(?=[^\w\s]|_)"  # a citation, or an escape
    r"|(?<=\S)\*|\*(?=\S)|(?<![^\W_])_|_(?![^\W_])"  # emphasis
)
_BLOCK_MARK = re.compile(r"^(\d+(?=[.)] )|(?=[#>+*-]))")


def literal(text: str) -> str:
    """A line of text, escaped so that it is not read as a citation, emphasis, a heading or a list."""
    escaped = _INLINE_MARK.sub(lambda found: found["kept"] or f"\\{found[0]}", text)
    return _BLOCK_MARK.sub(r"\1\\", escaped)


def quotation(answer: Passage, citation: str) -> str:
    """The answer as a block quotation, under its own question, since "Yes." is true only of that."""
    whole = markdown_of(answer)
    shown = close_fences(next(windows(whole, _MOST_CHARS, 0), ""))
    if len(whole) > _MOST_CHARS:
        shown += "\n\n…"
    addresses = {found["name"].lower(): found["address"] for found in _DEFINITION.finditer(answer.document.body)}
    lines = [f"**{_prose(answer.section.heading, addresses={})}**", ""]
    lines += [line if in_code else _prose(line, addresses) for line, in_code in scan_lines(shown)]
    text = "\n".join(lines).rstrip()
    ends_a_block = text.endswith(("```", "~~~", "|"))  # code or a table, whose last line must stay as it is
    text += f"\n\n{citation}" if ends_a_block else f" {citation}"
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def _prose(line: str, addresses: dict[str, str]) -> str:
    """Links by reference are written out, and a number in brackets is kept from reading as a citation."""

    def rewritten(found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        if address := addresses.get((found["name"] or found["label"]).lower()):
            return f"[{found['label']}]({address})"
        return re.sub(r"(?=\[\d)", r"\\", found[0])

    return "" if _DEFINITION.match(line) else _BRACKETS.sub(rewritten, line)
