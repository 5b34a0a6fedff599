"""Reduces a post to plain Markdown: no comments, templates or components, and code left alone."""

import html
import re
import string
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, repeat
from urllib.parse import quote

from cloneapp.corpus.code import hold_code, restore_code
from cloneapp.corpus.privacy import remove_private_wrappers
from cloneapp.corpus.tags import (
    OMISSION,
    QUOTE_END,
    QUOTE_START,
    convert_references,
    convert_shortcodes,
    convert_tags,
    mark_quotes,
)
from cloneapp.markup import INLINE_CODE, LIST_ITEM, TABLE_RULE, BlockKind, iter_blocks, scan_lines, split_cells

_SYMBOLS = (string.digits + string.punctuation).encode()
_KRAMDOWN_ID = re.compile(r"^(#{1,6} .{1,500}?)\n?\{: *+(?=#)", re.M)
_MODULE_LINE = re.compile(
    r"""^(?:import\ (?:[\w*\s{},]{1,500}?\ from\ )?["'][^"'\n]+["'];?[\ \t]*$
         |export\ (?:const|let|default|function)\ .*(?:\n.+)*)""",
    re.M | re.X,
)
_QUOTE_BOX = re.compile(
    r"^(?:!!!|\?\?\?\+?) +(?:quote|cite)\b.*((?:\n++[ \t]+.*)+)|^:{2,}+[ {.]*+[\w-]{0,30}quot.*((?:\n(?!::).*)+)",
    re.M | re.I,
)
_REWRITES = [  # each is tried only on a text that holds its clue, for speed
    (clue, re.compile(pattern, re.M), replacement)
    for clue, pattern, replacement in (
        ("data:", r"data:[\w/+.-]+(?:;[\w=-]+)*,[^\s)\"'>]*", ""),
        ("](", r"!\[[^\[\]\n]{0,500}\]\(\s*\)", ""),
        ("](", r"\[([^\[\]\n]{0,500})\]\(\s*\)", r"\1"),
        ("![[", r"!\[\[([^\[\]|\n]{1,300}\.(?i:png|jpe?g|gif|webp|avif))(?:\|[^\[\]\n]*)?\]\]", r"![](<\1>)"),
        ("![[", r"!\[\[[^\[\]\n]{1,300}\]\]", ""),
        ("[[", r"\[\[(?:[^\[\]|\n]{1,300}\|)?([^\[\]|\n]{1,300})\]\](?!\()", r"\1"),
        ("::", r"^[ \t]*+:{2,}+[A-Za-z][\w-]*+(?:\{.*\})?\n[ \t]*+---\n(?:.+\n){1,30}?[ \t]*+---$", ""),
        ("::", r"^[ \t]*+::(?:[A-Za-z][\w-]*+(?:\[.*\])?(?:\{.*\})?)?[ \t]*+$", ""),
        ("]{", r"\[([^\[\]\n]{1,500}+)\]\{[.#][^{}\n]{1,200}+\}", r"\1"),
        ("{", r"^\{ ?[.#][^{}\n]{1,200}+\}$|(?<=\))\{ ?(?:[.#]|\w{1,20}=)[^{}\n]{1,200}+\}", ""),
        ("#", r"^( {0,3}#{1,6})[\u3000\xa0]++", r"\1 "),
        (":::", r"^[ \t]*+:{3,}.*$", ""),
        ("!!! ", r"^[ \t]*+!!! .*$", ""),
        ("[TOC]", r"^\[TOC\]$", ""),
        ("@[", r"^@\[\w+\]\(.*\)$", ""),
        ("\n==", r"^(?![-*+>#|] )(\S.{0,200})\n=={1,}[ \t]*$", r"# \1"),
        ("\n--", r"(?<=\n\n)(?![-*+>#|\0])(\S.{0,200})\n--{1,}[ \t]*$", r"## \1"),
        ("\n", r"\n[ \t]++$", "\n"),
        ("\n\n\n", r"\n\n\n++", "\n\n"),
    )
]
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}+\)){0,1000}+\)"
_LINK = re.compile(
    rf"(?P<code>\\[\\`\[\]!]|{INLINE_CODE})|!\[(?:\\.|[^\[\]\n]){{0,500}}+\]{_TARGET}|\[\^[^\[\]\n]{{1,50}}+\]:?"
    r"|\[(?P<touches_name>(?<=[A-Za-z0-9_)\]]\[))?+(?P<label>(?:[^\[\]]|\[[^\[\]\n]{0,200}+\]){0,500}+)\]"
    rf"(?:{_TARGET}|(?(touches_name)(?!)|\[[^\[\]\n]{{0,100}}+\]))"  # `grid[i][0]` is no reference link
    r"|^ {0,3}\[[^\[\]\n]{1,200}+\]: +\S+(?: +[\"'(].*)?$",
    re.M,
)
_DECORATION = re.compile(
    rf"\\(?P<escaped>[^\w\s]|_)|(?P<code>{INLINE_CODE})|~~[^~\n]{{1,500}}+~~|\*\*|(?<![\w*])[*_](?=[^\s*_])|(?<=[^\s*_])[*_](?![\w*])"
    r"|(?<![A-Za-z0-9_$)\]])(?:\[\d{1,3}\])++|<(?=https?://)|(?<=\S)>(?=\s|$)(?<![A-Za-z>=-]>)"
)
_SENTENCE_END = re.compile(r"""(?<![.!?…])[.!?…]++["”»)]*+\s+(?=[^a-zà-ÿ])|[。！？．]+[」』）]*\s*""")
_ABBREVIATION = re.compile(
    r"\b(?:e\.g|i\.e|etc|vs|cf|et al|[Ff]ig|[Ee]q|[Vv]ol|pp|Mr|Mrs|Ms|Dr|Prof|St|Inc|approx|env|[A-Z]|[BM]\.?Sc|Ph\.D)"
    r"\.\s+$"
)
_ONLY_AN_OMISSION = re.compile(rf"{OMISSION.pattern}|\[{OMISSION.pattern}\]\(\S*\)")
_WIDE = r"[\u3000-\u9fff\uff00-\uffef]"


