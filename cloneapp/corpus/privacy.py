"""Finds the private parts of a text: comments, and wrappers whose name or attributes mark them as private.

A wrapper is anything that encloses text, in any syntax that authors use: an element, a shortcode, a callout.
"""

import html
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from cloneapp.corpus.tags import BRACES

Span = tuple[int, int]

# What marks a wrapper as private.
_SURE = r"hidden|private|secret(?!ar)|encrypt|confidenti[ae]l|invisible|priv[ée]e?\b|caché|非公開|秘密"
_LIKELY = (
    r"hide|protect(?:ed)?|password|locked|restricted|redact(?:ed)?|drafts?|unpublished|internal|paywall(?:ed)?"
    r"|(?:members?|subscribers?|admins?)[-_ ]?only|comment|ignore|todo"
)
_SAYS_PRIVATE = re.compile(rf"{_SURE}|^(?:d-none|password(?:[-_]?protect\w*)?)$", re.I)
_MAY_SAY_PRIVATE = re.compile(rf"(?<![a-z])(?:{_LIKELY})(?![a-z])", re.I)
_IS_PRIVATE_WORD = re.compile(rf"{_SURE}|encrypted|{_LIKELY}", re.I)
_ABOUT_LAYOUT = re.compile(  # these hide from some screens only, or hide no text at all
    r"(?:overflow|backface)-.*|.*:hidden|hid(?:e|den)-(?:on-)?(?:xs|sm|md|lg|xl|print|phone|mobile|tablet|desktop).*"
)
_PASSWORD_KEY = re.compile(r"pass(?:word|wd|phrase|code)|^(?:data-)?(?:pass|pwd?)$")
_FLAG_KEY = re.compile(r"(?:data-|aria-|is[-_]?)?(?:hidden|hide|private|secret|encrypt(?:ed)?|protected|draft)")
_CLASS_KEYS = ("class", "classname", "class:list", "type", "variant", "visibility")
_LABEL_KEYS = ("id", "name", "kind", "status", "role", "access", "title", "when-profile", "when-meta")
_SHOWING_KEYS = ("v-if", "v-show", "x-show", "if", "when", "show", "visible", "published", "include", "echo")
_FALSE = ("false", "0", "no", "nil", "null", "none")
_UNSEEN_STYLE = re.compile(
    r"""(?<![\w-])(?:display["']?\s*+:\s*+["']?none|(?:content-)?visibility["']?\s*+:\s*+["']?(?:hidden|collapse)
        |(?:opacity|font-?size)["']?\s*+:\s*+["']?0(?![.\d]))""",
    re.I | re.X,
)
_ATTRIBUTE = re.compile(
    r"""(?P<key>[^\s=,"'(){}\[\]|]++)
        (?:\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+'|\{(?:[^{}]|\{[^{}]*+\})*+\}|[^\s,)}]*+))?
      | (?P<text>"[^"]*+"|'[^']*+')""",
    re.X,
)
_NEVER_TRUE = re.compile(
    rf"""(?:^|\band\b|&&)[\s(]{{0,9}}(?:{"|".join(_FALSE)}|not\ true|!true|1\ ?==\ ?[02]|""|'')[\s)]*+(?:$|and\b|&&)
      | {_SURE} | password | draft | ==\s*+["']dev | !=\s*+["']prod | logged_?in | is_?(?:admin|server)""",
    re.I | re.X,
)

# The syntaxes of wrappers.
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

# The syntaxes of comments.
COMMENT_OPENING = r"""
    <!-- | <!\[CDATA\[ | <%\# | %% | \{\s{0,20}/\* | \{\{-?\s?/\* | \{\{~?!(?:--)? | \{>> | \{::comment\}
  | \#\+(?i:begin_comment)
  | <!(?:[—–]|-(?!-))  # as a word processor, or a slip, leaves `<!--`
  | <\?(?=[\s=]|php) | \{%-?\s?\#
  | (?<!\{)\{\#(?:(?=[\s-])|(?![^{}\n]{0,300}+(?<!\#)\}))  # not `{#an-id}`
  | \{%-?\s*+comment\b[^%\n]{0,200}%\} | \{\{[<%]\s*+comment\s*+[>%]\}\}
  | <(?:script|style|svg|template)(?![\w-])(?![^<>]{0,500}/>)
"""
_COMMENT_ENDS = (
    ("<!--", r"-->"),
    ("<![", r"\]\]>"),
    ("<!", r"[-—–]>"),
    ("<?", r"\?>"),
    ("<%#", r"%>"),
    ("%%", r"%%"),
    ("#+", r"#\+end_comment"),
    ("{#", r"#\}"),
    ("{>>", r"<<\}"),
    ("{::", r"\{:/(?:comment)?\}"),
    ("{%", r"\{%-?\s*+endcomment\b[^%\n]{0,200}%\}"),
    ("{{<", r"\{\{<\s*+/\s*+comment\s*+>\}\}"),
    ("{{%", r"\{\{%\s*+/\s*+comment\s*+%\}\}"),
    ("{{!--", r"--~?\}\}"),
    ("{{!", r"\}\}"),
    ("{{~", r"\}\}"),
    ("{", r"\*/\s*+-?\}\}?"),
)
_MARKER = re.compile(r"<!--\s*+(?:(?:begin|start)[ :_-]*+)?([^\W_]++)(?:[ :_-]*+(?:begin|start))?\s*+-->", re.I)
_PAYWALL = re.compile(r"<!--\s*+(?:(?:members?|subscribers?|paid)[-_ ]only|paywall)\s*+-->", re.I)


