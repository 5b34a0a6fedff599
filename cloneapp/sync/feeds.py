"""Reads RSS, Atom and JSON feeds."""

import codecs
import datetime
import email.utils
import html
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import feedparser
from lxml import etree
from pydantic import BaseModel, ValidationError

from cloneapp import SetupError
from cloneapp.corpus.urls import resolve_url
from cloneapp.sync.page.metadata import MAX_TITLE_CHARS, Metadata, parse_language_tag, tidy_names, tidy_tags
from cloneapp.sync.page.tree import collapse_whitespace, ends_with_element, get_body, get_text, parse_fragment
from cloneapp.sync.page.visibility import remove_non_text, remove_unseen

_XML_FEED = re.compile(rb"<(?:rss|(?:\w+:)?feed|rdf:RDF)[\s>]")


@dataclass(frozen=True)
class FeedEntry:
    """One post in a feed."""

    address: str
    metadata: Metadata
    content: str = ""  # the whole text as HTML; empty where the feed has only a summary
    modified: str = ""


@dataclass(frozen=True)
class Feed:
    """A feed's entries, and what it says of the site at `home`."""

    home: str
    metadata: Metadata
    entries: tuple[FeedEntry, ...]
    next_page: str = ""  # the address of older entries
    error: str = ""  # why some of those are missing


class _JsonAuthor(BaseModel):
    name: str | None = None


class _JsonItem(BaseModel):
    id: str | int | None = None
    url: str | None = None
    title: str | None = None
    content_html: str | None = None
    content_text: str | None = None
    date_published: str | None = None
    date_modified: str | None = None
    language: str | None = None
    tags: list[str] | None = None
    author: _JsonAuthor | None = None
    authors: list[_JsonAuthor] | None = None


class _JsonFeed(BaseModel):
    title: str | None = None
    home_page_url: str | None = None
    next_url: str | None = None
    description: str | None = None
    language: str | None = None
    author: _JsonAuthor | None = None
    authors: list[_JsonAuthor] | None = None
    items: list[_JsonItem]


def is_feed(body: bytes) -> bool:
    """Return whether the file starts like a feed, rather than a page or a sitemap."""
    start = body[:4000].removeprefix(codecs.BOM_UTF8).lstrip()
    if start.startswith(b"{"):
        return True
    is_html = b"<html" in start.partition(b"<title")[0]
    return bool(_XML_FEED.search(start)) and not is_html


def read_feed(body: bytes, name: str, base: str) -> Feed:
    """Parse a feed. Raise SetupError.

    `name` is what error messages call it, and its relative links start from `base`.
    """
    body = body.removeprefix(codecs.BOM_UTF8).lstrip()
    if body.startswith(b"{"):
        return _read_json(body, name, base)
    return _read_xml(body, name, base)


def _read_xml(body: bytes, name: str, base: str) -> Feed:
    if declares_entities(body):
        raise SetupError(f"The feed {name} declares XML entities, which are refused.")
    try:
        # Sanitizing would remove the attributes that mark an element as hidden, and keep its text.
        parsed = feedparser.parse(io.BytesIO(body), sanitize_html=False, resolve_relative_uris=False)
    except (LookupError, ValueError, OverflowError) as error:
        raise SetupError(f"The feed {name} cannot be read ({error}). Check it with a feed validator.") from None
    feed = parsed.feed
    home = resolve_url(feed["link"], base) if feed.get("link") else ""
    metadata = Metadata(
        title=_read_title(feed.get("title_detail")),
        description=_read_title(feed.get("subtitle_detail")),
        language=parse_language_tag(feed.get("language") or ""),
        authors=tidy_names([feed.get("author_detail", {}).get("name")]),
    )
    older = (link.get("href") for link in feed.get("links", ()) if link.get("rel") in ("next", "prev-archive"))
    entries = tuple(_read_xml_entry(item, metadata, base or home) for item in parsed.entries)
    return Feed(home, metadata, entries, _resolve(next(older, None), base or home))


def _resolve(written: str | None, base: str) -> str:
    return resolve_url(written, base) if written else ""