def clean(body: str, *, mdx: bool = False, links_by_name: bool = False) -> str:
    """Return the Markdown that the clone may use and show: nothing private, `>` before quotations, and all code fenced.

    Without `links_by_name` a wikilink leaves only its label: it may name a private note, and a persona is sent whole.
    """
    text, held = hold_code("\n\n" + body, indented_code=not mdx)
    text = _KRAMDOWN_ID.sub(r"\1 {", remove_private_wrappers(text))
    if links_by_name:
        text = convert_references(text)
    text = _QUOTE_BOX.sub(rf"{QUOTE_START}\1\2{QUOTE_END}", text)
    text = convert_shortcodes(_MODULE_LINE.sub("", text))
    text = convert_tags(text)
    if mdx:
        text = re.sub(r"(?<![\\$])\{(?![#.])[^{}\n]{0,500}+\}", "", text)
    for clue, pattern, replacement in _REWRITES:
        if clue in text:
            text = pattern.sub(replacement, text)
    text = re.sub(r"&(?!lt;|gt;)#?\w{2,8};", lambda entity: html.unescape(entity[0]).strip("\0\1\2"), text)
    return restore_code(re.sub(r"\n\n\n++", "\n\n", mark_quotes(text)), held).strip("\n")


def link_omissions(body: str, url: str) -> str:
    """Make each mark of an omitted component a link to the original page, which shows it."""
    if " …]" not in body:
        return body
    target = quote(url, safe="%/:?#[]@!$&'*+,;=")
    lines = (
        line if in_code else OMISSION.sub(lambda mark: f"[{mark[0]}]({target})", line)
        for line, in_code in scan_lines(body)
    )
    return "\n".join(lines)


def clean_header_value(line: str) -> str:
    """Return a title or another header value without its comments and private wrappers, and otherwise as written."""
    return " ".join(_remove_private(line).split())


def _remove_private(line: str) -> str:
    if not re.search(r"[<{%\[]", line):
        return line
    text, held = hold_code(f" {line}", indented_code=False)  # "<template> is neat" opens no block
    return restore_code(remove_private_wrappers(text), held)


def clean_words(words: Iterable[str]) -> tuple[str, ...]:
    """Return tags or categories without what is private. A comment among them may have been split into several."""
    listed = _remove_private("\t".join(word.replace("\t", " ") for word in words))
    return tuple(filter(None, map(str.strip, listed.split("\t"))))


def unlink_lines(scanned: Iterable[tuple[str, bool]]) -> str:
    """Join lines from `scan_lines`, without images or link targets, since addresses are noise to search."""
    lines = (line if in_code or "[" not in line else _unlink_line(line) for line, in_code in scanned)
    return re.sub(r"\n\n\n++", "\n\n", "\n".join(lines)).strip("\n")


def _unlink_line(line: str) -> str:
    item = LIST_ITEM.match(line)
    if item and (only := _LINK.fullmatch(line.rstrip(), item.end())) and only["label"] and "://" in only[0]:
        return f"{item[0]}“{_get_label(only)}”"  # another page's title, not a sentence of the owner's
    return _LINK.sub(_get_label, line)


def _get_label(link: re.Match[str]) -> str:
    return link["code"] or _LINK.sub(_get_label, link["label"] or "")