class Mark(IntEnum):
    """How surely a wrapper is private."""

    NONE = 0
    IF_CLOSED = 1  # a lone tag may say the same and wrap nothing, like `{{< icon name="secret" >}}`
    PRIVATE = 2  # to the end of the file, if it is never closed


def judge_name(name: str) -> Mark:
    """Return how surely the name of a tag or a class marks it as private."""
    if _ABOUT_LAYOUT.fullmatch(name):
        return Mark.NONE
    if _SAYS_PRIVATE.search(name):
        return Mark.PRIVATE
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name)
    return Mark.IF_CLOSED if _MAY_SAY_PRIVATE.search(words) else Mark.NONE


def is_private_word(text: str) -> bool:
    """Return whether `text` is one word such as "private", and no more: "Private keys" is a subject."""
    return bool(_IS_PRIVATE_WORD.fullmatch(text))


def judge_attributes(attributes: str, *, bare_words_are_flags: bool = False) -> Mark:
    """Return how surely a wrapper's attributes or arguments mark it as private.

    In HTML a bare word is a flag. Elsewhere it may be part of a title.
    """
    marks, words = [Mark.NONE], []
    for found in _ATTRIBUTE.finditer(attributes):
        key = (found["key"] or "").lower()
        if found["value"] is not None:
            marks.append(_judge_attribute(key.lstrip(":"), html.unescape(found["value"]).strip("\"'{} ")))
        elif key.startswith("."):
            marks.append(judge_name(key[1:]))
        elif key and bare_words_are_flags:
            marks.append(_judge_attribute(key.rstrip("/"), "true"))
        elif not key.startswith("#"):
            words.append(key or found["text"][1:-1])
    if 0 < len(words) <= 2 and is_private_word(words[-1]):
        marks.append(Mark.IF_CLOSED)
    return max(marks)


def _judge_attribute(key: str, value: str) -> Mark:
    """Return how surely one attribute, such as `class="hidden"`, marks its wrapper as private."""
    is_false = value.lower() in _FALSE
    if _PASSWORD_KEY.search(key) or key == "hidden" or (_FLAG_KEY.fullmatch(key) and not is_false):
        return Mark.PRIVATE
    if key == "style" and _UNSEEN_STYLE.search(re.sub(r"/\*[^*]*+\*/", "", value)):
        return Mark.PRIVATE
    if key in _CLASS_KEYS:
        return max(map(judge_name, re.findall(r"[\w:-]+", value)), default=Mark.NONE)
    if key == "id" and judge_name(value) is Mark.PRIVATE:
        return Mark.IF_CLOSED
    if (key in _LABEL_KEYS and is_private_word(value)) or (key in _SHOWING_KEYS and is_false):
        return Mark.IF_CLOSED
    return Mark.NONE


def judge_condition(keyword: str, condition: str) -> Mark:
    """Return whether the condition of a template's `if` or `unless` keeps its text from the public."""
    condition = condition.strip(" \t\n-~")
    if keyword == "unless" and condition.lower() in ("true", "1"):
        return Mark.PRIVATE
    return Mark.PRIVATE if _NEVER_TRUE.search(condition) else Mark.NONE


class _Tag(NamedTuple):
    start: int
    end: int
    pair: str  # the same for a tag and for the one that closes it
    closes: bool
    mark: Mark = Mark.NONE
    width: int = 0  # of a div's `:::`. Some generators let no narrower one close it.
    is_branch: bool = False  # an `else` or `elsif`, which runs to the end of its `if`


def find_private_spans(text: str) -> list[Span]:
    """Return where the private wrappers are, by their start. They may overlap. Code must have been set aside."""
    readers = (
        _find_elements,
        _find_shortcodes,
        _find_template_tags,
        _find_other_template_tags,
        _find_divs,
        _find_square_tags,
    )
    spans = [span for read in readers for span in _pair_tags(list(read(text)), len(text))]
    return sorted(
        [
            *spans,
            *_find_callouts(text),
            *_find_admonitions(text),
            *_find_attributed_spans(text),
            *_find_bracketed_spans(text),
        ]
    )


