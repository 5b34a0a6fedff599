"""The one place where Markdown becomes HTML, and the one call to bleach."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from html import unescape
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement

import bleach
from markdown import Markdown
from markdown.inlinepatterns import InlineProcessor
from markdown.treeprocessors import Treeprocessor
from markdown.util import AMP_SUBSTITUTE, AtomicString
from markupsafe import Markup

from cloneapp.rendering import maths
from cloneapp.rendering.citations import CITATION
from cloneapp.rendering.dialect import adapt

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_TAGS = frozenset(
    (*_HEADINGS, "a", "blockquote", "br", "code", "del", "em", "hr", "img", "input", "li", "ol", "p", "pre",
     "strong", "sup", "table", "tbody", "td", "th", "thead", "tr", "ul")
)  # fmt: skip
_ATTRIBUTES = {
    "a": ["href", "title", "target", "rel", "class", "id"],
    "img": ["src", "alt", "loading"],
    "input": ["type", "checked", "disabled", "aria-label"],
    "ol": ["start"],
    "pre": ["tabindex"],
    "table": ["tabindex"],
    **{heading: ["id"] for heading in _HEADINGS},
}
_PAGE_TAGS = _TAGS | maths.TAGS | {"figure", "figcaption"}
_PAGE_ATTRIBUTES = {**_ATTRIBUTES, "li": ["id"], "sup": ["id"], **dict.fromkeys(maths.TAGS, maths.ATTRIBUTES)}
_PROTOCOLS = frozenset(("http", "https", "mailto", "tel"))
_EXTENSIONS = (
    "tables", "sane_lists", "pymdownx.superfences", "pymdownx.highlight", "pymdownx.tilde",
    "pymdownx.tasklist", "pymdownx.magiclink", "pymdownx.saneheaders",
)  # fmt: skip
_CONFIG: dict[str, dict[str, Any]] = {
    "footnotes": {"BACKLINK_TITLE": ""},
    "pymdownx.tilde": {"subscript": False},
    "pymdownx.highlight": {"use_pygments": False},
}
_MAX_CHARS = 300_000
_MAX_TAGS = 20_000  # bleach cannot be stopped once it has begun
_MAX_MARKS = 1_500  # brackets, backticks and emphasis in one block: the parser is quadratic in them
_MARKS = re.compile(r"[\[`*~<]|\b_")


@dataclass(frozen=True)
class Rules:
    """What a text may point to. Each function gives the address to use, or None for none."""

    link: Callable[[str], str | None] = lambda _: None
    image: Callable[[str], str | None] = lambda _: None
    citations: Mapping[int, tuple[str, str]] = field(default_factory=dict)  # number: address, title
    is_page: bool = False  # a page has real headings with ids, footnotes, maths and captions
    cpu_seconds: float = 0.4


class _TooSlow(Exception):
    pass


class _Citations(InlineProcessor):
    """Turns `[n]` into a link to the nth source, if the rules have one."""

    def __init__(self, parser: "_Parser") -> None:
        super().__init__(CITATION)
        self._parser = parser

    def handleMatch(self, m: re.Match[str], data: str) -> tuple[Element | None, int | None, int | None]:  # type: ignore[override]
        if int(m[1]) not in self._parser.rules.citations:
            return None, None, None
        address, title = self._parser.rules.citations[int(m[1])]
        link = Element("a", {"href": address, "title": title, "class": "citation"})
        link.text = AtomicString(m[1])
        return link, m.start(), m.end()


class _Targets(Treeprocessor):
    """Applies the rules to each link, image and heading. bleach then unwraps what became a `span`."""

    md: "_Parser"

    def run(self, root: Element) -> None:
        rules = self.md.rules
        linked = {image: link for link in root.iter("a") for image in link.iter("img")}
        for element in list(root.iter()):
            if element.tag == "p" and rules.is_page:
                _add_caption(element)
            elif element.tag == "img":
                _place_image(element, rules, linked.get(element))
            elif element.tag == "a":
                _place_link(element, rules)
            elif element.tag in _HEADINGS:
                _place_heading(element, rules.is_page)
            elif element.tag == "table":
                element.set("tabindex", "0")


def _add_caption(paragraph: Element) -> None:
    """Make a figure with a caption of an image that has a title and is alone in its paragraph."""
    images = list(paragraph.iter("img"))
    if len(images) == 1 and images[0].get("title") and not "".join(paragraph.itertext()).strip():
        paragraph.tag = "figure"
        SubElement(paragraph, "figcaption").text = images[0].get("title")


def _place_image(image: Element, rules: Rules, link: Element | None) -> None:
    """Point the image where the rules say.

    One that may not be shown leaves its description: in its `link`, or on a page as a link to the image.
    """
    source, description = image.get("src", ""), image.get("alt", "")
    if address := rules.image(source):
        image.attrib = {"src": address, "alt": description, "loading": "lazy"}
        return
    image.tag, image.text, image.attrib = "span", description, {}
    if link is not None and rules.is_page and not "".join(link.itertext()).strip():
        image.text = link.get("href") if link.tag == "a" else ""
    elif link is None and rules.is_page and description and "://" in source:
        image.tag = "a"
        image.set("href", source)
        _place_link(image, rules)


def _place_link(link: Element, rules: Rules) -> None:
    """Point the link where the rules say, or leave only its text."""
    written = unescape(link.get("href", "").replace(AMP_SUBSTITUTE, "&"))
    is_citation = link.get("class") == "citation"
    address = written if is_citation else rules.link(written)
    if not written or not address:
        link.tag = "span"
        return
    link.set("href", address)
    if "://" in address:
        link.attrib |= {"target": "_blank", "rel": "noopener noreferrer"}


def _place_heading(heading: Element, is_page: bool) -> None:
    """On a page, turn a heading's closing `{#anchor}` into its id. In an answer, make it a small heading."""
    if not is_page:
        heading.tag = "h3"
        return
    last_child = heading[-1] if len(heading) else None
    ending = heading.text if last_child is None else last_child.tail
    text, opening_mark, anchor = (ending or "").rpartition("{#")
    if not opening_mark:
        return
    if last_child is None:
        heading.text = text.rstrip()
    else:
        last_child.tail = text.rstrip()
    heading.set("id", _decode_id(anchor.removesuffix("}")))


