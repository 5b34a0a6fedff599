"""Sets the owner's words in a reply's Markdown: a line as plain text, or a whole section with its code."""

import re

from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.sections import find_headings, split_windows
from cloneapp.markup import INLINE_CODE, BlockKind, close_fences, read_blocks, scan_lines

OMISSION = "[…]"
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
_HEADING_ID = re.compile(r"^(#{1,6} .*?) *\{#[^{}\n]*\}$", re.M)


def escape_line(text: str) -> str:
    """Escape a line of text, so that it is not read as a citation, emphasis, a heading or a list."""
    escaped = _INLINE_MARK.sub(lambda found: found["kept"] or f"\\{found[0]}", text)
    return _BLOCK_MARK.sub(r"\1\\", escaped)


def section_markdown(passage: Passage) -> str:
    """Return a section as the owner wrote it. A passage's own text has lost its links, and may be only a part."""
    document, section = passage.document, passage.section
    starts = {(one.heading, one.anchor) for one in document.sections}
    lines, found = document.body.split("\n"), list(find_headings(document.body))
    own = next((one for one in found if one.text == section.heading and section.anchor in ("", one.anchor)), None)
    start, level = (own.line + 1, own.level) if own else (0, 2)
    for heading in found:
        starts_a_section = not starts.isdisjoint({(heading.text, heading.anchor), (heading.text, "")})
        if heading.line >= start and (heading.level <= level or starts_a_section):
            return "\n".join(lines[start : heading.line]).strip("\n")
    return "\n".join(lines[start:]).strip("\n")


def with_inline_links(markdown: str, document: Document) -> str:
    """Write out links by reference, and keep a number in brackets from reading as a citation."""
    addresses = {found["name"].lower(): found["address"] for found in _DEFINITION.finditer(document.body)}

    def rewrite(found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        if address := addresses.get((found["name"] or found["label"]).lower()):
            return f"[{found['label']}]({address})"
        return re.sub(r"(?=\[\d)", r"\\", found[0])

    return "\n".join(
        line if in_code else "" if _DEFINITION.match(line) else _BRACKETS.sub(rewrite, line)
        for line, in_code in scan_lines(markdown)
    )


def own_words(markdown: str) -> str:
    """Return a section with a mark in place of each quotation, which is someone else's. Empty if that is all."""
    lines = markdown.split("\n")
    blocks = read_blocks(markdown)
    quoted = [
        block for block in blocks if block.kind is BlockKind.QUOTATION or lines[block.start].lstrip().startswith(">")
    ]
    if all(block in quoted or block.kind is BlockKind.HEADING for block in blocks):
        return ""
    for block in quoted:
        lines[block.start : block.end] = [f"\n{OMISSION}\n", *[""] * (block.end - block.start - 1)]
    text = re.sub(r"^[ >]*>[ ]*$", "", "\n".join(lines), flags=re.M) if quoted else markdown
    text = re.sub(rf"\n*(?:{re.escape(OMISSION)}\n\n+)+", f"\n\n{OMISSION}\n\n", f"{text}\n\n")
    return _HEADING_ID.sub(r"\1", text).strip("\n")


def end_with_citation(markdown: str, citation: str) -> str:
    text = close_fences(markdown).rstrip()
    ends_a_block = text.endswith(("```", "~~~", "|"))  # code or a table, whose last line must stay as it is
    return f"{text}\n\n{citation}" if ends_a_block else f"{text} {citation}"


def quote_block(markdown: str, citation: str) -> str:
    """Return some Markdown as a block quotation that ends with a citation."""
    return "\n".join(f"> {line}".rstrip() for line in end_with_citation(markdown, citation).split("\n"))


def quote_answer(answer: Passage, citation: str) -> str:
    """Quote a written answer under its own question, since "Yes." is true only of that."""
    whole = section_markdown(answer)
    shown = close_fences(next(split_windows(whole, _MOST_CHARS, 0), ""))
    if len(whole) > _MOST_CHARS:
        shown += f"\n\n{OMISSION}"
    markdown = f"**{escape_line(answer.section.heading)}**\n\n{with_inline_links(shown, answer.document)}"
    return quote_block(markdown, citation)
