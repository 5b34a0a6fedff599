"""Tells posts from pages about the owner, and both from the lists that only lead to them."""

import re
from urllib.parse import parse_qs, urlsplit

from lxml.html import HtmlElement

from cloneapp.corpus.urls import split_path
from cloneapp.languages.identify import LANGUAGES
from cloneapp.sync.page.tree import get_body, get_classes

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
_ABOUT_AT_ANY_DEPTH = re.compile(
    r"about(?:[-_]?(?:me|myself)|-the-author)?|who-?am-?i|curriculum-vitae|[aà]-?propos(?:-de-moi)?|qui-suis-je"
    r"|[uü]e?ber-mich|sobre-m[ií]m?|chi-sono|over-mij|自己紹介|プロフィール|关于我?"
)
# Deeper down, these may as well name a post on computer vision or on profilers.
ABOUT = re.compile(rf"{_ABOUT_AT_ANY_DEPTH.pattern}|bio(?:graphy)?|profile?|cv|r[eé]sum[eé]")
_WORK = re.compile(
    r"proje(?:cts|ts|kte)|portfolio|work|talks|speaking|publications|research|teaching|experience|now|uses"
)
_BLOG_INDEX = re.compile(rf"{_LANGUAGE}(?:blog|posts|articles)(?:/(?:19|20)\d\d)?")
_HUB = re.compile(r"blog|posts?|articles|writings?|notes|news|contact")
_LEGAL = re.compile(
    r"privacy(?:-policy)?|terms(?:-of-\w+)?|cookies?|copyright|imprint|impressum|datenschutz\w*|mentions-legales"
)


def is_list_address(address: str, home: str) -> bool:
    """Return whether the address alone shows a tag, archive, search or further page of the site at `home`."""
    path = "/".join(_list_relative_segments(address, home))
    parameters = parse_qs(urlsplit(address).query).keys()
    if not path and not parameters:  # the home page
        return True
    return bool(_LIST_PATH.fullmatch(path) or parameters & _LIST_PARAMETERS)


def is_home(address: str, home: str) -> bool:
    """Return whether it is the site's home page, in any language."""
    path = "".join(f"{segment}/" for segment in _list_relative_segments(address, home))
    return not urlsplit(address).query and bool(re.fullmatch(_LANGUAGE, path))


def is_about(address: str, home: str) -> bool:
    """Return whether it is the site's about page."""
    segments = _list_relative_segments(address, home) or [""]
    return bool(ABOUT.fullmatch(_get_page_name(address, home)) or _ABOUT_AT_ANY_DEPTH.fullmatch(segments[-1]))


def is_cv(address: str, home: str) -> bool:
    """Return whether it is the CV among the about pages."""
    return _get_page_name(address, home) in ("cv", "curriculum-vitae", "resume", "résumé")


def is_front_page(address: str, home: str) -> bool:
    """Return whether it is the home page or a translation of it, such as `/fr/`."""
    segments = _list_relative_segments(address, home)
    return is_home(address, home) and (not segments or segments[0][:2] in LANGUAGES)


def is_owner_page(address: str, home: str) -> bool:
    """Return whether it is an about or projects page, which is kept even when it is mostly links."""
    is_under_about = _list_relative_segments(address, home)[:1] == ["about"]
    return is_about(address, home) or is_under_about or bool(_WORK.fullmatch(_get_page_name(address, home)))


def is_hub_page(address: str, home: str) -> bool:
    """Return whether a link leads to a part of the site, such as the blog or a CV, rather than to one post."""
    is_named_so = _HUB.fullmatch(_get_page_name(address, home)) or address.lower().endswith((".pdf", ".xml"))
    return bool(is_named_so) or is_home(address, home) or is_owner_page(address, home) or is_list_address(address, home)


def is_blog_index(address: str, home: str) -> bool:
    """Return whether it is at an address such as `/blog/`, or `/blog/2024/`."""
    return bool(_BLOG_INDEX.fullmatch("/".join(_list_relative_segments(address, home))))


def is_legal_title(title: str) -> bool:
    """Return whether it is the title of a privacy, terms or imprint page, which some sites keep at `/about/`."""
    return bool(_LEGAL.fullmatch(title.lower().replace(" ", "-")))


def is_legal_page(address: str, home: str) -> bool:
    """Return whether it is a privacy, terms or imprint page."""
    return bool(_LEGAL.fullmatch(_get_page_name(address, home)))


def is_top_level(address: str, home: str) -> bool:
    """Return whether the page is right under the home page, a language or `pages/`."""
    return bool(_get_page_name(address, home))


def _get_page_name(address: str, home: str) -> str:
    """Return the last part of a path such as `about`, `fr/about` or `pages/about`. Empty for a deeper one."""
    found = re.fullmatch(rf"{_LANGUAGE}(?:pages?/)?([^/]+)", "/".join(_list_relative_segments(address, home)))
    return found[1] if found else ""


def _list_relative_segments(address: str, home: str) -> list[str]:
    segments, above = split_path(address), split_path(home)
    return segments[len(above) :] if segments[: len(above)] == above else segments


def is_marked_as_list(root: HtmlElement) -> bool:
    """Return whether the body's classes mark the page as a list, as those of WordPress and Ghost do."""
    classes = set(get_classes(get_body(root)))
    return bool(classes & _LIST_BODY_CLASSES) or {"blog", "hfeed"} <= classes
