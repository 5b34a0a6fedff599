"""Opens a source, and finds which addresses it has published."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

import httpx
from lxml.html import HtmlElement

from cloneapp import SetupError
from cloneapp.corpus.synced import FILE_SCHEME
from cloneapp.corpus.urls import Scope, get_host, is_same_site, is_web_address, page_key, resolve_url, split_path
from cloneapp.settings import SyncSource
from cloneapp.sync import limits
from cloneapp.sync.feeds import Feed, FeedEntry, is_feed, read_feed
from cloneapp.sync.fetching import (
    Fetcher,
    FetchFailed,
    FolderFetcher,
    OtherHost,
    PreviewFetcher,
    ServerBusy,
    WebFetcher,
    is_pdf,
    read_file,
)
from cloneapp.sync.folder import HomeLinks, SyncState
from cloneapp.sync.page.kinds import is_owner_page
from cloneapp.sync.page.reading import LeftOut, find_about_links
from cloneapp.sync.page.tree import find_base_address, list_link_targets, parse
from cloneapp.sync.sitemaps import BadSitemap, ListedPage, Robots, SitemapReader, check_address_count, is_sitemap

_NOT_PAGES = re.compile(
    r"\.(?:xml|json|rss|atom|txt|md|pdf|css|js|png|jpe?g|gif|webp|avif|svg|ico|mp[34]|webm|zip|gz|ipynb|csv|py)$"
    r"|/wp-(?:admin|login|json|content)\b|/cdn-cgi/",
    re.I,
)
_UNPUBLISHED_FILE = re.compile(r"(?:^|/)(?:\.|node_modules/)")


class Method(Enum):
    """How a source's addresses are found."""

    SITEMAP = "its sitemap"
    FEED = "its feed"
    FILES = "its files, since it has no sitemap"
    LINKS = "its links, since it has no sitemap"
    GITHUB = "its public repositories"
    PDFS = "its PDFs"
    SAVED = "the posts that it gave before, since it cannot be listed"


@dataclass
class Listing:
    """The pages that a source has now, and how to fetch them. Its keys are those of `page_key`."""

    method: Method
    scope: Scope
    fetcher: Fetcher
    pages: dict[str, ListedPage] = field(default_factory=dict)
    left_out: dict[str, tuple[str, LeftOut]] = field(default_factory=dict)
    in_sitemap: set[str] | None = None  # None for a site with no sitemap
    feed: Feed | None = None
    entries: dict[str, FeedEntry] = field(default_factory=dict)
    is_feed: bool = False
    robots: list[Robots] = field(default_factory=list)  # the rules to obey, for a site with no sitemap
    error: str = ""  # why the source cannot be listed in full. Posts are then withdrawn, but none is written.
    failures: list[str] = field(default_factory=list)  # a sentence for each part that could not be read

    def add(self, listed: ListedPage) -> bool:
        """Add an address, unless it is known. Return whether it was new."""
        is_new = page_key(listed.address) not in self.pages
        self.pages.setdefault(page_key(listed.address), listed)
        check_address_count(len(self.pages))
        return is_new

    def add_target(self, address: str) -> bool:
        """Add where a link or a redirect leads. What a listed address redirects to counts as listed."""
        if self.in_sitemap is not None:
            self.in_sitemap.add(page_key(address))
        return self.add(ListedPage(address))

    def fetch_page(self, address: str) -> HtmlElement:
        """Fetch and parse one of the site's pages. Return an empty page if that fails."""
        with suppress(FetchFailed):
            download = self.fetcher.get(address, max_bytes=limits.MAX_PAGE_BYTES)
            return parse(download.body, download.charset)
        return parse(b"")

    def leave_out(self, address: str, reason: LeftOut) -> None:
        """Note an address that gives no post, for the report."""
        self.left_out[page_key(address)] = (address, reason)


def open_site(source: SyncSource, site: Path, client: httpx.Client, last: SyncState | None, *, force: bool) -> Listing:
    """List what a site, a folder or a feed has published. Raise SetupError if it cannot be listed in full.

    `last` is the state of a source that holds posts. If such a site cannot be listed, the listing is empty but for
    its `error`, so that the run still asks whether those posts have been withdrawn.
    """
    try:
        listing = _list_source(source, site, client)
        if last and last.has_sitemap and listing.method in (Method.FILES, Method.LINKS) and not force:
            raise SetupError("The site's sitemap is missing. Put it back, or use --force to go on without one.")
        if last and last.is_feed and not listing.is_feed:
            raise SetupError("It is no longer a feed.")
        if last and listing.method is Method.PDFS and not last.is_pdfs and last.visits:
            raise SetupError("It has become a PDF.")
    except SetupError as error:
        if not last or isinstance(error, ServerBusy):
            raise
        return _list_saved(source, site, client, last, error)
    return listing


