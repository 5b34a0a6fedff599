"""Visits one address of a source, and fetches it only if it may have changed."""

import time
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from lxml.html import HtmlElement

from cloneapp.corpus.publication import is_filtered_out
from cloneapp.settings import Settings
from cloneapp.sync import limits
from cloneapp.sync.addresses import key_of, path_of
from cloneapp.sync.fetching import FetchFailed, FolderFetcher, OtherHost, Reply
from cloneapp.sync.folder import Visit
from cloneapp.sync.listing import Listing, Method, is_page_address, linked_pages
from cloneapp.sync.page import kinds, metadata
from cloneapp.sync.page.reading import LeftOut, PageReader, Post
from cloneapp.sync.page.styles import Sheet, read_sheet
from cloneapp.sync.page.titles import site_names
from cloneapp.sync.page.tree import base_of, parse
from cloneapp.sync.sitemaps import Listed

_HTML_TYPES = ("", "text/html", "application/xhtml+xml")


@dataclass(frozen=True)
class Finding:
    result: Post | LeftOut | None  # None for a post that has not changed
    visit: Visit | None = None  # None if the address needed no reading
    leads_to: tuple[str, ...] = ()  # further addresses to visit


class Visitor:
    def __init__(self, settings: Settings, listing: Listing, selector: str) -> None:
        self._settings, self._listing = settings, listing
        self._selector = selector

    @cached_property
    def _reader(self) -> PageReader:
        """Made when the first page needs reading, since it costs a request for the home page."""
        home = self._listing.home_page()
        return PageReader(
            home=self._listing.scope.root,
            selector=self._selector,
            linked_sheet=lru_cache(maxsize=32)(self._linked_sheet),
            site_names=site_names(home),
            site_description=metadata.description_of(home),
        )

    def visit(self, listed: Listed, before: Visit | None) -> Finding:
        """`before` is the last visit, if its result still stands. Raises FetchFailed."""
        reason = self._reason_by_address(listed.address)
        if reason and self._listing.method is not Method.LINKS:
            return Finding(reason)
        if before and self._is_fresh(listed, before):
            return Finding(reason or before.left_out, before)
        visit = Visit(listed.address, time.time(), listed.modified, had_page=bool(before and before.had_page))
        try:
            conditions = before.conditions if before and before.modified == listed.modified else None
            reply = self._listing.fetcher.get(listed.address, max_bytes=limits.MAX_PAGE_BYTES, conditions=conditions)
        except FetchFailed as error:
            result = reason or self._without_page(listed, visit, error)
            return Finding(result, replace(visit, left_out=result if isinstance(result, LeftOut) else None))
        if before and reply.is_unchanged:
            return Finding(reason or before.left_out, replace(before, checked=visit.checked))
        result, leads_to = self._read(listed, reply, reason)
        left_out = result if isinstance(result, LeftOut) else None
        return Finding(result, replace(visit, conditions=reply.conditions, left_out=left_out, had_page=True), leads_to)

    def _reason_by_address(self, address: str) -> LeftOut | None:
        listing = self._listing
        if listing.in_sitemap is not None and key_of(address) not in listing.in_sitemap:
            return LeftOut.UNLISTED
        if listing.method is not Method.FEED:
            if not is_page_address(address):
                return LeftOut.NOT_HTML
            if kinds.is_list_address(address, listing.scope.root):
                return LeftOut.LIST
            if kinds.is_legal_page(address, listing.scope.root):
                return LeftOut.LEGAL
        return LeftOut.EXCLUDED if is_filtered_out(PurePosixPath(path_of(address)), self._settings) else None

    def _is_fresh(self, listed: Listed, before: Visit) -> bool:
        """Whether the page need not even be asked about. A folder is always asked, since that costs nothing."""
        if isinstance(self._listing.fetcher, FolderFetcher) or before.left_out is LeftOut.GONE:
            return False
        is_recent = 0 <= time.time() - before.checked < limits.RECHECK_SECONDS
        return is_recent and bool(listed.modified) and listed.modified == before.modified

    def _without_page(self, listed: Listed, visit: Visit, error: FetchFailed) -> Post | LeftOut:
        """A feed's own copy of the text stands in for a page that was never there to read."""
        entry = self._listing.entries.get(key_of(listed.address))
        is_out_of_reach = isinstance(error, OtherHost) or error.status in (403, 404)
        if entry and entry.content and is_out_of_reach and not visit.had_page:
            return self._reader.read_entry(entry.content, listed.address, entry.about)
        if error.is_gone:
            return LeftOut.GONE
        if isinstance(error, OtherHost):
            return LeftOut.OTHER_HOST
        raise error

    def _read(self, listed: Listed, reply: Reply, reason: LeftOut | None) -> tuple[Post | LeftOut, tuple[str, ...]]:
        if reply.media_type not in _HTML_TYPES:
            return LeftOut.NOT_HTML, ()
        root = parse(reply.body, reply.charset)
        is_crawl = self._listing.method is Method.LINKS
        links = tuple(linked_pages(root, reply.address, self._listing.scope)) if is_crawl else ()
        if target := self._moved_to(listed, reply, root):
            own = self._listing.scope.own(target)
            return LeftOut.DIVERTED if reply.is_diverted else LeftOut.MOVED, (own,) if own else ()
        if reason:
            return reason, links
        if metadata.is_noindex(root, reply.robots):
            return LeftOut.NOINDEX, links
        entry = self._listing.entries.get(key_of(listed.address))
        result = self._reader.read(root, reply.address, entry.about if entry else None)
        if result is LeftOut.NO_TEXT and entry and entry.content:
            return self._reader.read_entry(entry.content, reply.address, entry.about), links
        if isinstance(result, Post) and not result.about.translations:
            translations = self._reader.translations_among(listed.translations, listed.address)
            result = replace(result, about=replace(result.about, translations=translations))
        return result, links

    def _moved_to(self, listed: Listed, reply: Reply, root: HtmlElement) -> str:
        """The address that this one only stands for, or empty."""
        base = base_of(root, reply.address)
        others = [reply.address, metadata.moved_to(root, base)]
        if self._listing.in_sitemap is None and self._listing.method is not Method.FEED:
            canonical = self._listing.scope.own(metadata.canonical(root, base))
            if canonical and not kinds.is_home(canonical, self._listing.scope.root):  # some themes always say home
                others.append(canonical)
        return next((other for other in others if other and key_of(other) != key_of(listed.address)), "")

    def _linked_sheet(self, address: str) -> Sheet:
        """A style sheet that the site itself serves. A failure fails the page, which might show too much without it."""
        try:
            reply = self._listing.fetcher.get(address, max_bytes=limits.MAX_PAGE_BYTES)
        except FetchFailed as error:
            if isinstance(error, OtherHost) or 400 <= error.status < 500:
                return Sheet()
            raise FetchFailed(f"has a style sheet, {address}, that {error}") from None
        return read_sheet(reply.body.decode(errors="replace"))