def declares_entities(body: bytes) -> bool:
    """Return whether an XML file's DOCTYPE declares an entity, which could expand without end or name a file.

    Nothing is fetched. Other errors are ignored here, since feedparser forgives them.
    """
    events = etree.iterparse(io.BytesIO(body), events=("start",), resolve_entities=False, no_network=True, recover=True)
    with suppress(etree.XMLSyntaxError, StopIteration):
        _, root = next(events)
        doctype = root.getroottree().docinfo.internalDTD
        return doctype is not None and bool(doctype.entities())
    return b"<!ENTITY" in body  # the parser gave up before the root element


def _read_xml_entry(item: Any, feed: Metadata, base: str) -> FeedEntry:
    times = dict(item)  # feedparser warns when it is asked for one date and has the other
    parsed = times.get("published_parsed") or times.get("updated_parsed")
    in_utc = f"{parsed[0]:04}-{parsed[1]:02}-{parsed[2]:02}" if parsed else ""
    metadata = Metadata(
        title=_read_title(item.get("title_detail")),
        date=_parse_day(times.get("published") or times.get("updated") or "") or _parse_day(in_utc),
        language=feed.language,
        tags=tidy_tags([tag.get("term") or "" for tag in item.get("tags", ())]),
        authors=tidy_names(author.get("name") for author in item.get("authors", ())),
    )
    content: dict[str, str] = next(iter(item.get("content", ())), {})
    if not content and not _is_cut_short(item.get("summary", ""), item.get("link", "")):
        content = item.get("summary_detail", {})  # RSS has no other element of its own for the whole text
    text = content.get("value", "")
    return FeedEntry(
        address=resolve_url(item["link"], base) if item.get("link") else "",
        metadata=metadata,
        content=_convert_text_to_html(text) if content.get("type") == "text/plain" else text,
        modified=times.get("updated", ""),
    )


def _is_cut_short(summary: str, link: str) -> bool:
    """Return whether a description is only the start of its post: it trails off, or ends with a link to the rest."""
    body = get_body(parse_fragment(summary))
    text = get_text(body)
    ends_with_link = any(
        one.get("href", "").partition("#")[0] == link and ends_with_element(body, one) for one in body.iter("a")
    )
    return ends_with_link or text.rstrip("])").endswith(("…", "..."))


def _read_json(body: bytes, name: str, base: str) -> Feed:
    try:
        feed = _JsonFeed.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise SetupError(f"{name} is not a JSON Feed ({where or 'the file'}: {first['msg']}).") from None
    home = resolve_url(feed.home_page_url, base) if feed.home_page_url else ""
    metadata = Metadata(
        title=collapse_whitespace(feed.title),
        description=collapse_whitespace(feed.description),
        language=parse_language_tag(feed.language or ""),
        authors=_read_json_authors(feed),
    )
    entries = tuple(_read_json_entry(item, metadata, base or home) for item in feed.items)
    return Feed(home, metadata, entries, _resolve(feed.next_url, base or home))


def _read_json_authors(part: _JsonFeed | _JsonItem) -> tuple[str, ...]:
    return tidy_names(author.name for author in part.authors or [part.author or _JsonAuthor()])


def _read_json_entry(item: _JsonItem, feed: Metadata, base: str) -> FeedEntry:
    metadata = Metadata(
        title=collapse_whitespace(item.title)[:MAX_TITLE_CHARS],
        date=_parse_day(item.date_published or ""),
        language=parse_language_tag(item.language or "") or feed.language,
        tags=tidy_tags(item.tags or []),
        authors=_read_json_authors(item),
    )
    return FeedEntry(
        address=resolve_url(item.url, base) if item.url else resolve_url(str(item.id)),
        metadata=metadata,
        content=item.content_html or _convert_text_to_html(item.content_text or ""),
        modified=item.date_modified or "",
    )


def _parse_day(written: str) -> datetime.date | None:
    """Return the day in the author's own time zone, from an ISO or an e-mail date."""
    with suppress(ValueError):
        return datetime.date.fromisoformat(written[:10])
    with suppress(ValueError, OverflowError):
        return email.utils.parsedate_to_datetime(written).date()
    return None


def _read_title(detail: Any) -> str:
    """Return a title as plain text, whether the feed gives it as text or as HTML."""
    text = (detail or {}).get("value", "")
    if text and detail.get("type") != "text/plain":
        root = parse_fragment(text)
        remove_unseen(root)
        remove_non_text(root)
        text = get_text(get_body(root))
    return collapse_whitespace(text)[:MAX_TITLE_CHARS]


def _convert_text_to_html(text: str) -> str:
    return "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in text.split("\n\n") if paragraph.strip())