def _list_saved(source: SyncSource, site: Path, client: httpx.Client, last: SyncState, error: SetupError) -> Listing:
    """Return a listing with no pages of its own. Raise the error again for a folder that is being built."""
    address, url, folder = resolve_url(source.source), resolve_url(source.url), site / Path(source.source).expanduser()
    fetcher: Fetcher
    if address and last.is_feed:
        scope = Scope(urljoin(url or address, "/"))
        fetcher = WebFetcher(client, {get_host(address), get_host(url)} - {""})
    elif address:
        scope, fetcher = _connect(address, url, client)
    elif url and (folder / "index.html").is_file():
        scope = Scope.from_home(url)
        fetcher = FolderFetcher(folder, scope)
    else:
        raise error
    return Listing(Method.SAVED, scope, fetcher, is_feed=last.is_feed, error=str(error))


def _list_source(source: SyncSource, site: Path, client: httpx.Client) -> Listing:
    url = check_address(source.url) if source.url else ""
    try:
        if is_web_address(source.source):
            return _open_address(check_address(source.source), url, client)
        return _open_path(site / Path(source.source).expanduser(), url, client)
    except OtherHost as error:
        raise SetupError(f"{source.source} {error}. If that is your site, give that address instead.") from None
    except FetchFailed as error:
        raise SetupError(f"{source.source} {error}.") from None


def is_page_address(address: str) -> bool:
    """Return whether the address may be a web page, rather than a file or a server's own path."""
    return not _NOT_PAGES.search(address.partition("?")[0])


def read_home_links(listing: Listing, source: SyncSource, last: HomeLinks) -> HomeLinks:
    """Find the owner's own pages among the home page's links. Raise ServerBusy.

    A home page that fails, or links to nothing as a maintenance page does, leaves those of the `last` run.
    """
    home = listing.scope.root
    try:
        download = listing.fetcher.get(home, max_bytes=limits.MAX_PAGE_BYTES, cache_headers=last.conditions)
    except FetchFailed:
        return last
    if download.is_unchanged:
        return last
    root = parse(download.body, download.charset)
    linked = list_linked_pages(root, download.address, listing.scope)
    # A feed on a shared host may give that host's home page, whose "About" is not the owner's.
    targets = map(page_key, list_link_targets(root.iter("a", "link"), find_base_address(root, download.address)))
    is_own_home = not listing.is_feed or not {*listing.entries, page_key(source.source)}.isdisjoint(targets)
    if not linked or not is_own_home:
        return HomeLinks(last.addresses, download.cache_headers)
    about = find_about_links(root, home)
    own = (address for address in linked if page_key(address) in about or is_owner_page(address, home))
    return HomeLinks(tuple(own), download.cache_headers)


def add_owner_pages(listing: Listing, addresses: Iterable[str], in_use: Collection[str]) -> None:
    """Add the owner's pages that the sitemap or feed omits, if robots.txt allows them. Raise ServerBusy."""
    listed = listing.pages.keys() if listing.in_sitemap is None else listing.pages.keys() & listing.in_sitemap
    unlisted = [address for address in addresses if page_key(address) not in listed]
    if not unlisted:
        return
    try:
        rules = SitemapReader(listing.fetcher, listing.scope).read_robots()
    except BadSitemap:  # an outage takes nothing new, and withdraws nothing
        rules, unlisted = [], [address for address in unlisted if page_key(address) in in_use]
    for address in unlisted:
        if all(robots.allows(address) for robots in rules):
            listing.add_target(address)
        else:
            listing.leave_out(address, LeftOut.DISALLOWED)


def list_linked_pages(root: HtmlElement, address: str, scope: Scope) -> list[str]:
    """Return the pages of the site that a page links to."""
    own = map(scope.match_address, list_link_targets(root.iter("a"), find_base_address(root, address)))
    return [target for target in own if target and is_page_address(target) and "replytocom=" not in target]


def check_address(written: str) -> str:
    """Return the address in full. Raise SetupError if it is not usable."""
    address = resolve_url(written)
    if not address:
        raise SetupError("That is not a usable address. Write it like https://example.org, with no name or password.")
    return address