def remove_private_wrappers(text: str) -> str:
    """Return the text without its private wrappers and all that they hold."""
    kept, position = [], 0
    for start, end in find_private_spans(text):
        kept.append(text[position:start])
        position = max(position, end)
    return "".join([*kept, text[position:]])


def _pair_tags(tags: list[_Tag], length: int) -> Iterator[Span]:
    """Yield the span of each marked tag, up to the tag that closes it or else to the text's `length`."""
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


def _find_elements(text: str) -> Iterator[_Tag]:
    """Yield the HTML and JSX tags."""
    for found in _ELEMENT.finditer(text):
        name, arguments = found["name"], found["arguments"]
        pair = name.lower()
        if found["closing"]:
            yield _Tag(*found.span(), pair, closes=True)
        elif arguments.endswith("/"):
            # A browser takes `<div hidden/>` for an opening tag.
            if name in ("div", "p", "span", "section") and judge_attributes(arguments, bare_words_are_flags=True):
                yield _Tag(*found.span(), pair, closes=False, mark=Mark.IF_CLOSED)
        elif pair not in _WRAP_NOTHING:
            mark = judge_attributes(arguments, bare_words_are_flags=True) if arguments else Mark.NONE
            if mark is Mark.IF_CLOSED and _NAMED_BY_SUBJECT.fullmatch(pair):
                mark = Mark.NONE
            named = judge_name(name)
            if named and "=" not in arguments and _may_be_prose(text, found):
                named = Mark.IF_CLOSED
            yield _Tag(*found.span(), pair, closes=False, mark=max(mark, named))


def _may_be_prose(text: str, tag: re.Match[str]) -> bool:
    """Return whether a tag may be part of a sentence, where `Vec<Secret>` is a type and `<your-secret-key>` a blank."""
    before = text[max(0, tag.start() - 20) : tag.start()]
    starts_line = not before.rpartition("\n")[2].strip(" \t>-")
    return not starts_line and (before[-1].isalnum() or not is_private_word(tag["name"] + tag["arguments"]))


def _find_shortcodes(text: str) -> Iterator[_Tag]:
    """Yield Hugo's `{{< name >}}` tags."""
    for found in _SHORTCODE.finditer(text):
        name, arguments = found["name"], found["arguments"]
        if found["closing"]:
            yield _Tag(*found.span(), name.lower(), closes=True)
        elif not (name + arguments).rstrip().endswith("/"):
            yield _Tag(*found.span(), name.lower(), closes=False, mark=_judge_tag(name, arguments))


def _find_template_tags(text: str) -> Iterator[_Tag]:
    """Yield the `{% name %}` tags of Liquid, Nunjucks and Zola."""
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
            if always_true[-1] or judge_condition("if", arguments):
                yield _Tag(*found.span(), "if", closes=False, mark=Mark.PRIVATE, is_branch=True)
        elif not arguments.endswith("/") and name not in ("include", "assign", "render"):
            is_zola = arguments.startswith("(") and name not in ("if", "unless")  # closed by a bare `end`
            yield _Tag(*found.span(), "" if is_zola else name.lower(), closes=False, mark=_judge_tag(name, arguments))


def _find_other_template_tags(text: str) -> Iterator[_Tag]:
    """Yield the tags of Handlebars, Svelte, Go and ERB."""
    for found in _OTHER_TEMPLATE_TAG.finditer(text):
        closes = bool(found["closing"]) or found["keyword"] == "end"
        mark = _judge_tag(found["name"] or found["keyword"], found["arguments"] or found["condition"] or "")
        yield _Tag(*found.span(), found["name"] or "", closes, mark)


def _judge_tag(name: str, arguments: str) -> Mark:
    if name in ("if", "unless"):
        return judge_condition(name, arguments)
    if name == "define":
        return Mark.IF_CLOSED
    return max(judge_name(name), judge_attributes(arguments))


def _find_divs(text: str) -> Iterator[_Tag]:
    """Yield Pandoc's and Docusaurus's `:::`, Nuxt's `::` and PyMdown's `///`."""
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
        mark = max(_judge_tag(name, arguments.replace(name, "", 1)), judge_attributes(properties))
        yield _Tag(*found.span(), pair, closes=False, mark=Mark.PRIVATE if mark else Mark.NONE, width=width)


def _find_square_tags(text: str) -> Iterator[_Tag]:
    """Yield WordPress's `[private]…[/private]` tags. One that is never closed is only a word in brackets."""
    if "[/" not in text:
        return
    for found in _SQUARE_TAG.finditer(text):
        mark = min(_judge_tag(found["name"], found["arguments"] or ""), Mark.IF_CLOSED)
        yield _Tag(*found.span(), found["name"].lower(), closes=bool(found["closing"]), mark=mark)


