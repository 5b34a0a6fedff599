"""Turns HTML, JSX, shortcodes and template tags into the Markdown that they stand for."""

import html
import re
from collections import Counter
from urllib.parse import quote

from cloneapp.corpus.links import BY_NAME
from cloneapp.markup import BlockKind, read_blocks

QUOTE_START, QUOTE_END = "\x01", "\x02"

_BLOCKS = (
    "p div section article main header footer nav aside figure figcaption details summary center "
    "ul ol dl dt dd table caption hr form fieldset address body html"
)
_INLINE = (
    "a img span font small big sub sup u ins mark abbr acronym cite dfn time kbd samp var tt code pre "
    "ruby rb rt rp thead tbody tfoot colgroup col iframe video audio source track picture object embed "
    "param noscript input button label select option textarea link meta wbr canvas map area svg script style"
)
_MARKDOWN: dict[str, tuple[str, str]] = {
    **dict.fromkeys(_INLINE.split(), ("", "")),
    **dict.fromkeys(_BLOCKS.split(), ("\n\n", "\n\n")),
    **dict.fromkeys(("b", "strong"), ("**", "**")),
    **dict.fromkeys(("i", "em"), ("*", "*")),
    **dict.fromkeys(("s", "del", "strike"), ("~~", "~~")),
    **dict.fromkeys(("td", "th"), ("", " ")),
    **{f"h{level}": (f"\n\n{'#' * level} ", "\n\n") for level in range(1, 7)},
    "li": ("\n- ", ""),
    "tr": ("\n- ", ""),
    "br": ("  \n", "  \n"),
    "q": ("“", "”"),
}
BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
_TAG_ATTRIBUTES = rf"""(?:\s(?:[^<>"'{{}}]++|"[^"]{{0,5000}}+"|'[^']{{0,5000}}+'|{BRACES}){{0,200}}+)?"""
_TAG = re.compile(rf"<(?P<closing>/?)(?P<name>[A-Za-z][\w.-]*+)(?P<attributes>{_TAG_ATTRIBUTES}/?)>|</?>")
_MAY_BE_LAZY = re.compile(r"^[-*+\d.) \t]*+>.*+\n[ \t]*+[^>\s]", re.M)
_EMPTY_COMPONENT = re.compile(  # it wraps no text, so all that it shows comes from its attributes or a file
    rf"""<(?P<name>[A-Z][a-z][\w.]{{0,60}}+)(?P<attributes>{_TAG_ATTRIBUTES})
         (?:(?:/|(?<=/))>|>\s*+(?:\{{[\w.]++\}}\s*+)?</(?P=name)>)""",
    re.X,
)
_DECORATION = re.compile(r"Space|Divider|Separator|Break|Icon|Toc|TableOf|Button|Share|Comments|Subscribe|Newsletter")
_NAMES_CONTENT = re.compile(r"\s(?:source|src|file|code|text|content|value) ?=")
OMISSION = re.compile(r"\[[\w.-]{1,62}+ …\]")
_QUOTING = re.compile(r"quot|tweet|testimonial|toot", re.I)

SHORTCODE = re.compile(
    r"""\{\{[<%]-?\s*+(?P<slash>/?)\s*+(?P<hugo>[\w./-]*+)(?:[^{}]|\{[^{}]{0,200}+\}){0,3000}?[>%]\}\}
      | \{%-?\s*+(?P<end>end)?(?P<liquid>\w*+)(?:(?!\{%|%\})(?s:.))*+%\}
      | \{\{-?\s*+(?P<call>\w++)\((?P<arguments>(?:"[^"]{0,9000}+"|'[^']{0,9000}+'|[^"'(){}]++){0,40}+)\)\s*+-?\}\}
      | \{\{[^{}]{0,1000}+\}\} | \{:[^{}\n]{1,200}+\} | <%[^%]{0,1000}+%>""",
    re.X,
)
_REFERENCE = re.compile(  # Hugo's and Jekyll's, as the target of a link
    r"""\{(?:(?<=\]\(\{)|(?<=\]:\ \{)|(?<=\}\}\{))
        (?:\{[<%]\ *+(?:rel)?ref\ ++(?:path=)?"(?P<hugo>[^"\n]{1,300}+)"\ *+[>%]\}\}
          |%\ *+(?:post_url|link)\ ++(?P<jekyll>[^\s%]{1,300}+)\ *+%\})""",
    re.X,
)
_WIKILINK = re.compile(r"\[\[(?<!!\[\[)(?P<name>[^\[\]|\n]{1,300}+)(?:\|(?P<label>[^\[\]|\n]{1,300}+))?\]\](?!\()")
_INCLUDES_A_FILE = re.compile(r"gist|readfile|snippet|include[-_](?:code|relative|file)")
_IMAGE_NAMES = ("figure", "image", "img")