def _open_address(address: str, url: str, client: httpx.Client) -> Listing:
    web = WebFetcher(client, {get_host(address), get_host(url)} - {""})
    download = web.get(address, max_bytes=limits.MAX_LIST_BYTES)
    if is_pdf(download.body):
        return list_pdf_address(address, client)
    if is_feed(download.body):
        feed = _read_whole_feed(read_feed(download.body, address, download.address), web)
        return _list_feed(feed, web, named_address=url or address, url=url)
    scope, fetcher = _connect(address, url, client)
    address = scope.root + Scope.from_home(address).make_relative(address) if url else address
    reader = SitemapReader(fetcher, scope)
    is_sitemap_address = "html" not in download.media_type and is_sitemap(download.body)
    listed = reader.read(address) if is_sitemap_address else reader.find()
    if listed is not None:
        return _list_sitemap(listed, scope, fetcher)
    listing = Listing(Method.LINKS, scope, fetcher, robots=reader.read_robots())
    listing.add(ListedPage(scope.match_address(download.address) or address))
    for entry in reader.in_feeds:
        if own_address := scope.match_address(entry.address):
            listing.add(ListedPage(own_address))
    return listing


def list_pdf_address(address: str, client: httpx.Client) -> Listing:
    """Return the listing of the one PDF at an address."""
    listing = Listing(Method.PDFS, Scope(FILE_SCHEME), WebFetcher(client, {get_host(address)}))
    listing.add(ListedPage(address))
    return listing


def _connect(address: str, url: str, client: httpx.Client) -> tuple[Scope, Fetcher]:
    """Return where a site is published, and how to fetch its pages: from `address`, which may be a preview."""
    served = Scope.from_home(address)
    if not url or Scope.from_home(url).is_home(served.root):
        return served, WebFetcher(client, {get_host(address), get_host(url)} - {""})
    published = Scope.from_home(url)
    return published, PreviewFetcher(WebFetcher(client, {get_host(address)}), served=served, published=published)


def _read_whole_feed(feed: Feed, fetcher: Fetcher) -> Feed:
    """Add the entries of the feed's further pages. If one cannot be read, say so in `error`."""
    entries, seen, next_page = list(feed.entries), set[str](), feed.next_page
    while next_page and next_page not in seen:
        seen.add(next_page)
        check_address_count(len(entries))
        if len(seen) >= limits.MAX_FEED_PAGES:
            raise SetupError(f"The feed has over {limits.MAX_FEED_PAGES} pages, which is the limit.")
        try:
            download = fetcher.get(next_page, max_bytes=limits.MAX_LIST_BYTES)
            if not is_feed(download.body):
                raise FetchFailed("is not a feed")
        except FetchFailed as error:
            return replace(feed, entries=tuple(entries), error=f"The feed's next page, {next_page}, {error}.")
        older = read_feed(download.body, next_page, download.address)
        entries += older.entries
        next_page = older.next_page if older.entries else ""
    return replace(feed, entries=tuple(entries))


def _open_path(path: Path, url: str, client: httpx.Client) -> Listing:
    if path.is_file():
        body = read_file(path, limits.MAX_LIST_BYTES)
        if not is_feed(body):
            raise SetupError(f"{path} is not an RSS, Atom or JSON feed, nor a PDF. For a built site, give its folder.")
        web = WebFetcher(client, {get_host(url)} - {""})
        return _list_feed(_read_whole_feed(read_feed(body, str(path), url), web), web, named_address=url, url=url)
    if not path.is_dir():
        raise SetupError(f"{path} does not exist. Give a built site's folder, or an address starting with https://.")
    if not url:
        raise SetupError(f"Say where {path} is published, like --url https://example.org.")
    scope = Scope.from_home(url)
    fetcher = FolderFetcher(path, scope)
    reader = SitemapReader(fetcher, scope)
    listed = reader.find()
    if listed is None:
        return replace(_list_files(path, scope, fetcher), robots=reader.read_robots())
    if listed and not any(scope.match_address(entry.address) for entry in listed):
        listed = _rebase_addresses(listed, scope)
    return _list_sitemap(listed, scope, fetcher)


def _rebase_addresses(listed: list[ListedPage], scope: Scope) -> list[ListedPage]:
    """Move the addresses under `--url`, for a folder that was built for another place, such as `localhost:1313`."""
    built_for = Scope(urljoin(listed[0].address, "/"))
    with_same_path = Scope(urljoin(built_for.root, urlsplit(scope.root).path))
    if all(with_same_path.match_address(entry.address) for entry in listed):
        built_for = with_same_path

    def rebase(address: str) -> str:
        return scope.root + built_for.make_relative(address) if built_for.match_address(address) else address

    return [
        replace(entry, address=rebase(entry.address), translations=tuple(map(rebase, entry.translations)))
        for entry in listed
    ]


