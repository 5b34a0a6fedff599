"""Markdown's structure as markdown-it reads it: the blocks that reading and rendering agree on.

Three things differ from CommonMark, because authors indent text inside components and admonitions: indentation alone
makes code only on request, a block may start at any depth, and a heading is never underlined.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from typing import Literal, NamedTuple, cast

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

LIST_ITEM = re.compile(r"( *)([-*+]|\d{1,9}[.)]) +")
INLINE_CODE = r"(?<!`)(?P<ticks>`{1,4})(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)"
TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ |:-]+$")

_CODE_INDENT = 4
_STEPS_PER_CHARACTER = 20
_MAX_STEPS = 800_000  # 2 MB of ordinary posts take about a third of this
_STEPS_PER_TOKEN = 3
_CHUNK_CHARS = 400
_TOP_LEVEL_START = re.compile(r"\n\n(?=[^\s>])")
_MAY_INTERRUPT = re.compile(r"[-`~>*+_#\d]|.*\|")
_OWNS_INDENTED_LINES = re.compile(r"^(?:[<{ \t]|!!!|\?\?\?|=== |::|(?:[-*+]|\d+[.)]) )", re.M)


class BlockKind(Enum):
    """What a block is. Anything inside a blockquote is a quotation, apart from code."""

    PARAGRAPH = "paragraph"
    ITEM = "item"  # the paragraph that opens a list item
    HEADING = "heading"
    HEADER_ROW = "header row"
    ROW = "row"
    QUOTATION = "quotation"
    CODE = "code"


class Block(NamedTuple):
    """The lines from `start` up to `end`. It holds no text, so it is cheap to keep."""

    kind: BlockKind
    start: int
    end: int
    fence: str = ""  # the backticks or tildes that open code; none for indented code
    is_open: bool = False  # the fence is never closed


class _OutOfSteps(Exception):
    """The parser has used all the steps that a text of this length is allowed."""


class _MeteredState(StateBlock):
    """Counts the parser's work, since some runs of quotations and tables take it quadratic time."""

    steps_left = 0
    in_fence = False
    has_indented_code = False

    def is_code_block(self, line: int) -> bool:
        self.steps_left -= 1  # nearly every rule asks this, of each line that it tries
        if self.steps_left < 0:
            raise _OutOfSteps
        return self.in_fence and self.sCount[line] - self.blkIndent >= _CODE_INDENT

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        self.steps_left -= _STEPS_PER_TOKEN
        if self.steps_left < 0:
            raise _OutOfSteps
        return super().push(ttype, tag, nesting)


# The next four functions replace block rules of markdown-it, and have their signature.


def _parse_indented_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse indented lines as code, unless they belong to the HTML, component or admonition above them."""
    margin = state.blkIndent + _CODE_INDENT
    if not cast(_MeteredState, state).has_indented_code or state.sCount[start] < margin:
        return False
    above = state.src[max(0, state.bMarks[start] - 2000) : state.bMarks[start]]
    if above and not above.rstrip(" \t").endswith("\n"):  # after a `>`
        return False
    if start and not state.isEmpty(start - 1):
        return False
    if _OWNS_INDENTED_LINES.search(above.rstrip().rpartition("\n\n")[2]):
        return False
    line = last = start
    while line < end and (state.isEmpty(line) or state.sCount[line] >= margin):
        if not state.isEmpty(line):
            last = line
        line += 1
    state.line = last + 1
    state.push("code_block", "code", 0).map = [start, state.line]
    return True


def _parse_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse CommonMark's fence. One that is indented further ends where its indentation does, as in a list item."""
    if not state.src.startswith(("```", "~~~"), state.bMarks[start] + state.tShift[start]):
        return False
    state = cast(_MeteredState, state)
    margin = state.blkIndent
    if state.sCount[start] - margin >= _CODE_INDENT:
        state.blkIndent = state.sCount[start]
    state.in_fence = True
    found = rules_block.fence(state, start, end, silent)
    state.in_fence = False
    state.blkIndent = margin
    return found