def strip_markdown(line: str) -> str:
    """Return one line without its Markdown or its struck-out words. Inline code keeps its backticks."""
    bare = _DECORATION.sub(lambda found: found["escaped"] or found["code"] or "", unlink_lines([(line, False)]))
    return " ".join(html.unescape(bare).split())


def iter_own_paragraphs(markdown: str) -> Iterator[str]:
    """Yield the paragraphs, list items and table rows in the owner's voice: no quotations, code or headings."""
    return (text for _, text in _iter_own_blocks(markdown))


def _iter_own_blocks(markdown: str) -> Iterator[tuple[BlockKind, str]]:
    lines = markdown.split("\n")
    columns: list[str] = []
    for block in iter_blocks(markdown):
        written = [line.strip() for line in lines[block.start : block.end]]
        if block.kind is BlockKind.HEADER_ROW:
            columns = split_cells(written[0])
        elif block.kind is BlockKind.ROW:
            yield BlockKind.ROW, _format_row(split_cells(written[0]), columns)
        elif block.kind in (BlockKind.PARAGRAPH, BlockKind.ITEM) and not _ONLY_AN_OMISSION.fullmatch(written[0]):
            yield from _split_paragraph(written)


def _split_paragraph(lines: list[str]) -> Iterator[tuple[BlockKind, str]]:
    """Yield a paragraph's text. Lines that start with `|` are rows: a window may begin below a table's header."""
    while item := LIST_ITEM.match(lines[0]):
        lines[0] = lines[0][item.end() :]
    for is_table, group in groupby(lines, key=lambda line: line.startswith("|")):
        if is_table:
            yield from (
                (BlockKind.ROW, _format_row(split_cells(line), [])) for line in group if not TABLE_RULE.match(line)
            )
        else:
            wrapped = "\n".join(line for line in group if not line.startswith("$$") and line.strip("="))
            if wrapped:
                yield (
                    BlockKind.PARAGRAPH,
                    strip_markdown(re.sub(rf"(?<={_WIDE})\n(?={_WIDE})", "", wrapped).replace("\n", " ")),
                )


def _format_row(values: list[str], columns: list[str]) -> str:
    """Return a row as one sentence, each value after its column's name: "Tool: Go · Years: 5."."""
    names = chain((shorten(strip_markdown(name[:200]), 60) for name in columns), repeat(""))
    pairs = zip(map(strip_markdown, values), names, strict=False)
    row = " · ".join(f"{name}: {value}" if name else value for value, name in pairs if value)
    return f"{row}." if row and row[-1] not in ".!?…。！？" else row


def split_into_sentences(paragraph: str) -> list[str]:
    """Return a paragraph's sentences.

    None ends inside quotation marks: half a quotation would read as the owner's words.
    """
    found, start, seen, depth = [], 0, 0, 0
    in_straight_quotes = False
    for end in _SENTENCE_END.finditer(paragraph):
        part, seen = paragraph[seen : end.end()], end.end()
        depth = max(0, depth + sum(map(part.count, "“«「『")) - sum(map(part.count, "”»」』")))
        if part.count('"') % 2:
            in_straight_quotes = not in_straight_quotes
        if not depth and not in_straight_quotes and not _ABBREVIATION.search(part[-12:]):
            found.append(paragraph[start : end.end()].strip())
            start = end.end()
    return [sentence for sentence in [*found, paragraph[start:].strip()] if sentence]


def iter_own_sentences(markdown: str) -> Iterator[str]:
    """Yield the owner's sentences, read as they are needed. One that is wholly in quotation marks is someone else's."""
    for kind, text in _iter_own_blocks(markdown):
        for sentence in [text] if kind is BlockKind.ROW else split_into_sentences(text):
            if sentence and not re.fullmatch(r"""["“«「『].*["”»」』][.。]?""", sentence):
                yield sentence


def list_own_sentences(markdown: str) -> list[str]:
    """Return the owner's sentences as a list."""
    return list(iter_own_sentences(markdown))


def shorten(text: str, limit: int) -> str:
    """Return the text, cut after a word and marked with an ellipsis if it is longer than `limit`."""
    if len(text) <= limit:
        return text
    cut = text[:limit]
    if " " in cut[limit // 2 :]:
        cut = cut.rpartition(" ")[0]
    return cut.rstrip(" ,;:") + "…"


def estimate_tokens(text: str) -> int:
    """Estimate how many tokens a text takes.

    A token is about four Latin letters, or one Japanese character. Dates and code cost more than prose.
    """
    raw = text.encode(errors="replace")
    symbols = len(raw) - len(raw.translate(None, _SYMBOLS))
    return int(len(text) / 4 + (len(raw) - len(text)) * 0.375 + symbols * 0.4) + 1
