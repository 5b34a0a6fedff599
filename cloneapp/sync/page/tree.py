"""Parses HTML as a browser would, and answers small questions about its elements."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile

from lxml import etree, html
from lxml.cssselect import CSSSelector
from lxml.html import HtmlElement
from w3lib.encoding import html_to_unicode

from cloneapp.corpus.urls import resolve_url

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_HEAD_ELEMENTS = ("title", "meta", "link", "base", "script", "style", "noscript", "template")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")

STREAMED_PART = "cloneapp-part"  # the tag that is left around each part
# React sends a part in a hidden element, then calls `$RC(boundary, part)` or `$RS(part, placeholder)`.
_STREAMED = re.compile(r"""\$R([CRS])\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']""")


def parse(markup: bytes, charset: str = "") -> HtmlElement:
    """Return the document, decoded as a browser would. `charset` is the one in its Content-Type."""
    return _parse_text(html_to_unicode(f"text/html; charset={charset}" if charset else None, markup)[1])


def _parse_text(text: str) -> HtmlElement:
    """Return the document without comments, and with its streamed parts in place. It always has a body."""
    parser = html.HTMLParser(encoding="utf-8", remove_pis=True)
    try:
        root = html.document_fromstring(_CONTROLS.sub("", text).encode(), parser=parser)
    except etree.ParserError:
        root = html.Element("html")
    if root.find("body") is None:
        root.append(html.Element("body"))
    # Where `<body>` is left out, as minifiers do, libxml2 keeps HTML5's elements in the head.
    get_body(root)[:0] = [element for element in root.iterfind("head/*") if element.tag not in _HEAD_ELEMENTS]
    for element in root.iter():  # a character reference can stand for a control character too
        if _CONTROLS.search(element.text or ""):
            element.text = _CONTROLS.sub("", element.text or "")
        if _CONTROLS.search(element.tail or ""):
            element.tail = _CONTROLS.sub("", element.tail or "")
    place_streamed_parts(root)
    etree.strip_tags(root, etree.Comment, STREAMED_PART)
    return root


def parse_fragment(markup: str) -> HtmlElement:
    """Return a document whose body is `markup`."""
    return _parse_text(f"<body>{markup}")


def serialize(element: HtmlElement) -> str:
    """Return the element as HTML."""
    return html.tostring(element, encoding="unicode")


def get_body(root: HtmlElement) -> HtmlElement:
    """Return the body of a document that `parse` made."""
    return next(root.iterchildren("body"))


@lru_cache(maxsize=1024)
def compile_selector(selector: str) -> CSSSelector:
    """Return the CSS selector, ready to run. Raise cssselect's SelectorError."""
    return CSSSelector(selector, translator="html")


def select(element: HtmlElement, selector: str) -> list[HtmlElement]:
    """Return the elements that a CSS selector matches, in this one or below it."""
    return list(compile_selector(selector)(element))


def collapse_whitespace(text: str | None) -> str:
    """Return the text with single spaces, and no control characters."""
    return " ".join(_CONTROLS.sub(" ", text or "").split())


def get_text(element: HtmlElement) -> str:
    """Return all the element's text, on one line."""
    return " ".join(element.text_content().split())


def keep_letters(text: str) -> str:
    """Return the letters and digits alone, in lower case, to compare texts whatever their punctuation."""
    return re.sub(r"[\W_]+", "", text).casefold()


def get_classes(element: HtmlElement) -> list[str]:
    """Return the element's classes, in lower case."""
    return element.get("class", "").lower().split()


def is_inside(element: HtmlElement, *tags: str) -> bool:
    """Return whether an ancestor has one of the tags."""
    return next(element.iterancestors(*tags), None) is not None


def ends_with_element(container: HtmlElement, element: HtmlElement) -> bool:
    """Return whether no text or image follows the element inside the container."""
    for level in takewhile(lambda above: above is not container, (element, *element.iterancestors())):
        for sibling in (level, *level.itersiblings()):
            has_content = sibling is not level and (get_text(sibling) or next(sibling.iter("img"), None) is not None)
            if has_content or (sibling.tail or "").strip():
                return False
    return True


def read_meta(root: HtmlElement, *names: str) -> list[str]:
    """Return the contents of the `<meta>` elements with these names, in the order of the names."""
    found = [
        (
            collapse_whitespace(element.get("property") or element.get("name") or element.get("http-equiv")).lower(),
            element,
        )
        for element in root.iter("meta")
    ]
    contents = (
        collapse_whitespace(element.get("content")) for name in names for written, element in found if written == name
    )
    return [content for content in contents if content]


def find_base_address(root: HtmlElement, address: str) -> str:
    """Return what the page's relative links start from."""
    base = root.find(".//base[@href]")
    return address if base is None else resolve_url(base.get("href", ""), address) or address


def list_link_targets(links: Iterable[HtmlElement], base: str) -> list[str]:
    """Return the distinct web addresses that these elements point to."""
    written = dict.fromkeys(link.get("href", "").partition("#")[0] for link in links)
    return list(dict.fromkeys(filter(None, (resolve_url(href, base) for href in written if href))))


def drop(elements: Iterable[HtmlElement]) -> None:
    """Remove each element and all that it holds, but not the text after it."""
    for element in list(elements):
        if element.getparent() is not None and element.tag not in ("body", "head"):
            element.drop_tree()


def place_streamed_parts(root: HtmlElement) -> None:
    """Move each part that React streamed to its place, in place of "Loading…". The tree must still have comments."""
    calls = [call for script in root.iter("script") for call in _STREAMED.findall(script.text or "")]
    by_id = {element.get("id"): element for element in root.xpath("//*[@id]")} if calls else {}
    for function, first, second in calls:
        place_id, part_id = (second, first) if function == "S" else (first, second)
        place, part = by_id.pop(place_id, None), by_id.pop(part_id, None)
        if place is None or part is None or place.getparent() is None or part in place.iterancestors():
            continue
        if function != "S":
            _remove_fallback(place)
        tail = place.tail
        place.clear()
        place.tag, place.text, place.tail = STREAMED_PART, part.text, tail
        place.extend(list(part))
        part.text = None


def _remove_fallback(boundary: HtmlElement) -> None:
    """Remove what follows a boundary's `<template>`, up to the `<!--/$-->` that closes it."""
    fallback: list[HtmlElement] = []
    depth = 1
    for node in boundary.itersiblings():
        if not isinstance(node.tag, str):
            depth += -1 if node.text == "/$" else (node.text or "").startswith("$")
        if depth == 0:
            boundary.tail = None
            for element in fallback:
                element.getparent().remove(element)  # type: ignore[union-attr]
            return
        fallback.append(node)
