"""Visits one address of a source, and fetches it only if it may have changed."""

import time
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from http import HTTPStatus

import httpx
from lxml.html import HtmlElement

from cloneapp.corpus.publication import why_address_filtered_out
from cloneapp.corpus.urls import page_key
from cloneapp.settings import Settings
from cloneapp.sync import limits
from cloneapp.sync.fetching import FetchFailed, FolderFetcher, OtherHost, Reply
from cloneapp.sync.folder import Visit
from cloneapp.sync.listing import Listing, Method, is_page_address, linked_pages
from cloneapp.sync.page import kinds
from cloneapp.sync.page.metadata import canonical_address, description_of, is_noindex, refresh_target
from cloneapp.sync.page.reading import LeftOut, PageReader, Post
from cloneapp.sync.page.styles import StyleSheet, read_style_sheet
from cloneapp.sync.page.titles import site_names
from cloneapp.sync.page.tree import base_of, parse
from cloneapp.sync.sitemaps import ListedPage

_HTML_TYPES = ("", "text/html", "application/xhtml+xml")


@dataclass(frozen=True)
class Unchanged:
    """The address gives the same post as at the last visit."""


@dataclass(frozen=True)
class Finding:
    """What a visit found."""

    result: Post | LeftOut | Unchanged
    visit: Visit | None = None  # None if the address needed no reading
    leads_to: tuple[str, ...] = ()  # further addresses to visit


