"""Reads a page's style sheets, for the elements that they hide on every screen."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import tinycss2
from cssselect import SelectorError
from lxml.html import HtmlElement

from cloneapp.sync.page.tree import link_targets, select

_NAME = re.compile(r"[.#][\w-]+")
_PLAIN_SELECTOR = re.compile(r"[\w\s.#>-]{1,200}")  # no state such as `:hover`, and no sibling
_MAX_SHEETS = 10


@dataclass(frozen=True)
class StyleSheet:
    """What a style sheet hides and shows."""

    hiding: frozenset[str] = frozenset()  # selectors under `display: none`
    shown: frozenset[str] = frozenset()  # classes and ids that some rule displays, as `.name` or `#name`


def read_style_sheet(css: str) -> StyleSheet:
    """Read the `display` rules. One that hides counts only if it is plain, and holds on every screen."""
    hiding, shown = set(), set()
    for selector, display, is_conditional in _display_rules(tinycss2.parse_stylesheet(css), is_conditional=False):
        if display != "none":
            shown |= _subject_names(selector)
        elif not is_conditional and _PLAIN_SELECTOR.fullmatch(selector):
            hiding.add(selector)
    return StyleSheet(frozenset(hiding), frozenset(shown))


def hidden_by_style(root: HtmlElement, base: str, linked_sheet: Callable[[str], StyleSheet]) -> Iterator[HtmlElement]:
    """What a rule hides and none shows again. A tab or a menu has a second rule that shows it, so it stays."""
    inline = [style for style in root.xpath("//style[not(ancestor::noscript)]") if _is_for_every_screen(style)]
    links = filter(_is_for_every_screen, select(root, "link[rel~=stylesheet]"))
    sheets = [read_style_sheet(style.text or "") for style in inline]
    sheets += map(linked_sheet, link_targets(links, base)[:_MAX_SHEETS])
    present = {f".{name}" for names in root.xpath("//@class") for name in names.split()}
    present |= {f"#{name}" for name in root.xpath("//@id")}
    for selector in {selector for sheet in sheets for selector in sheet.hiding}:
        if _subject_names(selector) and present.issuperset(_NAME.findall(selector)):
            with suppress(SelectorError):
                yield from (element for element in select(root, selector) if not _is_shown(element, sheets))


def _is_for_every_screen(element: HtmlElement) -> bool:
    return element.get("media", "all") in ("all", "screen")


def _is_shown(element: HtmlElement, sheets: list[StyleSheet]) -> bool:
    names = {f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())}
    return any(names & sheet.shown for sheet in sheets)


def _subject_names(selector: str) -> set[str]:
    """The classes and ids of the element that a selector styles, which is its last part."""
    return set(_NAME.findall(re.split(r"[\s>+~]", selector)[-1]))


def _display_rules(rules: Iterable[Any], *, is_conditional: bool) -> Iterator[tuple[str, str, bool]]:
    """Each selector with its `display` value, and whether it is under a condition such as `@media`."""
    for rule in rules:
        if rule.type == "at-rule" and rule.content:
            inner = tinycss2.parse_rule_list(rule.content)
            yield from _display_rules(inner, is_conditional=is_conditional or rule.lower_at_keyword != "layer")
        elif rule.type == "qualified-rule":
            for declaration in tinycss2.parse_blocks_contents(rule.content):
                if declaration.type == "declaration" and declaration.lower_name == "display":
                    display = tinycss2.serialize(declaration.value).strip().lower()
                    for selector in tinycss2.serialize(rule.prelude).split(","):
                        yield selector.strip(), display, is_conditional