def _decode_id(name: str) -> str:
    """Decode a percent-encoded id, and escape its `&`, so that the serializer takes no `&copy;` for an entity."""
    return unquote(name).replace("&", "&amp;")


class _Parser(Markdown):
    """Raw HTML is off, and every step checks the clock, since some inputs take quadratic time.

    The limits on size are not enough. With Markdown 3.11 and no clock, 280,000 characters of one-word headings take
    4 s of CPU, and as many of `\\!` over 20 s, though 40,000 of those take 0.7 s.
    """

    rules: Rules
    deadline = 0.0

    def __init__(self, *, is_page: bool) -> None:
        super().__init__(extensions=[*_EXTENSIONS, "footnotes"] if is_page else _EXTENSIONS, extension_configs=_CONFIG)
        if is_page:
            self.preprocessors.register(maths.JoinFormulaLines(self), "formula_lines", 10)
            self.inlinePatterns.register(maths.Formulas(), "formula", 185)  # after code, before escapes
        self.preprocessors.deregister("html_block")
        self.inlinePatterns.deregister("html")
        self.inlinePatterns.register(_Citations(self), "citation", 135)
        self.treeprocessors.register(_Targets(self), "targets", -1)
        for pattern in self.inlinePatterns:
            pattern.handleMatch = self._add_deadline(pattern.handleMatch)  # type: ignore[method-assign]
        for block in self.parser.blockprocessors:
            block.run = self._add_deadline(block.run)  # type: ignore[method-assign]
        tags, attributes = (_PAGE_TAGS, _PAGE_ATTRIBUTES) if is_page else (_TAGS, _ATTRIBUTES)
        self.cleaner = bleach.Cleaner(tags, attributes, _PROTOCOLS, strip=True)

    def _add_deadline(self, step: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            if time.thread_time() > self.deadline:
                raise _TooSlow
            return step(*arguments)

        return timed


# A parser is slow to build and cannot be shared while it works.
_idle_for_pages: list[_Parser] = []
_idle_for_answers: list[_Parser] = []


def _is_too_large(text: str) -> bool:
    if len(text) > _MAX_CHARS:
        return True
    return any(len(_MARKS.findall(block)) > _MAX_MARKS for block in text.split("\n\n"))


def render(text: str, rules: Rules) -> Markup:
    """Convert Markdown to safe HTML. Text that is too large, or too slow to parse, is shown as it was written."""
    as_written = Markup('<pre class="as-written">{}</pre>').format(text)
    if _is_too_large(text):
        return as_written
    idle = _idle_for_pages if rules.is_page else _idle_for_answers
    try:
        parser = idle.pop()
    except IndexError:
        parser = _Parser(is_page=rules.is_page)
    parser.rules = rules
    parser.deadline = time.thread_time() + rules.cpu_seconds
    try:
        html = parser.reset().convert(adapt(text))
    except (_TooSlow, RecursionError):
        return as_written
    if html.count("<") + html.count("&") > _MAX_TAGS:
        return as_written
    html = re.sub("<pre(?=[ >])", '<pre tabindex="0"', html)  # so that the keyboard can scroll it
    html = html.replace("<input ", '<input aria-label="☑" ')
    safe = Markup(parser.cleaner.clean(html))
    idle.append(parser)
    return safe