def _parse_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse GitHub's table. Most lines are ruled out first, which is only for speed."""
    has_bar = state.src.find("|", state.bMarks[start], state.eMarks[start]) >= 0
    return has_bar and rules_block.table(state, start, end, silent)


def _parse_paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse CommonMark's paragraph, which another block may interrupt at any indentation."""
    rules = state.md.block.ruler.getRules("paragraph")
    parent = state.parentType
    state.parentType = "paragraph"
    line = start + 1
    while line < end and not state.isEmpty(line):
        is_lazy = state.sCount[line] < 0
        may_interrupt = not is_lazy and _MAY_INTERRUPT.match(state.src, state.bMarks[line] + state.tShift[line])
        if may_interrupt and any(rule(state, line, end, True) for rule in rules):
            break
        line += 1
    state.line = line
    state.parentType = parent
    state.push("paragraph", "p", 0).map = [start, line]
    return True


def _make_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 60})
    parser.enable("table").disable(["html_block", "lheading", "reference"])
    parser.block.ruler.at("code", _parse_indented_code)
    parser.block.ruler.at("fence", _parse_fence, {"alt": ["paragraph", "blockquote", "list"]})
    parser.block.ruler.at("table", _parse_table, {"alt": ["paragraph"]})
    parser.block.ruler.at("paragraph", _parse_paragraph)
    parser.block.ruler.getRules("")  # compiles them, before threads share the parser
    return parser


_PARSER = _make_parser()
_OUTLINE_KINDS = (BlockKind.HEADING, BlockKind.CODE)
_KIND_OF_TOKEN = {"paragraph": BlockKind.PARAGRAPH, "heading_open": BlockKind.HEADING, "tr_open": BlockKind.ROW}


@lru_cache(maxsize=16)
def read_blocks(text: str, *, indented_code: bool = False) -> tuple[Block, ...]:
    """Return the blocks of `text`, in order.

    Whatever the parser runs out of steps for counts as a quotation, so that it is never taken for the author's words.
    """
    state = _MeteredState(text + "\n", _PARSER, {}, [])
    state.has_indented_code = indented_code
    state.steps_left = min(_MAX_STEPS, (len(text) + 100) * _STEPS_PER_CHARACTER)
    with suppress(_OutOfSteps):
        _PARSER.block.tokenize(state, 0, state.lineMax)
    blocks = list(_convert_tokens(state.tokens))
    read_to = blocks[-1].end if blocks else 0
    if state.steps_left < 0 and read_to < state.lineMax:
        blocks.append(Block(BlockKind.QUOTATION, read_to, state.lineMax))
    return tuple(blocks)


def _convert_tokens(tokens: list[Token]) -> Iterator[Block]:
    quote_depth, previous = 0, ""
    for token in tokens:
        start, end = token.map or (0, 0)
        if token.tag == "blockquote":
            quote_depth += token.nesting
        elif token.type == "fence":
            is_open = token.content.count("\n") == end - start - 1
            yield Block(BlockKind.CODE, start, end, fence=token.markup, is_open=is_open)
        elif token.type == "code_block":
            yield Block(BlockKind.CODE, start, end)
        elif kind := _KIND_OF_TOKEN.get(token.type):
            if quote_depth:
                kind = BlockKind.QUOTATION
            elif previous == "thead_open":
                kind = BlockKind.HEADER_ROW
            elif previous == "list_item_open" and kind is BlockKind.PARAGRAPH:
                kind = BlockKind.ITEM
            yield Block(kind, start, end)
        previous = token.type


def iter_blocks(text: str) -> Iterator[Block]:
    """Yield the blocks of `read_blocks`, parsed a chunk at a time, so that a caller that stops early saves the rest."""
    start = lines_before = 0
    while start < len(text):
        end = _find_top_level_start(text, start + _CHUNK_CHARS)
        blocks = read_blocks(text[start:end])
        if blocks and blocks[-1].is_open:
            end, blocks = len(text), read_blocks(text[start:])
        for block in blocks:
            yield block._replace(start=block.start + lines_before, end=block.end + lines_before)
        lines_before += text.count("\n", start, end)
        start = end


