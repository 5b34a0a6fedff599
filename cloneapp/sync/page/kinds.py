"""Tells posts from pages about the owner, and both from the lists that only lead to them."""

import re
from urllib.parse import parse_qs, urlsplit

from lxml.html import HtmlElement

from cloneapp.corpus.urls import segments_of
from cloneapp.languages.identify import LANGUAGES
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
_SECTION = re.compile(r"blog|posts?|articles|writings?|notes|news|contact")
_LEGAL = re.compile(
    r"privacy(?:-policy)?|terms(?:-of-\w+)?|cookies?|copyright|imprint|impressum|datenschutz\w*|mentions-legales"
)


def is_list_address(address: str, home: str) -> bool:
    """Whether the address alone shows a tag, archive, search or further page of the site at `home`."""
    path = "/".join(_segments_under(address, home))
    parameters = parse_qs(urlsplit(address).query).keys()
    if not path and not parameters:  # the home page
        return True
    return bool(_LIST_PATH.fullmatch(path) or parameters & _LIST_PARAMETERS)


def is_home(address: str, home: str) -> bool:
    """Whether it is the site's home page, in any language."""
    path = "".join(f"{segment}/" for segment in _segments_under(address, home))
    return not urlsplit(address).query and bool(re.fullmatch(_LANGUAGE, path))


def is_about(address: str, home: str) -> bool:
    """Whether it is the site's about page."""
    segments = _segments_under(address, home) or [""]
    return bool(ABOUT.fullmatch(_page_name(address, home)) or _ABOUT_AT_ANY_DEPTH.fullmatch(segments[-1]))


def is_cv(address: str, home: str) -> bool:
    """Return whether it is the CV among the about pages."""
    return _page_name(address, home) in ("cv", "curriculum-vitae", "resume", "résumé")


def is_front_page(address: str, home: str) -> bool:
    """Return whether it is the home page or a translation of it, such as `/fr/`."""
    segments = _segments_under(address, home)
    return is_home(address, home) and (not segments or segments[0][:2] in LANGUAGES)


def is_owner_page(address: str, home: str) -> bool:
    """Whether it is an about or projects page, which is kept even when it is mostly links."""
    is_under_about = _segments_under(address, home)[:1] == ["about"]
    return is_about(address, home) or is_under_about or bool(_WORK.fullmatch(_page_name(address, home)))


def is_section(address: str, home: str) -> bool:
    """Return whether a home page's link to it is a way in, such as to the blog or a CV, rather than to one post."""
    is_named_so = _SECTION.fullmatch(_page_name(address, home)) or address.lower().endswith((".pdf", ".xml"))
    return bool(is_named_so) or is_home(address, home) or is_owner_page(address, home) or is_list_address(address, home)


def is_blog_index(address: str, home: str) -> bool:
    """Return whether it is at an address such as `/blog/`, or `/blog/2024/`."""
    return bool(_BLOG_INDEX.fullmatch("/".join(_segments_under(address, home))))


def is_legal_title(title: str) -> bool:
    """Return whether it is the title of a privacy, terms or imprint page, which some sites keep at `/about/`."""
    return bool(_LEGAL.fullmatch(title.lower().replace(" ", "-")))


def is_legal_page(address: str, home: str) -> bool:
    """Whether it is a privacy, terms or imprint page."""
    return bool(_LEGAL.fullmatch(_page_name(address, home)))


def is_top_level(address: str, home: str) -> bool:
    """Whether the page is right under the home page, a language or `pages/`."""
    return bool(_page_name(address, home))


def _page_name(address: str, home: str) -> str:
    """The last part of a path such as `about`, `fr/about` or `pages/about`. Empty for a deeper one."""
    found = re.fullmatch(rf"{_LANGUAGE}(?:pages?/)?([^/]+)", "/".join(_segments_under(address, home)))
    return found[1] if found else ""


def _segments_under(address: str, home: str) -> list[str]:
    segments, above = segments_of(address), segments_of(home)
    return segments[len(above) :] if segments[: len(above)] == above else segments


def says_it_is_a_list(root: HtmlElement) -> bool:
    """Whether the body's classes mark the page as a list, as those of WordPress and Ghost do."""
    classes = set(classes_of(body_of(root)))
    return bool(classes & _LIST_BODY_CLASSES) or {"blog", "hfeed"} <= classes
