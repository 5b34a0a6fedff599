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
from defusedxml import DefusedXmlException, ElementTree
from pydantic import BaseModel, ValidationError

from cloneapp import SetupError
from cloneapp.corpus.urls import absolute
from cloneapp.sync.page.hidden import remove_non_text, remove_unseen
from cloneapp.sync.page.metadata import MAX_TITLE_CHARS, Metadata, language_of, tidy_names, tidy_tags
from cloneapp.sync.page.tree import body_of, is_last_in, one_line, parse_fragment, text_of

_XML_FEED = re.compile(rb"<(?:rss|(?:\w+:)?feed|rdf:RDF)[\s>]")


@dataclass(frozen=True)
class Entry:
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
    entries: tuple[Entry, ...]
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
    """Whether the file starts like a feed, rather than a page or a sitemap."""
    start = body[:4000].removeprefix(codecs.BOM_UTF8).lstrip()
    if start.startswith(b"{"):
        return True
    is_html = b"<html" in start.partition(b"<title")[0]
    return bool(_XML_FEED.search(start)) and not is_html


def read_feed(body: bytes, name: str, base: str) -> Feed:
    """The feed called `name`, whose relative links start from `base`. Raises SetupError."""
    body = body.removeprefix(codecs.BOM_UTF8).lstrip()
    if body.startswith(b"{"):
        return _read_json(body, name, base)
    return _read_xml(body, name, base)


def _read_xml(body: bytes, name: str, base: str) -> Feed:
    try:
        _refuse_entities(body)
        # Sanitizing would remove the attributes that mark an element as hidden, and keep its text.
        parsed = feedparser.parse(io.BytesIO(body), sanitize_html=False, resolve_relative_uris=False)
    except DefusedXmlException:
        raise SetupError(f"The feed {name} declares XML entities, which are refused.") from None
    except (LookupError, ValueError, OverflowError) as error:
        raise SetupError(f"The feed {name} cannot be read ({error}). Check it with a feed validator.") from None
    feed = parsed.feed
    home = absolute(feed["link"], base) if feed.get("link") else ""
    metadata = Metadata(
        title=_plain_title(feed.get("title_detail")),
        description=_plain_title(feed.get("subtitle_detail")),
        language=language_of(feed.get("language") or ""),
        authors=tidy_names([feed.get("author_detail", {}).get("name")]),
    )
    older = (link.get("href") for link in feed.get("links", ()) if link.get("rel") in ("next", "prev-archive"))
    entries = tuple(_xml_entry(item, metadata, base or home) for item in parsed.entries)
    return Feed(home, metadata, entries, _resolve(next(older, None), base or home))


def _resolve(written: str | None, base: str) -> str:
    return absolute(written, base) if written else ""


def _refuse_entities(body: bytes) -> None:
    """Raise DefusedXmlException if entities are declared. Other faults pass, since feedparser forgives them."""
    with suppress(ElementTree.ParseError):
        next(ElementTree.iterparse(io.BytesIO(body), events=("start",)), None)


def _xml_entry(item: Any, feed: Metadata, base: str) -> Entry:
    times = dict(item)  # feedparser warns when it is asked for one date and has the other
    parsed = times.get("published_parsed") or times.get("updated_parsed")
    in_utc = f"{parsed[0]:04}-{parsed[1]:02}-{parsed[2]:02}" if parsed else ""
    metadata = Metadata(
        title=_plain_title(item.get("title_detail")),
        date=_parse_day(times.get("published") or times.get("updated") or "") or _parse_day(in_utc),
        language=feed.language,
        tags=tidy_tags([tag.get("term") or "" for tag in item.get("tags", ())]),
        authors=tidy_names(author.get("name") for author in item.get("authors", ())),
    )
    content: dict[str, str] = next(iter(item.get("content", ())), {})
    if not content and not _is_cut_short(item.get("summary", ""), item.get("link", "")):
        content = item.get("summary_detail", {})  # RSS has no other element of its own for the whole text
    text = content.get("value", "")
    return Entry(
        address=absolute(item["link"], base) if item.get("link") else "",
        metadata=metadata,
        content=_as_html(text) if content.get("type") == "text/plain" else text,
        modified=times.get("updated", ""),
    )


def _is_cut_short(summary: str, link: str) -> bool:
    """Return whether a description is only the start of its post: it trails off, or ends with a link to the rest."""
    body = body_of(parse_fragment(summary))
    text = text_of(body)
    ends_with_link = any(
        one.get("href", "").partition("#")[0] == link and is_last_in(body, one) for one in body.iter("a")
    )
    return ends_with_link or text.rstrip("])").endswith(("…", "..."))


def _read_json(body: bytes, name: str, base: str) -> Feed:
    try:
        feed = _JsonFeed.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise SetupError(f"{name} is not a JSON Feed ({where or 'the file'}: {first['msg']}).") from None
    home = absolute(feed.home_page_url, base) if feed.home_page_url else ""
    metadata = Metadata(
        title=one_line(feed.title),
        description=one_line(feed.description),
        language=language_of(feed.language or ""),
        authors=_json_authors(feed),
    )
    entries = tuple(_json_entry(item, metadata, base or home) for item in feed.items)
    return Feed(home, metadata, entries, _resolve(feed.next_url, base or home))


def _json_authors(part: _JsonFeed | _JsonItem) -> tuple[str, ...]:
    return tidy_names(author.name for author in part.authors or [part.author or _JsonAuthor()])


def _json_entry(item: _JsonItem, feed: Metadata, base: str) -> Entry:
    metadata = Metadata(
        title=one_line(item.title)[:MAX_TITLE_CHARS],
        date=_parse_day(item.date_published or ""),
        language=language_of(item.language or "") or feed.language,
        tags=tidy_tags(item.tags or []),
        authors=_json_authors(item),
    )
    return Entry(
        address=absolute(item.url, base) if item.url else absolute(str(item.id)),
        metadata=metadata,
        content=item.content_html or _as_html(item.content_text or ""),
        modified=item.date_modified or "",
    )


def _parse_day(written: str) -> datetime.date | None:
    """The day in the author's own time zone, from an ISO or an e-mail date."""
    with suppress(ValueError):
        return datetime.date.fromisoformat(written[:10])
    with suppress(ValueError, OverflowError):
        return email.utils.parsedate_to_datetime(written).date()
    return None


def _plain_title(detail: Any) -> str:
    """A title as plain text, whether the feed gives it as text or as HTML."""
    text = (detail or {}).get("value", "")
    if text and detail.get("type") != "text/plain":
        root = parse_fragment(text)
        remove_unseen(root)
        remove_non_text(root)
        text = text_of(body_of(root))
    return one_line(text)[:MAX_TITLE_CHARS]


def _as_html(text: str) -> str:
    return "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in text.split("\n\n") if paragraph.strip())