def _is_private_box(found: re.Match[str]) -> bool:
    names = re.findall(r"[\w-]+", found["names"])
    return any(map(judge_name, names)) or is_private_word(found["title"].strip(' "'))


def _find_paragraph_end(text: str, position: int) -> int:
    blank = _BLANK_LINE.search(text, position)
    return blank.start() if blank else len(text)


def _find_callouts(text: str) -> Iterator[Span]:
    """Yield the span of each Obsidian `> [!secret]`, to the end of its blockquote."""
    if "[!" not in text:
        return
    end = 0
    for found in _CALLOUT.finditer(text):
        if found.start() >= end and _is_private_box(found):
            end = _find_paragraph_end(text, found.end())
            yield found.start(), end


def _find_admonitions(text: str) -> Iterator[Span]:
    """Yield the span of each MkDocs `!!! secret`, with its first paragraph and all that is indented under it."""
    if "!!!" not in text and "???" not in text:
        return
    end = 0
    for found in _ADMONITION.finditer(text):
        if found.start() >= end and _is_private_box(found):
            outdented = re.compile(rf"\n[ \t]*+\n {{0,{len(found['margin'])}}}[^\s\0]").search(text, found.end())
            end = outdented.start() if outdented else len(text)
            yield found.start(), end


def _find_attributed_spans(text: str) -> Iterator[Span]:
    """Yield what `{.private}` or `{: .private}` is attached to: a heading's section, a `[span]`, or a paragraph."""
    end = 0
    for found in _ATTRIBUTE_LIST.finditer(text):
        if found.start() < end or not judge_attributes(found["arguments"]):
            continue
        line_start = max(end, text.rfind("\n", end, found.start()) + 1)
        line = text[line_start : found.start()]
        if line.lstrip(" \t>").startswith(("::", "///")):
            end = found.end()  # a div's own attributes
        elif line.endswith("]") and (start := _find_opening_bracket(text, end, found.start())) is not None:
            end = found.end()
            yield start, end
        elif heading := _HEADING.match(line):
            later = (other for other in _HEADING.finditer(text, found.end()) if len(other[1]) <= len(heading[1]))
            end = next((other.start() for other in later), len(text))
            yield line_start, end
        else:
            start = max(end, text.rfind("\n\n", end, found.start()))
            end = _find_paragraph_end(text, found.end())
            yield start, end


def _find_opening_bracket(text: str, earliest: int, end: int) -> int | None:
    depth = 0
    for position in reversed(range(max(earliest, end - _LONGEST_SPAN), end)):
        depth += {"]": 1, "[": -1}.get(text[position], 0)
        if not depth:
            return position
    return None


def _find_bracketed_spans(text: str) -> Iterator[Span]:
    """Yield the span of each directive such as `:secret[text]`, and of JSX's `{false && …}`."""
    openings = [(found.start(), "[]") for found in _INLINE_DIRECTIVE.finditer(text) if judge_name(found["name"])]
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


class ClosingFinder:
    """Finds closing marks in one text, from left to right. A pattern that was not found is not tried again."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._missing: set[str] = set()

    def find(self, pattern: str, start: int) -> re.Match[str] | None:
        """Return the first match from `start` on, whatever its case."""
        found = None if pattern in self._missing else re.compile(pattern, re.I).search(self._text, start)
        if not found:
            self._missing.add(pattern)
        return found

    def find_comment_end(self, start: int, opening: str) -> int | None:
        """Return where the comment that opens at `start` ends, or None if it was prose, such as "50%% off"."""
        after = start + len(opening)
        if _PAYWALL.match(self._text, start):  # as Ghost marks where the free part ends
            return len(self._text)
        marker = _MARKER.match(self._text, start)
        if marker and is_private_word(word := marker[1].lower()):  # `<!-- private -->` … `<!-- /private -->`
            closing_marker = rf"<!--\s*+(?:(?:/|end)[ :_-]*+{word}|{word}[ :_-]*+end)\s*+-->"
            if end := self.find(closing_marker, after):
                return end.end()
        closing = next(
            (end for begins, end in _COMMENT_ENDS if opening.startswith(begins)), rf"</{opening[1:].lower()}\s*+>"
        )
        if opening.startswith("{%") and opening.endswith("#"):  # Liquid's inline comment
            closing = r"%\}"
        if end := self.find(closing, after):
            return end.end()
        starts_line = self._text[max(start - 1, 0) : start] in ("", "\n")
        if starts_line or opening == "<!--" or "comment" in opening.lower():
            return len(self._text)  # an unclosed comment hides the rest, as it does in a browser
        return None
