"""What a page says of itself: its title, date, language, tags, translations and author."""

import datetime
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lxml.html import HtmlElement

from cloneapp.corpus.urls import absolute, is_same_site, segments_of
from cloneapp.sync.page.dates import find_date
from cloneapp.sync.page.guesses import guess_metadata
from cloneapp.sync.page.titles import find_headline, find_title
from cloneapp.sync.page.tree import body_of, classes_of, link_targets, meta_contents, one_line, select, text_of

MAX_TITLE_CHARS = 300
MAX_DESCRIPTION_CHARS = 500
_MAX_TAGS = 20  # more are the site's whole cloud
_LONGEST_NAME = 60
_ARTICLE_TYPE = re.compile(r"(?:Posting|Article)\b")
_OUR_AGENTS = ("googlebot", "cloneapp-sync")  # a page that is kept from Google is meant to be hard to find
_BYLINES = (
    "[rel~=author], [itemprop~=author], .p-author",
    "a[href*='/author/'], a[href*='/authors/']",
    ".author-name, .author, .post-author, .entry-author",
    ".byline",
)
_BYLINE_REACH = 25  # elements after the title
_NAME = "[itemprop~=name], .p-name, .fn"
_NOT_THE_BYLINE = (
    "blockquote, nav, aside, ol, [class*=bibliography], article article, "
    "[class*=comment], [id*=comment], [class*=webmention], [class*=related], "
    ".entry-content, .post-content, .e-content, [itemprop~=articleBody]"
)
_DATE_OR_LENGTH = re.compile(r"\b\d+\b")
_BY = re.compile(r"^(?:(?:[\w ]{0,12} )?(?:by|par|von|por):? |(?:authors?|auteur|著者|作者) ?[:：] ?)", re.I)
_REFRESH = re.compile(r"""[0-5] ?[;,] ?(?:url ?= ?)?['"]?([^'"]+)['"]?""", re.I)
_SITE_WIDE_BOX = re.compile(r"\b(?:aside|widget|cloud|tagcloud|related)\b")
_NOINDEX = re.compile(r"\bnoindex\b|(?:^|,)\s*none\s*(?:,|$)", re.I)


@dataclass(frozen=True)
class Metadata:
    """The details of a page, a feed or an entry. What is not stated is empty."""

    title: str = ""
    date: datetime.date | None = None
    language: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    translations: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    updated: datetime.date | None = None  # of a project
    categories: tuple[str, ...] = ()  # a project's programming languages


def says_noindex(root: HtmlElement) -> bool:
    """Return whether the page asks search engines not to index it."""
    return any(map(_NOINDEX.search, meta_contents(root, "robots", *_OUR_AGENTS)))


def header_says_noindex(headers: Iterable[str]) -> bool:
    """Return whether an X-Robots-Tag says so. One for another agent, such as `GPTBot: noindex`, does not count."""
    for header in headers:
        agent = "*"
        for directive in header.lower().split(","):
            name, colon, rest = map(str.strip, directive.partition(":"))
            if colon and not name.startswith(("max-", "unavailable_after")) and " " not in name:
                agent, name = name, rest
            if agent in ("*", "robots", *_OUR_AGENTS) and _NOINDEX.search(name):
                return True
    return False


def refresh_target(root: HtmlElement, base: str) -> str:
    """Where a page that only redirects the browser sends it, or empty."""
    for content in meta_contents(root, "refresh"):
        if found := _REFRESH.fullmatch(content):
            return absolute(found[1], base) or base
    return ""


def canonical_address(root: HtmlElement, base: str) -> str:
    """The page's canonical address, or empty."""
    return next(iter(link_targets(select(root, "link[rel~=canonical]"), base)), "")


def says_it_is_an_article(root: HtmlElement) -> bool:
    """Whether it declares a date of publication as an article. Some themes call every page one, but with no date."""
    is_dated = any(re.match(r"(?:19|20)\d\d-", date) for date in _declared_dates(root))
    return is_dated or "single-post" in classes_of(body_of(root))


def says_it_is_a_profile(root: HtmlElement) -> bool:
    """Return whether its JSON-LD calls it an about page."""
    return any("AboutPage" in str(item.get("@type")) for item in structured_data(root))


def _declared_dates(root: HtmlElement) -> list[str]:
    return [
        *meta_contents(root, "article:published_time"),
        *(str(item.get("datePublished")) for item in _articles(root)),
    ]


def _articles(root: HtmlElement) -> list[dict[str, Any]]:
    return [item for item in structured_data(root) if _ARTICLE_TYPE.search(str(item.get("@type")))]


