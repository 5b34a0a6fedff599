"""Reads a CV in Markdown or plain text into lines."""

import re
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.token import Token

from cloneapp.corpus import headers, prose
from cloneapp.cv.model import BODY_SIZE, BULLET, Line, join_wrapped, make_line
from cloneapp.languages.headings import kind_of

_HEADING_SIZES = {"h1": 30.0, "h2": 20.0, "h3": 14.0, "h4": 13.0, "h5": 12.0, "h6": 12.0}
_RULE = re.compile(r"[-=_*~─━═]{3,}")
_CELL_GAP = re.compile(r" {3,}|\u3000{2,}|(?<=[\d在月])\u3000")
_WRAPPED_FROM = 55  # a shorter line was ended by its author


def read_plain_text(text: str) -> list[Line]:
    """One line a paragraph or bullet, with wrapped lines joined. An underlined line is a heading."""
    lines: list[Line] = []
    above = ""
    for written in text.splitlines():
        if _RULE.fullmatch(written.strip()):
            if above and len(above) < _WRAPPED_FROM:
                lines[-1] = replace(lines[-1], size=_HEADING_SIZES["h2"], is_bold=True)
            above = ""
            continue
        line = make_line(_CELL_GAP.sub("\t", re.sub(r"^#+ ", "", written.strip())))
        if line.cells and above and _continues(above, written, in_bullet=lines[-1].is_bullet):
            *first, last = lines[-1].cells
            lines[-1] = replace(lines[-1], cells=(*first, join_wrapped(last, line.text)))
        elif line.cells:
            lines.append(line)
        above = written if line.cells else ""
    return lines


def _continues(above: str, line: str, *, in_bullet: bool) -> bool:
    """Whether `line` is the wrapped rest of the line above."""
    text = line.strip()
    if BULLET.match(text) or _CELL_GAP.search(text) or re.match(r"[^:：,.]{1,30}(?:: |：)", text):
        return False
    if in_bullet and line.startswith(" "):
        return True
    if len(above) < _WRAPPED_FROM or re.search(r"[@|]|\d{4}\)?$", above) or re.search(r"[@|]", text):
        return False
    is_cut_short = re.search(r"(?:,|\b[a-zà-ÿ]+)$", above.rstrip()) and not re.search(r"\d{4}", text)
    return text[0].islower() or bool(is_cut_short and not in_bullet and not text.isupper())


def read_markdown(text: str) -> list[Line]:
    """The visible text. Of the header, only the name is read; comments and private text go, as in a post."""
    header, body = headers.parse(text, bare=False)
    lines = [make_line(header.text("name", "author"), size=_HEADING_SIZES["h1"] + 1)]
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(prose.clean(body))
    row: list[str] = []
    for index, token in enumerate(tokens):
        if token.type == "tr_close":
            is_column_header = (
                tokens[index - 1].tag == "th" and not kind_of(row[0]) and not re.search(r"\d", "".join(row))
            )
            if not is_column_header:
                lines.append(make_line("\t".join(row)))
            row = []
        elif token.type in ("fence", "code_block"):
            lines += read_plain_text(token.content)
        elif token.type == "inline" and tokens[index - 1].tag in ("td", "th"):
            row.append(_visible_text(token))
        elif token.type == "inline":
            lines += _block_lines(token, tokens[index - 1].tag, is_bullet=tokens[index - 2].type == "list_item_open")
    return lines


def _block_lines(inline: Token, tag: str, *, is_bullet: bool) -> list[Line]:
    text = _visible_text(inline)
    if tag in _HEADING_SIZES:
        return [make_line(text, size=_HEADING_SIZES[tag], is_bold=True)]
    if is_bullet:
        return [make_line(text.replace("\n", " "), is_bullet=True)]
    lines = read_plain_text(text)
    if lines and re.match(r"\*\*[^*:：]+\*\*(?! ?[:：])", inline.content):
        lines[0] = replace(lines[0], size=BODY_SIZE, is_bold=True)
    return lines


def _visible_text(inline: Token) -> str:
    """The text without emphasis or images. A link's address follows its label."""
    text, address, label_start = "", "", 0
    for child in inline.children or ():
        if child.type in ("text", "code_inline"):
            text += child.content
        elif child.type in ("softbreak", "hardbreak"):
            text += "\n"
        elif child.type == "link_open":
            address, label_start = str(child.attrs["href"]), len(text)
        elif child.type == "link_close":
            text = text[:label_start] + with_address(text[label_start:], address)
    return text


def with_address(label: str, address: str) -> str:
    """A link as text: its address alone when the label only repeats it."""
    if not address.startswith(("http://", "https://", "mailto:")):
        return label
    address = address.removeprefix("mailto:")
    if "." in label and label.strip().lower() in address.lower():
        return address
    return f"{label} ({address})"
