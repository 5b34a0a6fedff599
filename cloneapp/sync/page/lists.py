"""Finds lists of other posts: as a whole page, or as "related posts" beside a text."""

from collections import Counter

from lxml.html import HtmlElement

from cloneapp.sync.addresses import absolute, is_same_site, key_of
from cloneapp.sync.page.anchors import ANCHOR
from cloneapp.sync.page.kinds import is_home
from cloneapp.sync.page.tree import HEADINGS, drop, is_last_in, text_of

_MOSTLY = 0.6
_NEARLY_ALL = 0.7  # dates and the current post are not links
_LONG_LIST = 5
_CARD_CHARS = 700  # a title, a date and a summary


def is_mostly_headings(main: HtmlElement) -> bool:
    """Titles with no text under them are a list, wherever they lead."""
    return sum(len(text_of(heading)) for heading in main.iter(*HEADINGS)) > len(text_of(main)) * _MOSTLY


class OtherPosts:
    """Finds where a page points to the other pages of its site."""

    def __init__(self, address: str, base: str, root: str) -> None:
        self._address, self._base, self._root = address, base, root

    def fill(self, main: HtmlElement, share: float = 0.5) -> bool:
        """Whether links to them are over `share` of the text."""
        linked = sum(len(text_of(link)) for link in main.iter("a") if self._is_linked(link))
        return linked > len(text_of(main)) * share

    def are_previewed(self, body: HtmlElement, headline: HtmlElement | None) -> bool:
        """Whether most of the page is cards, each a linked heading with its date or summary."""
        headings = [heading for heading in body.iter(*HEADINGS) if self._is_teaser(heading)]
        if headline in headings:
            return True
        if len(headings) == 1 and headline is None and len(list(body.iter(*HEADINGS))) > 2:
            return False
        limits = [*headings, *([] if headline is None else [headline])]
        crossings = Counter(above for limit in limits for above in limit.iterancestors())
        previewed = sum(_card_size(heading, crossings) for heading in headings)
        return previewed > len(text_of(body)) * _MOSTLY

    def remove_cards(self, main: HtmlElement) -> None:
        """Remove each row of cards: short blocks side by side, each with one heading and a link to another page."""
        headings = [heading for heading in main.iter(*HEADINGS) if not heading.get(ANCHOR)]
        wrappers = {above for heading in headings for above in heading.iterancestors("li", "div", "article", "a")}
        cards = [wrapper for wrapper in wrappers if main in wrapper.iterancestors() and self._is_card(wrapper)]
        per_row = Counter(card.getparent() for card in cards)
        drop(card for card in cards if per_row[card.getparent()] > 1 or card.tag == "a")

    def _is_card(self, element: HtmlElement) -> bool:
        return len(text_of(element)) < _CARD_CHARS and any(map(self._is_linked, element.iter("a")))

    def remove_link_lists(self, main: HtmlElement) -> None:
        """Remove a long or last list of links to them, with its heading: "Related posts" in any language."""
        for links in [links for links in main.iterdescendants("ul", "ol") if self.fill(links, share=_NEARLY_ALL)]:
            if len(links) >= _LONG_LIST or is_last_in(main, links):
                before, after = links.getprevious(), links.getnext()
                is_whole_section = all(beside is None or beside.tag in HEADINGS for beside in (before, after))
                drop([links, before] if before is not None and is_whole_section else [links])

    def _is_teaser(self, heading: HtmlElement) -> bool:
        if self.fill(heading):
            return not all(is_home(self._target(link), self._root) for link in heading.iter("a"))
        covering = heading.xpath("ancestor::a | ancestor::article[1]/a[not(normalize-space())]")
        return any(self._is_linked(link) and not is_home(self._target(link), self._root) for link in covering)

    def _is_linked(self, link: HtmlElement) -> bool:
        target = self._target(link)
        return bool(target) and is_same_site(target, self._address) and key_of(target) != key_of(self._address)

    def _target(self, link: HtmlElement) -> str:
        href = link.get("href", "#")
        return "" if href.startswith("#") else absolute(href, self._base)


def _card_size(heading: HtmlElement, crossings: Counter[HtmlElement]) -> int:
    """The length of the text that goes with a heading: its widest wrapper that holds no other, or what follows it."""
    card = heading
    for above in heading.iterancestors():
        if crossings[above] > 1:
            break
        card = above
    size = len(text_of(card))
    for following in card.itersiblings():
        if following in crossings or following.tag in HEADINGS or card is not heading:
            break
        size += len(text_of(following))
    return size
