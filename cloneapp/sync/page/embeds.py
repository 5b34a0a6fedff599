"""Marks link cards and embedded messages as quotations, since their words are someone else's."""

import re

from lxml.html import HtmlElement

from cloneapp.corpus.tags import is_quoting
from cloneapp.corpus.urls import is_same_site, resolve_url
from cloneapp.sync.page.tree import HEADINGS, get_body, get_classes, get_text, is_inside

_EMBED_CLASS = re.compile(
    r"(?:link|blog|ogp?|url|rich)[-_]?(?:card|preview)|bookmark[-_]|[-_]bookmark|rich-?link|onebox|unfurl|iframely"
    r"|embed|h-cite|mastodon-post|(?:bluesky|bsky)-post"
)
_BOXES = ("div", "figure", "aside", "section", "article", "a", "p", "span")
_LONGEST_CARD_CHARS = 3000
_SUMMARY_CHARS = 60


def mark_embeds(root: HtmlElement, *, base: str, home: str, has_own_cards: bool) -> None:
    """Turn each into a `<blockquote>`.

    `has_own_cards` is for a page such as "Projects", where a card that leads to another site is the owner's account
    of their own work. Only what is named as an embed is marked there.
    """

    def leads_away(link: HtmlElement) -> bool:
        target = resolve_url(link.get("href", ""), base) if "//" in link.get("href", "") else ""
        return bool(target) and not is_same_site(target, home) and not is_same_site(target, base)

    above_title = {above for title in root.xpath("(//h1)[1] | //main") for above in (title, *title.iterancestors())}
    away = [link for link in get_body(root).iter("a") if leads_away(link)]
    around_link = {above for link in away for above in (link, *link.iterancestors())}
    for element in list(get_body(root).iter(*_BOXES)):
        if element not in around_link or element in above_title or is_inside(element, "blockquote", "pre", *HEADINGS):
            continue
        is_embed = _is_named_as_embed(element) or (not has_own_cards and _is_shaped_as_card(element))
        if is_embed and 0 < len(get_text(element)) < _LONGEST_CARD_CHARS:
            _make_quotation(element)


def _is_named_as_embed(element: HtmlElement) -> bool:
    names = [name for name in get_classes(element) if not name.startswith(("tag-", "category-", "format-"))]
    is_named = any(_EMBED_CLASS.search(name) or is_quoting(name) for name in names)
    is_plain_link = element.tag in ("a", "span") and not len(element)
    has_own_markup = next(element.iter("blockquote", "pre", "table"), None) is not None  # or is the owner's code
    return is_named and not is_plain_link and not has_own_markup


def _is_shaped_as_card(element: HtmlElement) -> bool:
    """Return whether a box with a link to another site is that page's title and summary."""
    if element.tag == "a":
        parts = [
            part for part in element.iter("div", "p", "span", "strong", "small", *HEADINGS) if (part.text or "").strip()
        ]
        has_block = any(part.tag in ("div", "p", *HEADINGS) for part in parts)
        return has_block or (
            len(parts) > 1 and not (element.text or "").strip() and len(get_text(element)) > _SUMMARY_CHARS
        )
    return any(re.fullmatch(r"card|.*[-_]card", name) for name in get_classes(element)) and _starts_with_link(element)


def _starts_with_link(element: HtmlElement) -> bool:
    """Return whether its first link is its title, or an empty one that covers it."""
    link = next(element.iter("a"))
    return get_text(element).startswith(get_text(link))


def _make_quotation(element: HtmlElement) -> None:
    """Make it a blockquote with no headings, which would open a section. A link around it moves to its first words."""
    for heading in element.iter(*HEADINGS):
        heading.tag = "p"
    first = next((part for part in element.iterdescendants() if (part.text or "").strip()), None)
    if element.tag == "a" and first is not None:
        link = first.makeelement("a", href=element.get("href", ""))
        link.text, first.text = first.text, None
        first.insert(0, link)
    for part in element.iter("span"):
        part.tail = f" {part.tail or ''}"  # a style sheet sets them on lines of their own
    element.attrib.clear()
    element.tag = "blockquote"
