"""Leaves in a page what a visitor sees.

It removes the parts that are behind a password, or hidden by markup or a style sheet, and restores the text that a
script would show.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import tinycss2
from cssselect import SelectorError
from lxml.html import HtmlElement

from cloneapp.sync.page.formulas import write_formulas
from cloneapp.sync.page.tree import (
    HEADINGS,
    collapse_whitespace,
    drop,
    get_body,
    get_classes,
    get_text,
    is_inside,
    keep_letters,
    list_link_targets,
    select,
)

_NEVER_TEXT = (
    "script", "style", "template", "noscript", "svg", "iframe", "object", "canvas", "audio", "video", "dialog",
    "button", "select", "textarea", "datalist", "rp", "rt", "noembed", "noframes",
)  # fmt: skip
_HIDDEN_CLASS = re.compile(
    r"(?:(?:is|u|content|js|tw|uk|visually)[-_]?)?(?:hidden|hide|invisible|private|secret)"
    r"(?:[-_]+(?:content|text|block|section|note|part))?|d-none|sr-only|screen-reader-text"
)
_SHOWN_WHEN_WIDE = re.compile(r"(?:(?:sm|md|lg|xl):|d-(?:sm|md|lg|xl)-)(?:block|flex|grid|inline|table)")
_LOCKED_NAME = re.compile(
    r"encrypt|staticrypt|cipher-?text|password-(?:form|protect)|protected-content|paywall|upgrade-cta|(?:members?|subscribers?)-only"
)
_SUBJECT_CLASS = re.compile(r"(?:tag|category|topic|language|lang|post_tag|page|slug)-")  # such as `tag-encryption`
_UNSEEN_STYLE = re.compile(
    r"(?<![\w-])(?:display:none|visibility:(?:hidden|collapse)|(?:opacity|font-size):0(?![.\d])"
    r"|(?:left|top|text-indent):-\d{4})|content-visibility:hidden"
)
_NOT_YET_SHOWN = re.compile(r"visibility:hidden|opacity:0(?![.\d])")
_OVERLAP_CHARS = 16

_NAME = re.compile(r"[.#][\w-]+")
_PLAIN_SELECTOR = re.compile(r"[\w\s.#>-]{1,200}")  # no state such as `:hover`, and no sibling
_MAX_SHEETS = 10

_PROTECTED_LINK = "/cdn-cgi/l/email-protection"


@dataclass(frozen=True)
class UnseenParts:
    """What was taken out of a page."""

    texts: tuple[str, ...]
    has_lock: bool

    def may_be_repeated(self, summary: str) -> bool:
        """Return whether a summary may repeat some of it.

        Generators cut summaries from the source, hidden parts and all.
        """
        if self.has_lock:
            return True
        summary = keep_letters(summary)
        texts = filter(None, map(keep_letters, self.texts))
        return any(text[:_OVERLAP_CHARS] in summary or summary[:_OVERLAP_CHARS] in text for text in texts)


def repeats_opening(summary: str, texts: Iterable[str]) -> bool:
    """Return whether a summary holds the opening of one of the texts, as one cut from a post's comments does."""
    summary = keep_letters(summary)
    openings = (keep_letters(text)[:_OVERLAP_CHARS] for text in texts)
    return any(len(opening) == _OVERLAP_CHARS and opening in summary for opening in openings)


def remove_unseen(root: HtmlElement, hidden_by_style: Iterable[HtmlElement] = ()) -> UnseenParts:
    """Take the hidden and locked elements out of the body."""
    _reveal_what_scripts_show(root)
    elements = list(get_body(root).iterdescendants())
    locked = [element for element in elements if _is_locked(element)]
    locked += root.xpath("//form[.//input[@type='password']][not(.//h1)]")
    hidden = [*hidden_by_style, *filter(_is_hidden, elements)]
    texts = (get_text(element) for element in hidden if not is_inside(element, "nav", "header", "footer"))
    # A password form beside the text is for signing in, and locks nothing.
    has_lock = any(not is_inside(element, "nav", "aside", "footer") for element in locked)
    removed = UnseenParts(tuple(text for text in texts if len(text) > 3), has_lock=has_lock)
    drop([*locked, *hidden])
    return removed


def remove_non_text(root: HtmlElement) -> None:
    """Take out scripts, controls and embedded media. A formula is kept as text."""
    write_formulas(root)
    drop(get_body(root).iter(*_NEVER_TEXT))


def _reveal_what_scripts_show(root: HtmlElement) -> None:
    """Undo the styles with which a theme holds its text back until a script has loaded fonts or slid it in."""
    if root.find(".//script") is None:
        return
    body = get_body(root)
    paragraphs = [one for one in body.iter("p") if not is_inside(one, "nav", "header", "footer", "aside", "noscript")]
    chars_within: Counter[HtmlElement] = Counter()
    for paragraph in paragraphs:
        chars_within.update(dict.fromkeys(paragraph.iterancestors(), len(get_text(paragraph))))
    for element in body.xpath(".//*[@style or contains(@class, 'invisible')]"):
        declarations = _list_declarations(element)
        kept = [declaration for declaration in declarations if not _NOT_YET_SHOWN.match(declaration)]
        slides_in = "opacity:0" in declarations and any(one.startswith("transform:") for one in declarations)
        holds_most = chars_within[element] > chars_within[body] / 2
        is_the_article = holds_most and (
            chars_within[element] == chars_within[body] or next(element.iter("main", "article", "h1"), None) is not None
        )
        if slides_in or is_the_article:
            element.set("style", ";".join(kept))
            element.classes.discard("invisible")