def structured_data(root: HtmlElement) -> Iterator[dict[str, Any]]:
    """The page's JSON-LD items."""
    for script in select(root, "script[type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            found = json.loads(script.text or "")
            if isinstance(found, dict):
                found = found.get("@graph", found)
            items = found if isinstance(found, list) else [found]
            yield from (item for item in items if isinstance(item, dict))


def read_metadata(root: HtmlElement, *, address: str, base: str, site_names: Collection[str] = ()) -> Metadata:
    """The page's details. Relative links start from `base`, and `site_names` are taken off the title."""
    found = guess_metadata(root, address)
    alternates = select(root, "link[rel~=alternate][hreflang]:not([hreflang=x-default]):not([type*=xml])")
    title = find_title(root, one_line(found.title), site_names)[:MAX_TITLE_CHARS]
    headline = find_headline(root, title)
    return Metadata(
        title=title,
        date=find_date(root, address, headline, declared=_declared_dates(root), guessed=found.date),
        language=declared_language(root),
        description=description_of(root),
        tags=tidy_tags(meta_contents(root, "article:tag") or _linked_tags(root, base)),
        translations=tuple(link_targets(alternates, base)),
        authors=_find_authors(root, headline),
    )


def _find_authors(root: HtmlElement, headline: HtmlElement | None) -> tuple[str, ...]:
    """Return the names in the byline, or else in the markup: many themes declare the site's owner on every page."""
    candidates: list[Iterable[object]] = [] if headline is None else [_find_bylines(headline)]
    candidates.append(_list_structured_authors(root))
    candidates += (meta_contents(root, name) for name in ("article:author", "author", "citation_author", "dc.creator"))
    return next((names for written in candidates if (names := tidy_names(written))), ())


def _list_structured_authors(root: HtmlElement) -> Iterator[object]:
    """Yield the authors in JSON-LD, where each is a name, a person, or the id of a person."""
    by_id = {str(item["@id"]): item for item in structured_data(root) if "@id" in item}
    for article in _articles(root):
        authors = article.get("author")
        for author in authors if isinstance(authors, list) else [authors]:
            if isinstance(author, dict):
                yield author.get("name") or by_id.get(str(author.get("@id")), {}).get("name")
            else:
                yield author


def _find_bylines(headline: HtmlElement) -> list[str]:
    """Return the authors that are named beside the title, or in the article's footer. Not those of a bibliography."""
    around = set(headline.iterancestors())
    near = set(headline.xpath("following::*[position() <= $count]", count=_BYLINE_REACH))
    near.update(headline.xpath("ancestor::header[1]//* | ancestor::article[1]/footer//*"))
    root = headline.getroottree().getroot()
    near -= {inner for box in select(root, _NOT_THE_BYLINE) if box not in around for inner in box.iter()}
    near.update(select(root, "footer address.author")[:1])  # as Pelican signs a post, inside its text
    for selector in _BYLINES:
        named = [element for element in select(root, selector) if element in near and element not in around]
        texts = [element.get("content") or text_of(next(iter(select(element, _NAME)), element)) for element in named]
        if names := [text for text in texts if text and not _DATE_OR_LENGTH.search(text)]:
            return names
    return []


def tidy_names(written: Iterable[object]) -> tuple[str, ...]:
    """Return the distinct names among values such as "By Ada and Bo". An address is no name."""
    lines = (_BY.sub("", one_line(value)) for value in written if isinstance(value, str) and "://" not in value)
    names = (name.strip(" ,.·|") for line in lines for name in re.split(r" (?:and|&|et|und) |[;、]|, (?=\S+ \S)", line))
    return tuple(dict.fromkeys(name for name in names if 0 < len(name) <= _LONGEST_NAME))[:_MAX_TAGS]


def description_of(root: HtmlElement) -> str:
    """The page's meta description, or empty."""
    return next(iter(meta_contents(root, "description", "og:description")), "")[:MAX_DESCRIPTION_CHARS]


def language_of(tag: str) -> str:
    """`en` for `en-GB`. Empty for what is not a language tag, such as `english`."""
    found = re.fullmatch(r"([a-z]{2,3})(?:[-_][\w-]+)?", tag.strip().lower())
    return found[1] if found and found[1] != "und" else ""


def tidy_tags(tags: list[str]) -> tuple[str, ...]:
    """The distinct tags, without `#`. None at all if there are too many to be one post's."""
    words = (one_line(tag).lstrip("#").strip(", ")[:80] for tag in tags)
    distinct = tuple(dict.fromkeys(word for word in words if word.lower() not in ("", "uncategorized")))
    return distinct if len(distinct) <= _MAX_TAGS else ()


def declared_language(root: HtmlElement) -> str:
    """Return the language that the page says it is in, or empty."""
    declared = [root.get("lang"), root.get("xml:lang"), *meta_contents(root, "og:locale")]
    return language_of(next(filter(None, declared), ""))


def _linked_tags(root: HtmlElement, base: str) -> list[str]:
    """The words of the page's links to tag pages, outside sidebars and tag clouds."""
    tags = []
    for link in root.xpath("//a[contains(@href, 'tag')] | //a[@rel='tag']"):
        target = absolute(link.get("href", ""), base)
        is_tag = link.get("rel") == "tag" or segments_of(target)[-2:-1] in (["tag"], ["tags"])
        around = " ".join(f"{above.tag} {above.get('class')}" for above in link.iterancestors() if above.tag != "body")
        if is_tag and is_same_site(target, base) and not _SITE_WIDE_BOX.search(around):
            tags.append(text_of(link))
    return tags