def is_quoting(name: str) -> bool:
    """Return whether a tag or class of this name holds someone else's words."""
    return bool(_QUOTING.search(name))


def read_attribute(attributes: str, name: str) -> str:
    """Return the value of the first attribute or argument whose name matches the pattern `name`, or nothing."""
    found = re.search(rf"""\b(?:{name}) ?= ?(?:"([^"]*)"|'([^']*)'|([^\s{{]+))""", attributes)
    return re.sub("[\x01\x02]", "", html.unescape(found[found.lastindex or 0])) if found else ""


def format_image(source: str, description: str, caption: str = "") -> str:
    """Return an image in Markdown. Its title is the caption."""
    description = " ".join(re.sub(r"[\[\]]", "", description).split())
    caption = re.sub(r"\[([^\[\]]*+)\]\([^()]*+\)", r"\1", caption)  # a title holds no link
    caption = " ".join(caption.replace('"', "'").split())
    title = f' "{caption}"' if caption else ""
    return f"![{description}]({source.replace(' ', '%20')}{title})"


def format_omission(name: str) -> str:
    """Return the paragraph that stands for a component whose content only the built site has."""
    return f"\n\n[{name} …]\n\n"


def _mark_empty_component(found: re.Match[str]) -> str:
    """Leave a mark for a component that stands alone or names its content, unless it is an image or a decoration."""
    name, text = found["name"], found.string
    if name in ("Img", "Image", "Br", "Hr") or _DECORATION.search(name):
        return found[0]
    before, after = text[max(0, found.start() - 80) : found.start()], text[found.end() : found.end() + 80]
    if not before.rpartition("\n")[2].strip() and not after.partition("\n")[0].strip():
        return format_omission(name)
    return format_omission(name).strip() if _NAMES_CONTENT.search(found["attributes"]) else found[0]


def convert_tags(text: str) -> str:
    """Return the text with Markdown in place of its tags. Private elements must have been removed."""
    closed = {name.lower() for name in re.findall(r"</([A-Za-z][\w.-]*)>", text)}
    depth: Counter[str] = Counter()
    endings: dict[tuple[str, int], str] = {}

    def convert(tag: re.Match[str]) -> str:
        if not tag["name"]:
            return ""
        name, attributes = tag["name"].lower(), tag["attributes"]
        if not (_is_html_name(tag["name"]) or name in closed or "=" in attributes or attributes.endswith("/")):
            return tag[0]  # `List<String>` is prose
        if tag["closing"]:
            depth[name] -= 1
            return endings.pop((name, depth[name]), "")
        paired = name in closed and not attributes.endswith("/")
        start, end = _convert_tag(name, attributes, paired=paired)
        if not attributes.endswith("/"):
            endings[name, depth[name]] = end
            depth[name] += 1
        return start

    converted = _TAG.sub(convert, _EMPTY_COMPONENT.sub(_mark_empty_component, text))
    return converted if converted == text else _unindent(converted)


def _is_html_name(written: str) -> bool:
    """Return whether a tag's name is HTML's, in one case. A capital such as `<B>` or `<S>` is more often a type."""
    is_one_case = written in (written.lower(), written.upper())
    return written.lower() in _MARKDOWN and is_one_case and bool(written.strip("ABIPQSU"))


def _convert_tag(name: str, attributes: str, *, paired: bool) -> tuple[str, str]:
    """Return what stands for an element's opening tag, and for its closing one."""
    if name == "blockquote" or (paired and is_quoting(name + read_attribute(attributes, "class"))):
        return QUOTE_START, QUOTE_END
    if name in ("img", "image") and (source := read_attribute(attributes, "src")):
        return format_image(source, read_attribute(attributes, "alt")), ""
    if name in ("a", "link") and paired and (target := read_attribute(attributes, "href|to")):
        return "[", f"]({target.replace(' ', '%20')})"
    return _MARKDOWN.get(name, ("", ""))


