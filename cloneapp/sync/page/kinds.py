"""Tells posts from pages about the owner, and both from the lists that only lead to them."""

import re
from urllib.parse import parse_qs, urlsplit

from lxml.html import HtmlElement

from cloneapp.sync.addresses import segments_of
from cloneapp.sync.page.tree import body_of, classes_of

_TAXONOMY = "tags?|categor(?:y|ies)|authors?"
_LANGUAGE = r"(?:[a-z]{2}(?:-[a-z]{2,4})?/)?"
_LIST_PATH = re.compile(
    rf"""(?:.*/)?(?:{_TAXONOMY})/[^/]+ | {_LANGUAGE}(?:tags|categories)/.+
       | {_LANGUAGE}(?:blog/|pages?/)?(?:{_TAXONOMY}|archives?|search|sitemap|404|offline|feed)
       | (?:.*/)?(?:page/\d+|index\d+) | (?:blog/)?page\d+
       | {_LANGUAGE}(?:(?:blog/)?archives?/)?(?:19|20)\d\d(?:/[01]?\d)?""",
    re.X,
)
_LIST_PARAMETERS = {"cat", "tag", "author", "paged", "m", "s", "feed", "replytocom", "attachment_id", "share"}
_LIST_BODY_CLASSES = {"archive", "search-results", "error404", "attachment", "tag-template", "author-template"}
ABOUT = re.compile(
    r"about(?:[-_]?me)?|bio|profile?|whoami|cv|curriculum-vitae|r[eé]sum[eé]|[aà]-?propos|[uü]e?ber-mich|sobre-m[ií]m?|自己紹介|关于"
)
_WORK = re.compile(r"proje(?:cts|ts|kte)|portfolio|work|talks|speaking|publications|now|uses")
_LEGAL = re.compile(
    r"privacy(?:-policy)?|terms(?:-of-\w+)?|cookies?|copyright|imprint|impressum|datenschutz\w*|mentions-legales"
)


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
    return bool(ABOUT.fullmatch(_page_name(address, root)))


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