def _list_declarations(element: HtmlElement) -> list[str]:
    return re.sub(r"\s+|/\*[^*]*\*/", "", element.get("style", "")).lower().split(";")


def _is_hidden(element: HtmlElement) -> bool:
    if "hidden" in element.attrib or element.get("aria-hidden", "").lower() == "true":
        return True
    if any(map(_UNSEEN_STYLE.match, _list_declarations(element))):
        return True
    classes = get_classes(element)
    return any(map(_HIDDEN_CLASS.fullmatch, classes)) and not any(map(_SHOWN_WHEN_WIDE.match, classes))


def _is_locked(element: HtmlElement) -> bool:
    if any(re.match(r"data-(?:password|encrypted|cipher)", str(name)) for name in element.attrib):
        return True
    names = [str(element.tag), *(name for name in get_classes(element) if not _SUBJECT_CLASS.match(name))]
    is_named_by_heading = len(element) > 0 and element[0].tag in HEADINGS
    if element.tag in ("div", "form") and not is_named_by_heading:
        names.append(element.get("id", "").lower())  # other ids are anchors, such as `#encryption`
    return any(map(_LOCKED_NAME.search, names))


@dataclass(frozen=True)
class StyleSheet:
    """What a style sheet hides and shows."""

    hiding: frozenset[str] = frozenset()  # selectors under `display: none`
    shown: frozenset[str] = frozenset()  # classes and ids that some rule displays, as `.name` or `#name`


def read_style_sheet(css: str) -> StyleSheet:
    """Read the `display` rules. One that hides counts only if it is plain, and holds on every screen."""
    hiding, shown = set(), set()
    for selector, display, is_conditional in _list_display_rules(tinycss2.parse_stylesheet(css), is_conditional=False):
        if display != "none":
            shown |= _list_subject_names(selector)
        elif not is_conditional and _PLAIN_SELECTOR.fullmatch(selector):
            hiding.add(selector)
    return StyleSheet(frozenset(hiding), frozenset(shown))


def find_hidden_by_style(
    root: HtmlElement, base: str, linked_sheet: Callable[[str], StyleSheet]
) -> Iterator[HtmlElement]:
    """Yield the elements that a rule hides and none shows again.

    A tab or a menu has a second rule that shows it, so it stays.
    """
    inline = [style for style in root.xpath("//style[not(ancestor::noscript)]") if _is_for_every_screen(style)]
    links = filter(_is_for_every_screen, select(root, "link[rel~=stylesheet]"))
    sheets = [read_style_sheet(style.text or "") for style in inline]
    sheets += map(linked_sheet, list_link_targets(links, base)[:_MAX_SHEETS])
    present = {f".{name}" for names in root.xpath("//@class") for name in names.split()}
    present |= {f"#{name}" for name in root.xpath("//@id")}
    for selector in {selector for sheet in sheets for selector in sheet.hiding}:
        if _list_subject_names(selector) and present.issuperset(_NAME.findall(selector)):
            with suppress(SelectorError):
                yield from (element for element in select(root, selector) if not _is_shown(element, sheets))


def _is_for_every_screen(element: HtmlElement) -> bool:
    return element.get("media", "all") in ("all", "screen")


def _is_shown(element: HtmlElement, sheets: list[StyleSheet]) -> bool:
    names = {f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())}
    return any(names & sheet.shown for sheet in sheets)


def _list_subject_names(selector: str) -> set[str]:
    """Return the classes and ids of the element that a selector styles, which is its last part."""
    return set(_NAME.findall(re.split(r"[\s>+~]", selector)[-1]))


def _list_display_rules(rules: Iterable[Any], *, is_conditional: bool) -> Iterator[tuple[str, str, bool]]:
    """Yield each selector with its `display` value, and whether it is under a condition such as `@media`."""
    for rule in rules:
        if rule.type == "at-rule" and rule.content:
            inner = tinycss2.parse_rule_list(rule.content)
            yield from _list_display_rules(inner, is_conditional=is_conditional or rule.lower_at_keyword != "layer")
        elif rule.type == "qualified-rule":
            for declaration in tinycss2.parse_blocks_contents(rule.content):
                if declaration.type == "declaration" and declaration.lower_name == "display":
                    display = tinycss2.serialize(declaration.value).strip().lower()
                    for selector in tinycss2.serialize(rule.prelude).split(","):
                        yield selector.strip(), display, is_conditional


def decode_protected_emails(root: HtmlElement) -> None:
    """Restore what Cloudflare replaced by "[email protected]", which may be `widget@2.1.0`."""
    for element in root.xpath("//*[@data-cfemail]"):
        if text := _decode(element.get("data-cfemail", "")):
            element.clear(keep_tail=True)
            element.tag, element.text = "span", text
    for link in root.xpath("//a[contains(@href, $path)]", path=_PROTECTED_LINK):
        address = _decode(link.get("href", "").partition("#")[2])
        link.set("href", f"mailto:{address}" if address else "#")


def _decode(protected: str) -> str:
    """Return the text: its bytes in hexadecimal, each XORed with the first. Empty if it is damaged."""
    with suppress(ValueError):
        key, *rest = bytes.fromhex(protected)
        return collapse_whitespace(bytes(byte ^ key for byte in rest).decode())
    return ""
