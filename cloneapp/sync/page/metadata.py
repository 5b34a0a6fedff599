"""Reads what a page says of itself: its title, date, language, tags, translations and author."""

import datetime
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from lxml.html import HtmlElement

from cloneapp.corpus.dates import find_date_in_path, parse_date, today
from cloneapp.corpus.urls import is_same_site, resolve_url, split_path
from cloneapp.sync.page.guesses import guess_metadata
from cloneapp.sync.page.headings import find_headline, find_title
from cloneapp.sync.page.tree import (
    HEADINGS,
    collapse_whitespace,
    get_body,
    get_classes,
    get_text,
    is_inside,
    list_link_targets,
    read_meta,
    select,
)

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

DATE = re.compile(
    r"""(?<!\d)(?: \d{4}\ ?[-/.年년]\ ?\d\d?\ ?[-/.月월]\ ?\d\d?[日일]?
                | \d\d?[-/.]\d\d?[-/.]\d{4}
                | \d\d?(?:st|nd|rd|th|er|\.|º)?[ -](?:de\ |of\ )?[^\W\d]{3,12}\.?,?[ -](?:de\ )?\d{4}
                | \b[^\W\d]{3,12}\.?[ -]\d\d?(?:st|nd|rd|th)?,?[ -]\d{4} )(?!\d)""",
    re.X,
)
_DOTTED = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})")  # no country writes the month first with dots
_MARKED = "[itemprop~=datePublished], .dt-published, time.published, time[pubdate]"
_NOT_THE_POSTS = ("blockquote", "pre", "code", "nav")
_FIRST_YEAR = 1990
_ELEMENTS_AFTER, _ELEMENTS_BEFORE = 20, 6
_LINE_CHARS = 120
_SENTENCE_WORDS = 7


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
    return any(map(_NOINDEX.search, read_meta(root, "robots", *_OUR_AGENTS)))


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


def read_refresh_target(root: HtmlElement, base: str) -> str:
    """Return where a page that only redirects the browser sends it, or empty."""
    for content in read_meta(root, "refresh"):
        if found := _REFRESH.fullmatch(content):
            return resolve_url(found[1], base) or base
    return ""


def read_canonical_address(root: HtmlElement, base: str) -> str:
    """Return the page's canonical address, or empty."""
    return next(iter(list_link_targets(select(root, "link[rel~=canonical]"), base)), "")


def is_marked_as_article(root: HtmlElement) -> bool:
    """Return whether it declares a date of publication as an article.

    Some themes call every page one, but with no date.
    """
    is_dated = any(re.match(r"(?:19|20)\d\d-", date) for date in _list_declared_dates(root))
    return is_dated or "single-post" in get_classes(get_body(root))


def is_marked_as_profile(root: HtmlElement) -> bool:
    """Return whether its JSON-LD calls it an about page."""
    return any("AboutPage" in str(item.get("@type")) for item in read_structured_data(root))


def _list_declared_dates(root: HtmlElement) -> list[str]:
    return [
        *read_meta(root, "article:published_time"),
        *(str(item.get("datePublished")) for item in _list_articles(root)),
    ]


def _list_articles(root: HtmlElement) -> list[dict[str, Any]]:
    return [item for item in read_structured_data(root) if _ARTICLE_TYPE.search(str(item.get("@type")))]


