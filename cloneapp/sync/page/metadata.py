"""What a page says of itself: its title, date, language, tags, translations and author."""

import datetime
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lxml.html import HtmlElement

from cloneapp.corpus.urls import absolute, is_same_site, segments_of
from cloneapp.sync.page.guesses import guess_date, guess_metadata
from cloneapp.sync.page.titles import find_title
from cloneapp.sync.page.tree import body_of, classes_of, link_targets, meta_contents, one_line, select, text_of

MAX_TITLE_CHARS = 300
MAX_DESCRIPTION_CHARS = 500
_MAX_TAGS = 20  # more are the site's whole cloud
_ARTICLE_TYPES = {"BlogPosting", "Article", "NewsArticle", "TechArticle", "SocialMediaPosting"}
_REFRESH = re.compile(r"""[0-5] ?[;,] ?(?:url ?= ?)?['"]?([^'"]+)['"]?""", re.I)
_SITE_WIDE_BOX = re.compile(r"\b(?:aside|widget|cloud|tagcloud|related)\b")
_DATE_LINE = re.compile(r"(?=.*(?<!\d)\d\d?(?!\d)).{0,30}(?:19|20)\d\d.{0,20}")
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
    author: str = ""


def is_noindex(root: HtmlElement, header: str) -> bool:
    """Whether the page, or its X-Robots-Tag `header`, asks not to be indexed."""
    return any(map(_NOINDEX.search, [header, *meta_contents(root, "robots", "googlebot")]))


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
    articles = (item for item in structured_data(root) if str(item.get("@type")) in _ARTICLE_TYPES)
    dates = [*meta_contents(root, "article:published_time"), *(str(item.get("datePublished")) for item in articles)]
    return any(re.match(r"(?:19|20)\d\d-", date) for date in dates) or "single-post" in classes_of(body_of(root))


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
    return Metadata(
        title=find_title(root, one_line(found.title), site_names)[:MAX_TITLE_CHARS],
        date=datetime.date.fromisoformat(found.date) if found.date else None,
        language=_declared_language(root),
        description=description_of(root),
        tags=tidy_tags(meta_contents(root, "article:tag") or _linked_tags(root, base)),
        translations=tuple(link_targets(alternates, base)),
        author=next(iter(meta_contents(root, "author")), one_line(found.author))[:MAX_TITLE_CHARS],
    )


def date_under(headline: HtmlElement) -> datetime.date | None:
    """The date in a short line just after the title, for a theme that does not mark it as one."""
    for element in headline.xpath("following::*[position() <= 5]"):
        line = text_of(element)
        if _DATE_LINE.fullmatch(line) and (date := guess_date(line)):
            return date
    return None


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


def _declared_language(root: HtmlElement) -> str:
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
