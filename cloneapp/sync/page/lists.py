"""Finds lists of other posts: as a whole page, or as "related posts" beside a text."""

from collections import Counter
from itertools import islice, takewhile

from lxml import etree
from lxml.html import HtmlElement

from cloneapp.corpus.urls import is_same_site, page_key, resolve_url
from cloneapp.sync.page.headings import ANCHOR
from cloneapp.sync.page.kinds import is_home, is_hub_page
from cloneapp.sync.page.metadata import DATE
from cloneapp.sync.page.tree import HEADINGS, collapse_whitespace, drop, ends_with_element, get_text

_MOST_OF_THE_TEXT = 0.6
_NEARLY_ALL = 0.7  # dates and the current post are not links
_LONG_LIST = 5
_READ_MORE_BYTES = 10
_DATE_CHARS = 25
_ABOVE_TITLE_CHARS = 60  # a date and some tags
_CARD_CHARS = 700  # a title, a date and a summary


def is_mostly_headings(main: HtmlElement) -> bool:
    """Return whether the text is mostly titles, which makes it a list wherever they lead."""
    return sum(len(get_text(heading)) for heading in main.iter(*HEADINGS)) > len(get_text(main)) * _MOST_OF_THE_TEXT


class InternalLinks:
    """The links from the page at `address` to other pages of its site."""

    def __init__(self, *, address: str, base: str, home: str) -> None:
        self._address, self._base, self._home = address, base, home

    def dominate(self, main: HtmlElement, share: float = 0.5) -> bool:
        """Return whether these links are over `share` of the element's text."""
        linked = sum(len(get_text(link)) for link in main.iter("a") if self._leads_to_other_page(link))
        return linked > len(collapse_whitespace(DATE.sub("", collapse_whitespace(" ".join(main.itertext()))))) * share

    def count(self, element: HtmlElement) -> int:
        """Return how many of these links the element holds, apart from those to sections such as the home page."""
        links = filter(self._leads_to_other_page, element.iter("a"))
        return sum(not is_hub_page(self._resolve_target(link), self._home) for link in links)

    def remove_edge_links(self, main: HtmlElement) -> None:
        """Remove a link such as the site's name or "Back to posts" that stands alone above or below the text."""
        links, text = [link for link in main.iter("a") if get_text(link)], get_text(main)
        edges = [link for link in links[:1] if text.startswith(get_text(link))]
        edges += [link for link in links[-1:] if text.endswith(get_text(link))]
        alone = [link for link in edges if self._leads_to_other_page(link) and not any(_get_adjacent_text(link))]
        drop(
            link
            for link in alone
            if is_hub_page(self._resolve_target(link), self._home) and ".pdf" not in self._resolve_target(link)
        )

    def is_page_of_previews(self, body: HtmlElement, headline: HtmlElement | None) -> bool:
        """Return whether most of the page is cards, each a linked heading with its date or summary."""
        headings = [heading for heading in body.iter(*HEADINGS) if self._is_linked_heading(heading)]
        if headline in headings:
            return True
        if len(headings) == 1 and headline is None and len(list(body.iter(*HEADINGS))) > 2:
            return False
        card_starts = headings if headline is None else [*headings, headline]
        headings_within = Counter(above for limit in card_starts for above in limit.iterancestors())
        previewed = sum(_measure_card(heading, headings_within) for heading in headings)
        return previewed > len(get_text(body)) * _MOST_OF_THE_TEXT

    def remove_cards(self, main: HtmlElement) -> None:
        """Remove each row of cards: short blocks side by side, each with one heading and a link to another page."""
        headings = [heading for heading in main.iter(*HEADINGS) if not heading.get(ANCHOR)]
        wrappers = {above for heading in headings for above in heading.iterancestors("li", "div", "article", "a")}
        cards = [wrapper for wrapper in wrappers if main in wrapper.iterancestors() and self._is_card(wrapper)]
        per_row = Counter(card.getparent() for card in cards)
        drop(card for card in cards if per_row[card.getparent()] > 1 or card.tag == "a")

    def remove_previews(self, main: HtmlElement) -> None:
        """Remove a home page's lists of posts: all from a link that is a title, up to the next section's heading.

        It errs toward removing, since a preview may be of a post that the owner has excluded.
        """
        titles = {line for link in main.iter("a") if (line := self._find_preview(link, main)) is not None}
        previews = {_find_wrapper(title) for title in titles}
        in_previews = {inner for preview in previews for inner in preview.iter()}
        rank = 0  # that of the title whose preview is being removed, or 0 outside one
        for event, element in etree.iterwalk(main, events=("start", "end")):
            own_rank = HEADINGS.index(element.tag) + 1 if element.tag in HEADINGS else len(HEADINGS) + 1
            if event == "start" and element in titles:
                rank = own_rank
            elif event == "start" and own_rank < rank and element not in in_previews:
                rank = 0
            if rank and event == "start":
                element.text = None
                element.attrib.clear()
            elif rank:
                element.tail = None
        drop(preview for preview in previews if main in preview.iterancestors())
        drop(item for item in main.iter("li", "table") if not get_text(item))

    def _find_preview(self, link: HtmlElement, main: HtmlElement) -> HtmlElement | None:
        """Return where the preview that a link belongs to starts. None for a link in a sentence or a menu."""
        if not self._leads_to_other_page(link) or is_hub_page(self._resolve_target(link), self._home):
            return None
        if next(link.iter("div", "p", *HEADINGS), None) is not None:
            return link
        line = next(link.iterancestors("p", "li", "div", "td", "dt", "article", "section", *HEADINGS), main)
        if line.tag in HEADINGS:
            return line
        before, after = _get_adjacent_text(link)
        if len(before) > _DATE_CHARS or (line.tag == "p" and len(before + after) > _DATE_CHARS):
            return None
        if len(get_text(link).encode()) > _READ_MORE_BYTES and not before and line is not main and line[0] is link:
            return line
        box = next(link.iterancestors("li", "div", "article", "tr"), main)  # as of a title, a summary and "More"
        headings = list(islice(box.iter(*HEADINGS), 2))
        is_card = box is not main and len(headings) < 2 and all(heading.tag != "h1" for heading in headings)
        if is_card and (headings or box.tag != "div"):
            return headings[0] if headings else box
        return link if len(get_text(link).encode()) > _READ_MORE_BYTES else None

    def _is_card(self, element: HtmlElement) -> bool:
        return len(get_text(element)) < _CARD_CHARS and any(map(self._leads_to_other_page, element.iter("a")))

    def remove_link_lists(self, main: HtmlElement) -> None:
        """Remove a long or last list of these links, with its heading: "Related posts" in any language."""
        link_lists = [
            element for element in main.iterdescendants("ul", "ol") if self.dominate(element, share=_NEARLY_ALL)
        ]
        for link_list in link_lists:
            if len(link_list) < _LONG_LIST and not ends_with_element(main, link_list):
                continue
            before, after = link_list.getprevious(), link_list.getnext()
            is_whole_section = all(beside is None or beside.tag in HEADINGS for beside in (before, after))
            drop([link_list])
            if before is not None and is_whole_section:
                drop([before])

    def _is_linked_heading(self, heading: HtmlElement) -> bool:
        """Return whether the heading leads to another page than the home page, by a link in it or over it."""
        if self.dominate(heading):
            return not all(is_home(self._resolve_target(link), self._home) for link in heading.iter("a"))
        covering = heading.xpath("ancestor::a | ancestor::article[1]/a[not(normalize-space())]")
        return any(
            self._leads_to_other_page(link) and not is_home(self._resolve_target(link), self._home) for link in covering
        )

    def _leads_to_other_page(self, link: HtmlElement) -> bool:
        target = self._resolve_target(link)
        return bool(target) and is_same_site(target, self._address) and page_key(target) != page_key(self._address)

    def _resolve_target(self, link: HtmlElement) -> str:
        href = link.get("href", "#")
        return "" if href.startswith("#") else resolve_url(href, self._base)


def _find_wrapper(title: HtmlElement) -> HtmlElement:
    """Return the item or article that a preview's title opens, or the title. One with a bio above it is the page's."""
    wrapper = next(title.iterancestors("li", "article"), title)
    above = 0
    for element in takewhile(lambda inner: inner is not title, wrapper.iter()):
        above += len((element.text or "").strip())
        if above > _ABOVE_TITLE_CHARS:
            return title
    return wrapper


def _get_adjacent_text(link: HtmlElement) -> tuple[str, str]:
    """Return the words just before and just after a link, outside any other element."""
    previous, parent = link.getprevious(), link.getparent()
    before = previous.tail if previous is not None else parent.text if parent is not None else ""
    return (before or "").strip(), (link.tail or "").strip()


def _measure_card(heading: HtmlElement, headings_within: Counter[HtmlElement]) -> int:
    """Measure a heading's card: its widest wrapper that holds no other heading, or else the text that follows it."""
    card = heading
    for above in heading.iterancestors():
        if headings_within[above] > 1:
            break
        card = above
    size = len(get_text(card))
    for following in card.itersiblings():
        if following in headings_within or following.tag in HEADINGS or card is not heading:
            break
        size += len(get_text(following))
    return size