def _unindent(text: str) -> str:
    """Return the text without the indentation of its HTML, which Markdown would take for code."""
    text = re.sub(r"^(#{1,6} |- )\s+", r"\1", text, flags=re.M)
    lines, in_list = [], False
    for line in text.split("\n"):
        if re.match(r"\s*+(?:[-*+]|\d+[.)]) ", line):
            in_list = True
        elif line[:1].strip():
            in_list = False
        lines.append(line if in_list else line.lstrip(" \t"))
    return "\n".join(lines)


def mark_quotes(text: str) -> str:
    """Prefix with `>` every line between the quote marks, and the lines that lazily continue a quote."""
    lines: list[str] = []
    depth = 0
    for part in re.split(f"([{QUOTE_START}{QUOTE_END}])", text):
        if part in (QUOTE_START, QUOTE_END):
            depth = max(0, depth + (1 if part == QUOTE_START else -1))
            lines.append("")
        else:
            lines += [f"> {line.strip()}" for line in part.strip().split("\n")] if depth else part.split("\n")
    return _mark_lazy_lines("\n".join(lines))


def _mark_lazy_lines(text: str) -> str:
    """Return the text with `>` on every line of a quotation, since a window of search may start at any of them."""
    if not _MAY_BE_LAZY.search(text):
        return text
    lines = text.split("\n")
    for block in read_blocks(text):
        if block.kind is BlockKind.QUOTATION:
            for number in range(block.start + 1, min(block.end, len(lines))):
                if lines[number].lstrip()[:1] not in ("", ">", "\0"):  # held code is no lazy line
                    lines[number] = f"> {lines[number]}"
    return "\n".join(lines)


def convert_references(text: str) -> str:
    """Return the text with a Markdown link for each `[[wikilink]]`, and for each generator's reference to a post."""

    def make_target(name: str) -> str:
        return BY_NAME + quote(name.strip().removesuffix("\\"), safe="/#", errors="replace")

    text = _REFERENCE.sub(lambda found: make_target(found["hugo"] or found["jekyll"]), text)
    return _WIKILINK.sub(lambda found: f"[{found['label'] or found['name']}]({make_target(found['name'])})", text)


def convert_shortcodes(text: str) -> str:
    """Return the text with marks around what a shortcode quotes, an image for a figure, and nothing for the others."""
    closed = set(re.findall(r"\{\{[<%] */ *([\w-]+)|\{%-? *end(\w*)", text))
    closed_names = {name for pair in closed for name in pair if name}
    in_zola_quote = False  # Zola closes every shortcode with a bare `{% end %}`

    def replace(found: re.Match[str]) -> str:
        nonlocal in_zola_quote
        name = found["hugo"] or found["liquid"] or found["call"] or ""
        if found["end"] and not name:
            was_quote, in_zola_quote = in_zola_quote, False
            return QUOTE_END if was_quote else ""
        if name in _IMAGE_NAMES:
            return _convert_figure(found[0])
        if _INCLUDES_A_FILE.fullmatch(name) and not (found["slash"] or found["end"] or name in closed_names):
            return format_omission(name)
        if not is_quoting(name):
            return ""
        if found["call"]:
            quoted = read_attribute(found["arguments"], "text|body|quote|content")
            return f"{QUOTE_START}{quoted}{QUOTE_END}" if quoted else ""
        if found["slash"] or found["end"]:
            return QUOTE_END
        in_zola_quote = f"{name}(" in found[0]
        return QUOTE_START if in_zola_quote or name in closed_names else ""

    return SHORTCODE.sub(replace, text)


def _convert_figure(shortcode: str) -> str:
    source, link = read_attribute(shortcode, "src|path"), read_attribute(shortcode, "link")
    if not source:
        return ""
    caption = read_attribute(shortcode, "caption") or read_attribute(shortcode, "title")
    image = format_image(source, read_attribute(shortcode, "alt"), caption)
    return f"[{image}]({link.replace(' ', '%20')})" if link else image
