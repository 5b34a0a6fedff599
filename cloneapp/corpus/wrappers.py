"""Finds the wrappers that are marked private, in each syntax that authors use, and removes them with their text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cloneapp.corpus.privacy import Mark, attributes_mark, condition_mark, is_private_word, name_mark
from cloneapp.corpus.tags import BRACES

Span = tuple[int, int]

_MARGIN = r"^[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?"
_ELEMENT = re.compile(
    rf"""<(?P<closing>/?)(?P<name>[A-Za-z][\w.:-]*+)(?=[\s/>])
         (?P<arguments>(?:[^<>={{]++|=\s*+(?:"[^"]{{0,5000}}+"|'[^']{{0,5000}}+')|{BRACES}|=){{0,40}}+|[^<>]*+)>""",
    re.X,
)
_SHORTCODE = re.compile(
    r"\{\{[<%]-?\s*+(?P<closing>/?)\s*+(?P<name>[\w./-]++)(?P<arguments>(?:(?!\{\{[<%]|[>%]\}\}).)*+)[>%]\}\}", re.S
)
_TEMPLATE_TAG = re.compile(
    r"\{%(?<!\{\{%)[-+~]?\s*+(?P<closing>/|end[-_]?)?(?P<name>\w[\w-]*+|)(?P<arguments>(?:(?!\{%|%\}).)*+)%\}", re.S
)
_OTHER_TEMPLATE_TAG = re.compile(  # Handlebars and Svelte; then Go and ERB, which close everything with `end`
    r"""\{\{?~?(?:(?P<closing>/)|\#)(?P<name>if|unless|(?<=\{\{.)\w++)\b(?P<arguments>[^{}]*+)\}\}?
      | (?:\{\{|<%)-?\s*+(?P<keyword>if|unless|range|with|define|end)\b(?P<condition>[^{}%]*+)(?:\}\}|%>)""",
    re.X,
)
_DIV = re.compile(
    _MARGIN + r"(?P<marks>:{2,}+|/{3,}+)[ \t]*+(?P<arguments>.*)(?P<properties>\n---\n(?:.+\n){1,30}?---$)?", re.M
)
_SQUARE_TAG = re.compile(r"\[(?P<closing>/?)(?P<name>\w[\w-]{0,40}+)(?P<arguments>[ =][^\[\]\n]{0,300}+)?\](?![(\[:])")
_CALLOUT = re.compile(r"^(?P<margin>[ \t>*+-]*+)(?<=[> ])\[!(?P<names>[^\]\n]{1,100})\][+-]?(?P<title>.*)", re.M)
_ADMONITION = re.compile(r"^(?P<margin>[ \t]*+)(?:!!!|\?\?\?\+?)[ \t]*+(?P<names>[^\"\n]*+)(?P<title>.*)", re.M)
_ATTRIBUTE_LIST = re.compile(r"\{(?<!\{\{)(?::(?!:)|(?= ?(?:[.#]|[\w-]{1,30}=)))(?P<arguments>[^{}\n]{1,300}+)\}")
_INLINE_DIRECTIVE = re.compile(r":(?<![\w:]:)(?P<name>[A-Za-z][\w-]{0,40}+)\[")
_DEAD_EXPRESSION = re.compile(r"\{\s*+(?:false|null|0)\s*+&&")
_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t]", re.M)
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_WRAP_NOTHING = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_DEFINING_TAGS = ("capture", "set", "setasync", "set_global", "macro")  # they keep their text, and print nothing
_NAMED_BY_SUBJECT = re.compile(r"h[1-6]|a|abbr")  # `<h2 id="private">` only names what follows
_LONGEST_SPAN = 2000  # characters searched for the `[` of `[text]{.private}`, before its whole paragraph goes


class _Tag(NamedTuple):
    start: int
    end: int
    pair: str  # the same for a tag and for the one that closes it
    closes: bool
    mark: Mark = Mark.NONE
    width: int = 0  # of a div's `:::`. Some generators let no narrower one close it.
    is_branch: bool = False  # an `else` or `elsif`, which runs to the end of its `if`


def private_spans(text: str) -> list[Span]:
    """Where the private wrappers are, by their start. They may overlap. Code must have been set aside."""
    readers = (_elements, _shortcodes, _template_tags, _other_template_tags, _divs, _square_tags)
    spans = [span for read in readers for span in _paired(list(read(text)), len(text))]
    return sorted([*spans, *_callouts(text), *_admonitions(text), *_attributed(text), *_bracketed(text)])


def without_private_wrappers(text: str) -> str:
    """The text without its private wrappers and all that they hold."""
    kept, position = [], 0
    for start, end in private_spans(text):
        kept.append(text[position:start])
        position = max(position, end)
    return "".join([*kept, text[position:]])


def _paired(tags: list[_Tag], length: int) -> Iterator[Span]:
    """The span of each marked tag, up to the tag that closes it or else to the text's `length`."""
    last_closing = {tag.pair: tag.start for tag in tags if tag.closes}
    opened: dict[str, list[_Tag]] = {}
    for tag in tags:
        stack = opened.setdefault(tag.pair, [])
        if tag.is_branch and stack:
            if not stack[-1].mark:
                stack[-1] = tag
        elif not tag.closes:
            stack.append(tag)
        elif stack and stack[-1].mark and tag.width < stack[-1].width:
            continue
        elif stack and (opening := stack.pop()).mark:
            yield opening.start, tag.end
    for tag in (tag for stack in opened.values() for tag in stack):
        if tag.mark is Mark.PRIVATE or (tag.mark and last_closing.get(tag.pair, -1) > tag.start):
            yield tag.start, length


def _elements(text: str) -> Iterator[_Tag]:
    """HTML and JSX tags."""
    for found in _ELEMENT.finditer(text):
        name, arguments = found["name"], found["arguments"]
        pair = name.lower()
        if found["closing"]:
            yield _Tag(*found.span(), pair, closes=True)
        elif arguments.endswith("/"):
            # A browser takes `<div hidden/>` for an opening tag.
            if name in ("div", "p", "span", "section") and attributes_mark(arguments, bare_words_are_flags=True):
                yield _Tag(*found.span(), pair, closes=False, mark=Mark.IF_CLOSED)
        elif pair not in _WRAP_NOTHING:
            mark = attributes_mark(arguments, bare_words_are_flags=True) if arguments else Mark.NONE
            if mark is Mark.IF_CLOSED and _NAMED_BY_SUBJECT.fullmatch(pair):
                mark = Mark.NONE
            named = name_mark(name)
            if named and "=" not in arguments and _may_be_prose(text, found):
                named = Mark.IF_CLOSED
            yield _Tag(*found.span(), pair, closes=False, mark=max(mark, named))


def _may_be_prose(text: str, tag: re.Match[str]) -> bool:
    """Whether a tag may be part of a sentence, where `Vec<Secret>` is a type and `<your-secret-key>` a blank."""
    before = text[max(0, tag.start() - 20) : tag.start()]
    starts_line = not before.rpartition("\n")[2].strip(" \t>-")
    return not starts_line and (before[-1].isalnum() or not is_private_word(tag["name"] + tag["arguments"]))


def _shortcodes(text: str) -> Iterator[_Tag]:
    """Hugo's `{{< name >}}`."""
    for found in _SHORTCODE.finditer(text):
        name, arguments = found["name"], found["arguments"]
        if found["closing"]:
            yield _Tag(*found.span(), name.lower(), closes=True)
        elif not (name + arguments).rstrip().endswith("/"):
            yield _Tag(*found.span(), name.lower(), closes=False, mark=_mark(name, arguments))


def _template_tags(text: str) -> Iterator[_Tag]:
    """The `{% name %}` of Liquid, Nunjucks and Zola."""
    always_true: list[bool] = []  # for each open `if`
    is_raw = False
    for found in _TEMPLATE_TAG.finditer(text):
        name, arguments = found["name"], found["arguments"]
        if name == "if" and found["closing"]:
            del always_true[-1:]
        elif name == "if":
            always_true.append(arguments.strip(" -~()").lower() == "true")
        elif name in ("raw", "verbatim"):
            is_raw = not found["closing"]
        if found["closing"]:
            yield _Tag(*found.span(), name.lower(), closes=True)
        elif name.lower() in _DEFINING_TAGS:
            is_one_tag = name.lower().startswith("set") and "=" in arguments.partition("|")[0]  # `{% set a = 1 %}`
            if not is_one_tag and not is_raw:
                yield _Tag(*found.span(), name.lower(), closes=False, mark=Mark.PRIVATE)
        elif name in ("else", "elsif", "elif", "elseif") and always_true:
            if always_true[-1] or condition_mark("if", arguments):
                yield _Tag(*found.span(), "if", closes=False, mark=Mark.PRIVATE, is_branch=True)
        elif not arguments.endswith("/") and name not in ("include", "assign", "render"):
            is_zola = arguments.startswith("(") and name not in ("if", "unless")  # closed by a bare `end`
            yield _Tag(*found.span(), "" if is_zola else name.lower(), closes=False, mark=_mark(name, arguments))


def _other_template_tags(text: str) -> Iterator[_Tag]:
    for found in _OTHER_TEMPLATE_TAG.finditer(text):
        closes = bool(found["closing"]) or found["keyword"] == "end"
        mark = _mark(found["name"] or found["keyword"], found["arguments"] or found["condition"] or "")
        yield _Tag(*found.span(), found["name"] or "", closes, mark)


def _mark(name: str, arguments: str) -> Mark:
    if name in ("if", "unless"):
        return condition_mark(name, arguments)
    if name == "define":
        return Mark.IF_CLOSED
    return max(name_mark(name), attributes_mark(arguments))


def _divs(text: str) -> Iterator[_Tag]:
    """Pandoc's and Docusaurus's `:::`, Nuxt's `::` and PyMdown's `///`."""
    if "::" not in text and "///" not in text:
        return
    for found in _DIV.finditer(text):
        pair, arguments = found["marks"][:3], found["arguments"].strip(": \t")
        width = len(found["marks"])
        if not arguments:
            yield _Tag(found.start(), found.end("arguments"), pair, closes=True, width=width)
            continue
        named = re.match(r"\{? *+#?([\w-]++)(?!=)", arguments)
        name = named[1] if named else ""
        properties = re.sub(r"(?m)^([\w-]++): *", r"\1=", found["properties"] or "")
        mark = max(_mark(name, arguments.replace(name, "", 1)), attributes_mark(properties))
        yield _Tag(*found.span(), pair, closes=False, mark=Mark.PRIVATE if mark else Mark.NONE, width=width)


def _square_tags(text: str) -> Iterator[_Tag]:
    """WordPress's `[private]…[/private]`. One that is never closed is only a word in brackets."""
    if "[/" not in text:
        return
    for found in _SQUARE_TAG.finditer(text):
        mark = min(_mark(found["name"], found["arguments"] or ""), Mark.IF_CLOSED)
        yield _Tag(*found.span(), found["name"].lower(), closes=bool(found["closing"]), mark=mark)


def _is_private_box(found: re.Match[str]) -> bool:
    names = re.findall(r"[\w-]+", found["names"])
    return any(map(name_mark, names)) or is_private_word(found["title"].strip(' "'))


def _paragraph_end(text: str, position: int) -> int:
    blank = _BLANK_LINE.search(text, position)
    return blank.start() if blank else len(text)


def _callouts(text: str) -> Iterator[Span]:
    """Obsidian's `> [!secret]`, to the end of its blockquote."""
    if "[!" not in text:
        return
    end = 0
    for found in _CALLOUT.finditer(text):
        if found.start() >= end and _is_private_box(found):
            end = _paragraph_end(text, found.end())
            yield found.start(), end


def _admonitions(text: str) -> Iterator[Span]:
    """MkDocs's `!!! secret`, with its first paragraph and all that is indented under it, code included."""
    if "!!!" not in text and "???" not in text:
        return
    end = 0
    for found in _ADMONITION.finditer(text):
        if found.start() >= end and _is_private_box(found):
            outdented = re.compile(rf"\n[ \t]*+\n {{0,{len(found['margin'])}}}[^\s\0]").search(text, found.end())
            end = outdented.start() if outdented else len(text)
            yield found.start(), end


def _attributed(text: str) -> Iterator[Span]:
    """What `{.private}` or `{: .private}` is attached to: a heading's section, a `[span]`, or a paragraph."""
    end = 0
    for found in _ATTRIBUTE_LIST.finditer(text):
        if found.start() < end or not attributes_mark(found["arguments"]):
            continue
        line_start = max(end, text.rfind("\n", end, found.start()) + 1)
        line = text[line_start : found.start()]
        if line.lstrip(" \t>").startswith(("::", "///")):
            end = found.end()  # a div's own attributes
        elif line.endswith("]") and (start := _opening_bracket(text, end, found.start())) is not None:
            end = found.end()
            yield start, end
        elif heading := _HEADING.match(line):
            later = (other for other in _HEADING.finditer(text, found.end()) if len(other[1]) <= len(heading[1]))
            end = next((other.start() for other in later), len(text))
            yield line_start, end
        else:
            start = max(end, text.rfind("\n\n", end, found.start()))
            end = _paragraph_end(text, found.end())
            yield start, end


def _opening_bracket(text: str, earliest: int, end: int) -> int | None:
    depth = 0
    for position in reversed(range(max(earliest, end - _LONGEST_SPAN), end)):
        depth += {"]": 1, "[": -1}.get(text[position], 0)
        if not depth:
            return position
    return None


def _bracketed(text: str) -> Iterator[Span]:
    """A directive such as `:secret[text]`, and JSX's `{false && …}`."""
    openings = [(found.start(), "[]") for found in _INLINE_DIRECTIVE.finditer(text) if name_mark(found["name"])]
    openings += [(found.start(), "{}") for found in _DEAD_EXPRESSION.finditer(text)]
    end = 0
    for start, brackets in sorted(openings):
        if start < end:
            continue
        depth, end = 0, len(text)
        for bracket in re.compile(f"[{re.escape(brackets)}]").finditer(text, start):
            depth += 1 if bracket[0] == brackets[0] else -1
            if not depth:
                end = bracket.end()
                break
        yield start, end