class PageVisitor:
    """Fetches and reads the pages of one source's listing."""

    def __init__(self, settings: Settings, listing: Listing, selector: str) -> None:
        self._settings, self._listing = settings, listing
        self._selector = selector

    @cached_property
    def _reader(self) -> PageReader:
        """The reader, made only when a page needs reading, since it costs a request for the home page."""
        home = self._listing.home_page()
        return PageReader(
            home=self._listing.scope.root,
            selector=self._selector,
            linked_sheet=lru_cache(maxsize=32)(self._linked_sheet),
            site_names=site_names(home),
            site_description=description_of(home),
        )

    def visit(self, listed: ListedPage, last_visit: Visit | None) -> Finding:
        """Find what the address gives now. `last_visit` may spare a request or a download. Raises FetchFailed."""
        reason = self._reason_by_address(listed.address)
        if reason and self._listing.method is not Method.LINKS:  # a crawl still needs the page's links
            return Finding(reason)
        if last_visit and self._is_fresh(listed, last_visit):
            return Finding(reason or last_visit.left_out or Unchanged(), last_visit)

        had_page = last_visit is not None and last_visit.had_page
        visit = Visit(listed.address, checked=time.time(), modified=listed.modified, had_page=had_page)
        try:
            reply = self._fetch(listed, last_visit)
        except FetchFailed as error:
            result = reason or self._result_without_page(listed, visit, error)
            return Finding(result, replace(visit, left_out=_reason_in(result)))
        if last_visit and reply.is_unchanged:
            return Finding(reason or last_visit.left_out or Unchanged(), replace(last_visit, checked=visit.checked))
        result, leads_to = self._read(listed, reply, reason)
        visit = replace(visit, conditions=reply.cache_headers, left_out=_reason_in(result), had_page=True)
        return Finding(result, visit, leads_to)

    def _fetch(self, listed: ListedPage, last_visit: Visit | None) -> Reply:
        """Fetch the page, on condition that it has changed unless its sitemap or feed already says so."""
        cache_headers = None
        if last_visit and last_visit.modified == listed.modified:
            cache_headers = last_visit.conditions
        return self._listing.fetcher.get(listed.address, max_bytes=limits.MAX_PAGE_BYTES, cache_headers=cache_headers)

    def _reason_by_address(self, address: str) -> LeftOut | None:
        """Why the address alone shows that it gives no post, if it does."""
        listing = self._listing
        if listing.in_sitemap is not None and page_key(address) not in listing.in_sitemap:
            return LeftOut.UNLISTED
        if listing.method is not Method.FEED:
            if not is_page_address(address):
                return LeftOut.NOT_HTML
            if kinds.is_list_address(address, listing.scope.root):
                return LeftOut.LIST
            if kinds.is_legal_page(address, listing.scope.root):
                return LeftOut.LEGAL
        if why_address_filtered_out(address, self._settings):
            return LeftOut.EXCLUDED
        return None

    def _is_fresh(self, listed: ListedPage, last_visit: Visit) -> bool:
        """Whether the page need not even be asked about. A folder is always asked, since that costs nothing."""
        if isinstance(self._listing.fetcher, FolderFetcher) or last_visit.left_out is LeftOut.GONE:
            return False
        is_recent = 0 <= time.time() - last_visit.checked < limits.RECHECK_SECONDS
        return is_recent and bool(listed.modified) and listed.modified == last_visit.modified

    def _result_without_page(self, listed: ListedPage, visit: Visit, error: FetchFailed) -> Post | LeftOut:
        """The feed's own copy of a page that was never in reach, or why there is no post. Raises other errors again."""
        entry = self._listing.entries.get(page_key(listed.address))
        is_out_of_reach = isinstance(error, OtherHost) or error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
        if entry and entry.content and is_out_of_reach and not visit.had_page:
            return self._reader.read_entry(entry.content, listed.address, entry.metadata)
        if error.is_gone:
            return LeftOut.GONE
        if isinstance(error, OtherHost):
            return LeftOut.OTHER_HOST
        raise error

    def _read(self, listed: ListedPage, reply: Reply, reason: LeftOut | None) -> tuple[Post | LeftOut, tuple[str, ...]]:
        """The page's post or why it has none, and the further addresses that it leads to."""
        if reply.media_type not in _HTML_TYPES:
            return LeftOut.NOT_HTML, ()
        root = parse(reply.body, reply.charset)
        is_crawl = self._listing.method is Method.LINKS
        links = tuple(linked_pages(root, reply.address, self._listing.scope)) if is_crawl else ()
        if target := self._moved_to(listed, reply, root):
            own_target = self._listing.scope.address_within(target)
            leads_to = (own_target,) if own_target else ()
            moved = LeftOut.MOVED_TEMPORARILY if reply.has_temporary_redirect else LeftOut.MOVED
            return moved, leads_to
        if reason:
            return reason, links
        if is_noindex(root, reply.robots):
            return LeftOut.NOINDEX, links
        entry = self._listing.entries.get(page_key(listed.address))
        result = self._reader.read(root, reply.address, entry.metadata if entry else None)
        if result is LeftOut.NO_TEXT and entry and entry.content:
            return self._reader.read_entry(entry.content, reply.address, entry.metadata), links
        if isinstance(result, Post) and not result.metadata.translations:
            translations = self._reader.translations_among(listed.translations, listed.address)
            result = replace(result, metadata=replace(result.metadata, translations=translations))
        return result, links

    def _moved_to(self, listed: ListedPage, reply: Reply, root: HtmlElement) -> str:
        """The address that this one only stands for, or empty."""
        base = base_of(root, reply.address)
        others = [reply.address, refresh_target(root, base)]
        if self._listing.in_sitemap is None and self._listing.method is not Method.FEED:
            canonical = self._listing.scope.address_within(canonical_address(root, base))
            if canonical and not kinds.is_home(canonical, self._listing.scope.root):  # some themes always say home
                others.append(canonical)
        return next((other for other in others if other and page_key(other) != page_key(listed.address)), "")

    def _linked_sheet(self, address: str) -> StyleSheet:
        """A style sheet that the site itself serves. A failure fails the page, which might show too much without it."""
        try:
            reply = self._listing.fetcher.get(address, max_bytes=limits.MAX_PAGE_BYTES)
        except FetchFailed as error:
            if isinstance(error, OtherHost) or httpx.codes.is_client_error(error.status or 0):
                return StyleSheet()
            raise FetchFailed(f"has a style sheet, {address}, that {error}") from None
        return read_style_sheet(reply.body.decode(errors="replace"))


def _reason_in(result: Post | LeftOut) -> LeftOut | None:
    return result if isinstance(result, LeftOut) else None