def _find_top_level_start(text: str, position: int) -> int:
    """Return where a line next starts at the margin after a blank one. Only an open fence reaches across that."""
    found = _TOP_LEVEL_START.search(text, position)
    return found.end() if found else len(text)


@lru_cache(maxsize=4)
def read_outline(text: str) -> tuple[Block, ...]:
    """Return the headings and the fenced code, at a fraction of the cost of all the blocks.

    Whether a line is a heading depends only on fences, so the parser is spared the other lines after the last fence.
    """
    last_fence = max(text.rfind("```"), text.rfind("~~~"))
    start = _find_top_level_start(text, last_fence) if last_fence >= 0 else 0
    blocks = read_blocks(text[:start])
    if blocks and blocks[-1].is_open:
        start, blocks = len(text), read_blocks(text)
    return (*(block for block in blocks if block.kind in _OUTLINE_KINDS), *_scan_headings(text, start))


def _scan_headings(text: str, start: int) -> Iterator[Block]:
    for number, line in enumerate(text[start:].split("\n"), text.count("\n", 0, start)):
        words = line.lstrip(" \t")
        if words.startswith("#") and _opens_heading(words[:7]):
            yield Block(BlockKind.HEADING, number, number + 1)


@lru_cache(maxsize=256)
def _opens_heading(characters: str) -> bool:
    return rules_block.heading(StateBlock(characters, _PARSER, {}, []), startLine=0, endLine=1, silent=True)


def find_fences(text: str) -> list[Block]:
    """Return the blocks of fenced code."""
    if "```" not in text and "~~~" not in text:
        return []
    return [block for block in read_outline(text) if block.kind is BlockKind.CODE]


def scan_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Return each line, and whether it belongs to a code fence."""
    in_code = {number for block in find_fences(text) for number in range(block.start, block.end)}
    return ((line, number in in_code) for number, line in enumerate(text.split("\n")))


def make_closing_line(opening_line: str, fence: str) -> str:
    """Return the line that closes a fence, inside the same quotations and list items as the line that opens it."""
    return re.sub(r"[^>\t]", " ", opening_line.partition(fence)[0]) + fence


def find_open_fence(text: str) -> str:
    """Return the line that would close the fence in which `text` ends. Empty if it ends in none."""
    text = text.rstrip()
    last = next(reversed(find_fences(text)), None)
    if not last or not last.is_open or last.end <= text.count("\n"):
        return ""
    return make_closing_line(text.split("\n")[last.start], last.fence)


def close_fences(text: str) -> str:
    """Add a closing line to each fence that only its container, or the text's end, had closed."""
    left_open = [block for block in find_fences(text) if block.is_open]
    if not left_open:
        return text
    lines = text.split("\n")
    for block in left_open:
        last = next(number for number in reversed(range(block.start, block.end)) if lines[number].strip())
        lines[last] += "\n" + make_closing_line(lines[block.start], block.fence)
    return "\n".join(lines)


def split_cells(row: str) -> list[str]:
    """Return the cells of a table's row."""
    inner = row.strip().removeprefix("|")
    found = [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]
    return found if found[-1] else found[:-1]


def split_finished(text: str) -> tuple[str, str]:
    """Split a growing answer into its finished blocks and the rest, for a page that cannot take a block back.

    A block ends at a blank line, if the next line cannot continue it.
    """
    finished = position = 0
    after_blank = in_list = False
    for line, in_code in scan_lines(text):
        is_item = bool(LIST_ITEM.match(line))
        may_continue = not line[:1].strip() or line.startswith(">") or (in_list and is_item)
        if after_blank and not may_continue:
            finished, in_list = position, False
        in_list = in_list or (is_item and not in_code)
        after_blank = not line.strip() and not in_code
        position += len(line) + 1
    return text[:finished], text[finished:]
