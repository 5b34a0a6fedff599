"""Quotes an answer that the owner wrote, whole, with its code, lists and links."""

import re

from cloneapp.answering.quotes.answers import markdown_of
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.sections import windows
from cloneapp.markup import INLINE_CODE, close_fences, scan_lines

_LONGEST = 8000  # characters; the source's link leads to the rest
_DEFINITION = re.compile(r"^ {0,3}\[(?P<name>[^\[\]^\n]{1,200})\]: +<?(?P<address>[^\s>]+).*$", re.M)
_BRACKETS = re.compile(
    rf"(?P<kept>\\.|{INLINE_CODE})|\[(?P<label>[^\[\]\n]{{1,300}})\](?:\[(?P<name>[^\[\]\n]{{0,200}})\])?+(?!\()"
)


def quotation(answer: Passage, citation: str) -> str:
    """The answer as a block quotation, under its own question, since "Yes." is true only of that."""
    whole = markdown_of(answer)
    shown = close_fences(next(windows(whole, _LONGEST, 0), "")) + ("\n\n…" if len(whole) > _LONGEST else "")
    addresses = {found["name"].lower(): found["address"] for found in _DEFINITION.finditer(answer.document.body)}
    lines = [f"**{_prose(answer.section.heading, {})}**", ""]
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