def read_structured_data(root: HtmlElement) -> Iterator[dict[str, Any]]:
    """Yield the page's JSON-LD items."""
    for script in select(root, "script[type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            found = json.loads(script.text or "")
            if isinstance(found, dict):
                found = found.get("@graph", found)
            items = found if isinstance(found, list) else [found]
            yield from (item for item in items if isinstance(item, dict))


def read_metadata(root: HtmlElement, *, address: str, base: str, site_names: Collection[str] = ()) -> Metadata:
    """Return the page's details. Relative links start from `base`, and `site_names` are taken off the title."""
    found = guess_metadata(root, address)
    alternates = select(root, "link[rel~=alternate][hreflang]:not([hreflang=x-default]):not([type*=xml])")
    title = find_title(root, collapse_whitespace(found.title), site_names)[:MAX_TITLE_CHARS]
    headline = find_headline(root, title)
    return Metadata(
        title=title,
        date=find_date(root, address, headline, declared=_list_declared_dates(root), guessed=found.date),
        language=read_declared_language(root),
        description=read_description(root),
        tags=tidy_tags(read_meta(root, "article:tag") or _list_linked_tags(root, base)),
        translations=tuple(list_link_targets(alternates, base)),
        authors=_find_authors(root, headline),
    )


def _find_authors(root: HtmlElement, headline: HtmlElement | None) -> tuple[str, ...]:
    """Return the names in the byline, or else in the markup: many themes declare the site's owner on every page."""
    candidates: list[Iterable[object]] = [] if headline is None else [_find_bylines(headline)]
    candidates.append(_list_structured_authors(root))
    candidates += (read_meta(root, name) for name in ("article:author", "author", "citation_author", "dc.creator"))
    return next((names for written in candidates if (names := tidy_names(written))), ())


def _list_structured_authors(root: HtmlElement) -> Iterator[object]:
    """Yield the authors in JSON-LD, where each is a name, a person, or the id of a person."""
    by_id = {str(item["@id"]): item for item in read_structured_data(root) if "@id" in item}
    for article in _list_articles(root):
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
        texts = [element.get("content") or get_text(next(iter(select(element, _NAME)), element)) for element in named]
        if names := [text for text in texts if text and not _DATE_OR_LENGTH.search(text)]:
            return names
    return []


def tidy_names(written: Iterable[object]) -> tuple[str, ...]:
    """Return the distinct names among values such as "By Ada and Bo". An address is no name."""
    lines = (
        _BY.sub("", collapse_whitespace(value)) for value in written if isinstance(value, str) and "://" not in value
    )
    names = (name.strip(" ,.·|") for line in lines for name in re.split(r" (?:and|&|et|und) |[;、]|, (?=\S+ \S)", line))
    return tuple(dict.fromkeys(name for name in names if 0 < len(name) <= _LONGEST_NAME))[:_MAX_TAGS]


def read_description(root: HtmlElement) -> str:
    """Return the page's meta description, or empty."""
    return next(iter(read_meta(root, "description", "og:description")), "")[:MAX_DESCRIPTION_CHARS]


def parse_language_tag(tag: str) -> str:
    """Return `en` for `en-GB`, or empty for what is not a language tag, such as `english`."""
    found = re.fullmatch(r"([a-z]{2,3})(?:[-_][\w-]+)?", tag.strip().lower())
    return found[1] if found and found[1] != "und" else ""


def tidy_tags(tags: list[str]) -> tuple[str, ...]:
    """Return the distinct tags, without `#`. None at all if there are too many to be one post's."""
    words = (collapse_whitespace(tag).lstrip("#").strip(", ")[:80] for tag in tags)
    distinct = tuple(dict.fromkeys(word for word in words if word.lower() not in ("", "uncategorized")))
    return distinct if len(distinct) <= _MAX_TAGS else ()


def read_declared_language(root: HtmlElement) -> str:
    """Return the language that the page says it is in, or empty."""
    declared = [root.get("lang"), root.get("xml:lang"), *read_meta(root, "og:locale")]
    return parse_language_tag(next(filter(None, declared), ""))


def _list_linked_tags(root: HtmlElement, base: str) -> list[str]:
    """Return the words of the page's links to tag pages, outside sidebars and tag clouds."""
    tags = []
    for link in root.xpath("//a[contains(@href, 'tag')] | //a[@rel='tag']"):
        target = resolve_url(link.get("href", ""), base)
        is_tag = link.get("rel") == "tag" or split_path(target)[-2:-1] in (["tag"], ["tags"])
        around = " ".join(f"{above.tag} {above.get('class')}" for above in link.iterancestors() if above.tag != "body")
        if is_tag and is_same_site(target, base) and not _SITE_WIDE_BOX.search(around):
            tags.append(get_text(link))
    return tags


def find_date(
    root: HtmlElement, address: str, headline: HtmlElement | None, *, declared: list[str], guessed: str | None
) -> datetime.date | None:
    """Return the date in the address, in the page's markup or beside its title. Failing those, `guessed`."""
    if in_address := find_date_in_path(address):
        return in_address
    shown = _parse_first(_list_nearby_dates(headline)) if headline is not None else None
    stated = _parse_first([*declared, *_list_marked_dates(root)])
    is_in_other_zone = shown and stated and abs(shown - stated).days == 1  # markup is often in UTC
    if date := shown if is_in_other_zone else stated or shown:
        return date
    guess = datetime.date.fromisoformat(guessed) if guessed else None
    return None if guess and _has_two_readings(guess, root) else guess


def _parse_first(candidates: Iterable[str]) -> datetime.date | None:
    """Return the first that is a day on which a page could have been published."""
    for written in candidates:
        with suppress(ValueError):
            date = parse_date(_DOTTED.sub(r"\3-\2-\1", written))
            if _FIRST_YEAR <= date.year <= today().year + 1:
                return date
    return None


def _list_marked_dates(root: HtmlElement) -> Iterator[str]:
    """Yield the date that is marked as that of publication, if there is one alone. Others may be other posts'."""
    marked = [element for element in select(root, _MARKED) if not is_inside(element, *_NOT_THE_POSTS)]
    written = {element.get("datetime") or element.get("content") or get_text(element) for element in marked}
    if len(written) == 1:
        yield from written


def _list_nearby_dates(headline: HtmlElement) -> Iterator[str]:
    """Yield the dates in the short lines between the title and the text, and then in those just above the title."""
    after = []
    for element in islice(headline.xpath("following::*"), _ELEMENTS_AFTER):
        if element.tag == "p" and len(get_text(element)) > _LINE_CHARS:
            break
        after.append(element)
    before = headline.xpath("preceding::*[ancestor::body]")[-_ELEMENTS_BEFORE:]
    for element in (*after, *reversed(before)):
        if element.tag in _NOT_THE_POSTS or is_inside(element, *_NOT_THE_POSTS, *HEADINGS[1:3]):
            continue
        line = " ".join(" ".join(element.itertext()).split())
        is_sentence = line.endswith((".", "。", "!", "?")) and len(line.split()) >= _SENTENCE_WORDS
        if len(line) <= _LINE_CHARS and not is_sentence and element.find(".//*[@datetime]") is None:
            yield from DATE.findall(line.replace(" ,", ","))
        if element.get("datetime"):
            yield element.get("datetime", "")


def _has_two_readings(date: datetime.date, root: HtmlElement) -> bool:
    """Return whether the date was guessed from one such as `03/04/2021`."""
    if date.day > 12 or date.day == date.month or root.xpath("//@*[starts-with(., $day)]", day=str(date)):
        return False
    either = f"0?(?:{date.day}|{date.month})"
    return bool(re.search(rf"(?<!\d){either}[-/]{either}[-/](?:{date.year}|{date:%y})(?!\d)", get_text(get_body(root))))
