"""Tells posts from pages about the owner, and both from the lists that only lead to them."""

import re
from urllib.parse import parse_qs, urlsplit

from lxml.html import HtmlElement

from cloneapp.sync.addresses import absolute, is_same_site, key_of, segments_of
from cloneapp.sync.page.tree import HEADINGS, body_of, classes_of, drop, text_of

_TAXONOMY = "tags?|categor(?:y|ies)|authors?"
_LANGUAGE = r"(?:[a-z]{2}(?:-[a-z]{2,4})?/)?"
_LIST_PATH = re.compile(
    rf"""(?:.*/)?(?:{_TAXONOMY})/[^/]+
       | {_LANGUAGE}(?:blog/)?(?:{_TAXONOMY}|archives?|search|sitemap|404|offline|feed)
       | (?:.*/)?(?:page/\d+|index\d+) | (?:blog/)?page\d+
       | {_LANGUAGE}(?:(?:blog/)?archives?/)?(?:19|20)\d\d(?:/[01]?\d)?""",
    re.X,
)
_LIST_PARAMETERS = {"cat", "tag", "author", "paged", "m", "s", "feed", "replytocom", "attachment_id", "share"}
_LIST_BODY_CLASSES = {"archive", "search-results", "error404", "attachment", "tag-template", "author-template"}
_ABOUT = re.compile(
    r"about(?:[-_]?me)?|bio|profile?|whoami|cv|r[eé]sum[eé]|[aà]-?propos|[uü]e?ber-mich|sobre-m[ií]m?|自己紹介|关于"
)
_WORK = re.compile(r"proje(?:cts|ts|kte)|portfolio|work|talks|speaking|publications|now|uses")
_LEGAL = re.compile(
    r"privacy(?:-policy)?|terms(?:-of-\w+)?|imprint|impressum|datenschutz\w*|mentions-legales|cookies?|copyright"
)
_MOSTLY = 0.6


def is_list_address(address: str, root: str) -> bool:
    """Whether the address alone shows a tag, archive, search or further page of the site at `root`."""
    path = "/".join(_segments_under(address, root))
    parameters = parse_qs(urlsplit(address).query).keys()
    return not (path or parameters) or bool(_LIST_PATH.fullmatch(path) or parameters & _LIST_PARAMETERS)


def is_home(address: str, root: str) -> bool:
    """Whether it is the site's home page, in any language."""
    path = "".join(f"{segment}/" for segment in _segments_under(address, root))
    return not urlsplit(address).query and bool(re.fullmatch(_LANGUAGE, path))


def is_about(address: str, root: str) -> bool:
    return bool(_ABOUT.fullmatch(_page_name(address, root)))


def is_owner_page(address: str, root: str) -> bool:
    """An about or projects page, which is kept even when it is mostly links."""
    return is_about(address, root) or bool(_WORK.fullmatch(_page_name(address, root)))


def is_legal_page(address: str, root: str) -> bool:
    return bool(_LEGAL.fullmatch(_page_name(address, root)))


def is_top_level(address: str, root: str) -> bool:
    return bool(_page_name(address, root))


def _page_name(address: str, root: str) -> str:
    """The last part of a path such as `about`, `fr/about` or `pages/about`. Empty for a deeper one."""
    found = re.fullmatch(rf"{_LANGUAGE}(?:pages?/)?([^/]+)", "/".join(_segments_under(address, root)))
    return found[1] if found else ""


def _segments_under(address: str, root: str) -> list[str]:
    segments, above = segments_of(address), segments_of(root)
    return segments[len(above) :] if segments[: len(above)] == above else segments


def says_it_is_a_list(root: HtmlElement) -> bool:
    """WordPress and Ghost say so in the body's class."""
    classes = set(classes_of(body_of(root)))
    return bool(classes & _LIST_BODY_CLASSES) or {"blog", "hfeed"} <= classes


class OtherPosts:
    """Finds where a page points to the other pages of its site."""

    def __init__(self, address: str, base: str, root: str) -> None:
        self._address, self._base, self._root = address, base, root

    def fill(self, main: HtmlElement) -> bool:
        """Whether links to them are most of the text."""
        linked = sum(len(text_of(link)) for link in main.iter("a") if self._is_linked(link))
        return linked > len(text_of(main)) * 0.5

    def are_previewed(self, body: HtmlElement, headline: HtmlElement | None) -> bool:
        """Whether most of the page is cards, each a linked heading with its date or summary."""
        headings = [heading for heading in body.iter(*HEADINGS) if self._is_teaser(heading)]
        if headline in headings:
            return True
        if len(headings) == 1 and headline is None and len(list(body.iter(*HEADINGS))) > 2:
            return False
        limits = [*headings, *([] if headline is None else [headline])]
        crossings: dict[HtmlElement, int] = {}
        for element in (above for limit in limits for above in limit.iterancestors()):
            crossings[element] = crossings.get(element, 0) + 1
        previewed = sum(_card_size(heading, crossings) for heading in headings)
        return previewed > len(text_of(body)) * _MOSTLY

    def remove_closing_list(self, main: HtmlElement) -> None:
        """Remove a last list of nothing but links to them, with its heading: "Related posts" in any language."""
        last = main
        while len(last) and last.tag not in ("ul", "ol") and not (last[-1].tail or "").strip():
            last = last[-1]
        items = last.findall("li") if last.tag in ("ul", "ol") else []
        if items and all(map(self.fill, items)):
            before = last.getprevious()
            drop([last, before] if before is not None and before.tag in HEADINGS else [last])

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


def _card_size(heading: HtmlElement, crossings: dict[HtmlElement, int]) -> int:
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
