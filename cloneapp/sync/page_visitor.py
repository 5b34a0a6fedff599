"""Visits one address of a source, and downloads it only if it has changed."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from cloneapp import SetupError
from cloneapp.corpus import prose
from cloneapp.corpus.publication import explain_filtered_address
from cloneapp.corpus.urls import page_key
from cloneapp.settings import Settings
from cloneapp.sync import limits
from cloneapp.sync.false_posts import PageHash, hash_page, hash_redirect
from cloneapp.sync.fetching import Download, FetchFailed, OtherHost
from cloneapp.sync.folder import Visit
from cloneapp.sync.listing import Listing, Method, is_page_address, list_linked_pages
from cloneapp.sync.page import kinds
from cloneapp.sync.page.metadata import header_says_noindex, read_canonical_address, read_refresh_target, says_noindex
from cloneapp.sync.page.reading import LeftOut, PageReader, Post
from cloneapp.sync.page.tree import find_base_address, parse
from cloneapp.sync.page.visibility import StyleSheet, read_style_sheet
from cloneapp.sync.person import find_surnames
from cloneapp.sync.sitemaps import ListedPage

_HTML_TYPES = ("", "text/html", "application/xhtml+xml")


@dataclass(frozen=True)
class Unchanged:
    """The address gives the same post as at the last visit."""


@dataclass(frozen=True, slots=True)
class Finding:
    """What a visit found."""

    address: str
    result: Post | LeftOut | Unchanged
    visit: Visit | None = None  # None if the address needed no request
    leads_to: tuple[str, ...] = ()  # further addresses to visit
    page_hash: PageHash | None = None  # None if it cannot be a wall
    feed_copy: Post | LeftOut | Unchanged | None = None  # the result, if none of the feed's pages can be fetched


class PageVisitor:
    """Fetches and reads the pages of one source's listing."""

    def __init__(self, settings: Settings, listing: Listing, selector: str, in_use: Collection[str]) -> None:
        self._settings, self._listing = settings, listing
        self._selector = selector
        self._in_use = in_use  # the keys of the source's posts

    @cached_property
    def _reader(self) -> PageReader:
        """The reader, made only when a page needs reading, since it costs a request for the home page."""
        linked_sheet = lru_cache(maxsize=32)(self._fetch_sheet)
        home = self._listing.scope.root
        return PageReader.for_site(home, self._listing.fetch_page(home), self._selector, linked_sheet)

    def visit(self, listed: ListedPage, last_visit: Visit, saved_title: str) -> Finding:
        """Find what the address gives now. `last_visit` may spare a download. Raise FetchFailed."""
        address = listed.address
        reason = self._judge_address(address)
        if reason and (self._listing.method is not Method.LINKS or reason is LeftOut.DISALLOWED):
            return Finding(address, reason)  # for any other reason, a crawl still needs the page's links
        visit = replace(last_visit.forget_result(), address=address, modified=listed.modified)
        conditions = last_visit.conditions if last_visit.modified == listed.modified else {}
        try:
            download = self._listing.fetcher.get(address, max_bytes=limits.MAX_PAGE_BYTES, cache_headers=conditions)
        except FetchFailed as error:
            return Finding(address, reason, visit) if reason else self._judge_failure(visit, error, saved_title)
        if not download.is_unchanged:
            return self._read(listed, download, replace(visit, conditions=download.cache_headers), reason, saved_title)
        if header_says_noindex(download.robots):
            return Finding(address, LeftOut.NOINDEX, visit)
        return Finding(address, reason or last_visit.left_out or Unchanged(), last_visit)

    def fetch_catch_all(self) -> PageHash | None:
        """Hash the page that the site serves, with a 200, at an address that cannot exist."""
        with suppress(FetchFailed, SetupError):
            address = f"{self._listing.scope.root}no-such-page-{secrets.token_hex(4)}/"
            download = self._listing.fetcher.get(address, max_bytes=limits.MAX_PAGE_BYTES)
            return hash_page(parse(download.body, download.charset))
        return None

    def fetch_links(self, address: str) -> list[str]:
        """Return the site's pages that this one links to. Raise FetchFailed if it may be an outage."""
        if urlsplit(address).query:  # which may have no end
            return []
        try:
            download = self._listing.fetcher.get(address, max_bytes=limits.MAX_PAGE_BYTES)
        except FetchFailed as error:
            if error.is_refusal or isinstance(error, OtherHost):
                return []
            raise
        return [
            download.address,
            *list_linked_pages(parse(download.body, download.charset), download.address, self._listing.scope),
        ]

    def names_owner(self, post: Post) -> bool:
        """Return whether the text has the surname that is in the site's title, as no theme's sample does."""
        text = prose.strip_markdown(post.markdown[:20_000])
        return any(surname in text for surname in find_surnames(self._reader.site_names))

    def _judge_address(self, address: str) -> LeftOut | None:
        """Return why the address alone shows that it gives no post, if it does."""
        listing = self._listing
        if listing.in_sitemap is not None and page_key(address) not in listing.in_sitemap:
            return LeftOut.UNLISTED
        if not all(robots.allows(address) for robots in listing.robots):
            return LeftOut.DISALLOWED
        if not listing.is_feed:
            if not is_page_address(address):
                return LeftOut.NOT_HTML
            if kinds.is_list_address(address, listing.scope.root) and not listing.scope.is_home(address):
                return LeftOut.LIST
            if kinds.is_legal_page(address, listing.scope.root):
                return LeftOut.LEGAL
        if explain_filtered_address(address, self._settings):
            return LeftOut.EXCLUDED
        return None

    def _judge_failure(self, visit: Visit, error: FetchFailed, saved_title: str) -> Finding:
        """Decide what a failed fetch means for the post. Raise the error again if it may be an outage."""
        if not (error.is_refusal or isinstance(error, OtherHost)):
            raise error
        address, copy = visit.address, self._read_feed_copy(visit.address)
        if not isinstance(error, OtherHost):
            reason = LeftOut.GONE if error.is_gone else LeftOut.REFUSED
            return Finding(address, reason, visit, feed_copy=None if visit.had_page else copy)
        if copy and not visit.had_page:
            return Finding(address, copy, visit)
        page_hash = hash_redirect(error.target, saved_title) if error.target and saved_title else None
        return Finding(address, LeftOut.OTHER_HOST, visit, page_hash=page_hash)

    def _read_feed_copy(self, address: str) -> Post | LeftOut | Unchanged | None:
        """Return the post in the feed's own text. One that has only rolled off the feed is unchanged."""
        entry = self._listing.entries.get(page_key(address))
        if entry:
            if not entry.content:
                return None
            authors = entry.metadata.authors or (self._listing.feed.metadata.authors if self._listing.feed else ())
            return self._reader.read_entry(entry.content, address, replace(entry.metadata, authors=authors))
        return Unchanged() if self._listing.is_feed and page_key(address) in self._in_use else None

    def _read(
        self, listed: ListedPage, download: Download, visit: Visit, reason: LeftOut | None, title: str
    ) -> Finding:
        """Return the page's post or why it has none. `title` is that of the post saved from this address."""
        address, scope = listed.address, self._listing.scope
        had_text, visit = visit.had_text, replace(visit, had_page=True)
        if download.media_type not in _HTML_TYPES:
            return Finding(address, LeftOut.NOT_HTML, visit)
        root = parse(download.body, download.charset)
        if target := self._find_move(listed, download, root):
            moved = LeftOut.MOVED_TEMPORARILY if download.has_temporary_redirect else LeftOut.MOVED
            is_for_good = moved is LeftOut.MOVED and (
                kinds.is_home(target, scope.root) or page_key(target) in self._in_use
            )
            page_hash = hash_page(root, title) if title and not is_for_good else None
            # A page that a post is sent to for the moment, such as a login page, is not published by that.
            is_followed = moved is LeftOut.MOVED or not title
            own_target = scope.match_address(target) if is_followed else ""
            return Finding(address, moved, visit, (own_target,) if own_target else (), page_hash)
        links = tuple(list_linked_pages(root, download.address, scope)) if self._listing.method is Method.LINKS else ()
        if reason:
            return Finding(address, reason, visit, links)
        page_hash = hash_page(root, title)
        if header_says_noindex(download.robots):  # which can be lifted while the page's validators stay the same
            return Finding(address, LeftOut.NOINDEX, visit.forget_result(), links, page_hash)
        if says_noindex(root):
            return Finding(address, LeftOut.NOINDEX, visit, links, page_hash)
        result = self._read_post(listed, download, root)
        if result is LeftOut.NO_TEXT and not had_text and (copy := self._read_feed_copy(address)):
            return Finding(address, copy, visit.forget_result(), links)
        return Finding(address, result, replace(visit, had_text=had_text or isinstance(result, Post)), links, page_hash)

    def _read_post(self, listed: ListedPage, download: Download, root: HtmlElement) -> Post | LeftOut | Unchanged:
        entry = self._listing.entries.get(page_key(listed.address))
        result = self._reader.read(root, download.address, entry.metadata if entry else None)
        if result is LeftOut.LIST and not entry and self._listing.is_feed:
            return Unchanged() if page_key(listed.address) in self._in_use else result
        if isinstance(result, Post) and not result.metadata.translations:
            translations = self._reader.select_translations(listed.translations, listed.address)
            result = replace(result, metadata=replace(result.metadata, translations=translations))
        return result

    def _find_move(self, listed: ListedPage, download: Download, root: HtmlElement) -> str:
        """Return the address that this one only stands for, or empty."""
        base = find_base_address(root, download.address)
        others = [download.address, read_refresh_target(root, base)]
        if self._listing.method in (Method.LINKS, Method.FILES):
            canonical = self._listing.scope.match_address(read_canonical_address(root, base))
            if canonical and not kinds.is_home(canonical, self._listing.scope.root):  # some themes always say home
                others.append(canonical)
        return next((other for other in others if other and page_key(other) != page_key(listed.address)), "")

    def _fetch_sheet(self, address: str) -> StyleSheet:
        """Return a style sheet that the site serves. A failure fails the page, which might show too much without it."""
        try:
            download = self._listing.fetcher.get(address, max_bytes=limits.MAX_PAGE_BYTES)
        except FetchFailed as error:
            if isinstance(error, OtherHost) or error.is_refusal:
                return StyleSheet()
            raise FetchFailed(f"has a style sheet, {address}, that {error}") from None
        return read_style_sheet(download.body.decode(errors="replace"))