def _list_sitemap(listed: list[ListedPage], scope: Scope, fetcher: Fetcher) -> Listing:
    listing = Listing(Method.SITEMAP, scope, fetcher)
    for entry in listed:
        if address := scope.match_address(entry.address):
            listing.add(replace(entry, address=address))
        elif not is_same_site(entry.address, scope.root):
            listing.leave_out(entry.address, LeftOut.OTHER_HOST)
    if listed and not listing.pages:
        raise SetupError(
            f"The sitemap lists nothing under {scope.root}, only addresses such as {listed[0].address}. "
            "Give the address of that site, or name it with --url."
        )
    listing.in_sitemap = set(listing.pages)
    return listing


def _list_feed(feed: Feed, fetcher: Fetcher, *, named_address: str, url: str) -> Listing:
    """List a feed's entries. `named_address` is on the host that the owner named, and is empty if there is none."""
    addresses = [entry.address for entry in feed.entries if entry.address]
    if not addresses:
        raise SetupError("The feed has no entry with an address.")
    is_on_named_host = any(is_same_site(address, named_address) for address in addresses)
    site_address = named_address if is_on_named_host else (feed.home or addresses[0])
    host_root = Scope(urljoin(site_address, "/"))
    home = host_root.match_address(url) or host_root.match_address(feed.home) or host_root.root
    listing = Listing(
        Method.FEED,
        Scope.from_home(home),
        fetcher,
        feed=feed,
        is_feed=True,
        failures=[feed.error] if feed.error else [],
    )
    for entry in feed.entries:
        if address := host_root.match_address(entry.address):
            listing.add(ListedPage(address, entry.modified))
            listing.entries.setdefault(page_key(address), entry)
        elif entry.address:
            listing.leave_out(entry.address, LeftOut.OTHER_HOST)
    if is_on_named_host:
        with suppress(BadSitemap):  # the feed is a list of its own
            in_sitemap = {page_key(entry.address) for entry in SitemapReader(fetcher, listing.scope).find() or ()}
            if in_sitemap & listing.pages.keys():
                listing.in_sitemap = in_sitemap
    return listing


def _list_files(folder: Path, scope: Scope, fetcher: Fetcher) -> Listing:
    """List a folder's pages that its home page leads to. Others may be drafts, which Pelican builds too."""
    addresses = _list_file_addresses(folder, scope)
    if not addresses:
        raise SetupError(f"{folder} holds no HTML page. Build the site, and give the folder that the build makes.")
    reached = _find_reachable_files(addresses, scope, fetcher)
    are_links_reliable = len(reached) > max(len(addresses) / 2, 2)  # not where a script draws the lists
    listing = Listing(Method.FILES, scope, fetcher)
    for key, address in sorted(addresses.items()):
        is_in_drafts = {"drafts", "_drafts", "draft"} & set(split_path(address)[:-1])
        if key not in reached and (are_links_reliable or is_in_drafts):
            listing.leave_out(address, LeftOut.UNLINKED)
        else:
            listing.add(ListedPage(address))
    return listing


def _list_file_addresses(folder: Path, scope: Scope) -> dict[str, str]:
    """Return the address of each HTML file in the folder, by its key."""
    addresses: dict[str, str] = {}
    for path in folder.rglob("*.htm*"):
        name = path.relative_to(folder).as_posix()
        if path.suffix not in (".html", ".htm") or _UNPUBLISHED_FILE.search(name):
            continue
        without_index = re.sub(r"(^|/)index\.html?$", r"\1", name)
        address = scope.root + quote(without_index, errors="surrogateescape")
        addresses[page_key(address)] = address
        check_address_count(len(addresses))
    return addresses


def _find_reachable_files(addresses: dict[str, str], scope: Scope, fetcher: Fetcher) -> set[str]:
    """Return the keys of the pages that links lead to, starting from the home page."""
    waiting = list(addresses.keys() & {page_key(scope.root)})
    reached = set(waiting)
    while waiting:
        address = addresses[waiting.pop()]
        with suppress(FetchFailed):  # reported when the page is read
            root = parse(fetcher.get(address, max_bytes=limits.MAX_PAGE_BYTES).body)
            linked = {page_key(target) for target in list_linked_pages(root, address, scope)}
            found = (linked & addresses.keys()) - reached
            reached |= found
            waiting += found
    return reached
