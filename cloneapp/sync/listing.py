"""Opens a source, and finds which addresses it has published."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

import httpx
from lxml.html import HtmlElement

from cloneapp import SetupError
from cloneapp.settings import Source
from cloneapp.sync import limits
from cloneapp.sync.addresses import Scope, absolute, host_of, is_same_site, is_web_address, key_of, segments_of
from cloneapp.sync.feeds import Entry, Feed, is_feed, read_feed
from cloneapp.sync.fetching import Fetcher, FetchFailed, FolderFetcher, OtherHost, PreviewFetcher, WebFetcher, read_file
from cloneapp.sync.page.reading import LeftOut
from cloneapp.sync.page.tree import base_of, parse, targets
from cloneapp.sync.sitemaps import BadSitemap, Listed, SitemapReader, check_count, is_sitemap

_NOT_PAGES = re.compile(
    r"\.(?:xml|json|rss|atom|txt|md|pdf|css|js|png|jpe?g|gif|webp|avif|svg|ico|mp[34]|webm|zip|gz|ipynb|csv|py)$"
    r"|/wp-(?:admin|login|json|content)\b|/cdn-cgi/",
    re.I,
)


class Method(Enum):
    """How a source's addresses are found."""

    SITEMAP = "its sitemap"
    FEED = "its feed"
    FILES = "its files, since it has no sitemap"
    LINKS = "its links, since it has no sitemap"


@dataclass
class Listing:
    """A source as it is now. Addresses go by their `key_of`."""

    method: Method
    scope: Scope
    fetcher: Fetcher
    pages: dict[str, Listed] = field(default_factory=dict)
    left_out: dict[str, tuple[str, LeftOut]] = field(default_factory=dict)
    in_sitemap: set[str] | None = None  # None for a site with no sitemap
    feed: Feed | None = None
    entries: dict[str, Entry] = field(default_factory=dict)

    def add(self, listed: Listed) -> bool:
        """Add an address, unless it is known. Returns whether it was new."""
        is_new = key_of(listed.address) not in self.pages
        self.pages.setdefault(key_of(listed.address), listed)
        check_count(len(self.pages))
        return is_new

    def add_target(self, address: str) -> bool:
        """Add where a link or a redirect leads. What a listed address redirects to counts as listed."""
        if self.in_sitemap is not None:
            self.in_sitemap.add(key_of(address))
        return self.add(Listed(address))

    def home_page(self) -> HtmlElement:
        """The site's home page, or an empty one if it cannot be had."""
        with suppress(FetchFailed):
            reply = self.fetcher.get(self.scope.root, max_bytes=limits.MAX_PAGE_BYTES)
            return parse(reply.body, reply.charset)
        return parse(b"")

    def leave_out(self, address: str, reason: LeftOut) -> None:
        self.left_out[key_of(address)] = (address, reason)


def open_source(source: Source, site: Path, client: httpx.Client) -> Listing:
    """Raises SetupError if the source cannot be listed in full."""
    url = _checked(source.url) if source.url else ""
    try:
        if is_web_address(source.source):
            return _open_address(_checked(source.source), url, client)
        return _open_path(site / Path(source.source).expanduser(), url, client)
    except OtherHost as error:
        raise SetupError(f"{source.source} {error}. If that is your site, give that address instead.") from None
    except FetchFailed as error:
        raise SetupError(f"{source.source} {error}.") from None


def is_page_address(address: str) -> bool:
    return not _NOT_PAGES.search(address.partition("?")[0])


def linked_pages(root: HtmlElement, address: str, scope: Scope) -> list[str]:
    """The pages of the site that a page links to."""
    own = map(scope.own, targets(root.iter("a"), base_of(root, address)))
    return [target for target in own if target and is_page_address(target) and "replytocom=" not in target]


def _checked(written: str) -> str:
    address = absolute(written)
    if not address:
        raise SetupError("That is not a usable address. Write it like https://example.org, with no name or password.")
    return address


def _open_address(address: str, url: str, client: httpx.Client) -> Listing:
    web = WebFetcher(client, {host_of(address), host_of(url)} - {""})
    reply = web.get(address, max_bytes=limits.MAX_LIST_BYTES)
    if is_feed(reply.body):
        return _from_feed(read_feed(reply.body, address, reply.address), web, named=url or address, url=url)
    scope = Scope.around(address)
    fetcher: Fetcher = web
    if url and not Scope.around(url).is_home(scope.root):
        fetcher = PreviewFetcher(WebFetcher(client, {host_of(address)}), served=scope, published=Scope.around(url))
        address = Scope.around(url).root + scope.relative(address)
        scope = Scope.around(url)
    reader = SitemapReader(fetcher, scope)
    is_given = "html" not in reply.media_type and is_sitemap(reply.body)
    listed = reader.read(address) if is_given else reader.find()
    if listed is not None:
        return _from_sitemap(listed, scope, fetcher)
    listing = Listing(Method.LINKS, scope, fetcher)
    listing.add(Listed(scope.own(reply.address) or address))
    return listing


def _open_path(path: Path, url: str, client: httpx.Client) -> Listing:
    if path.is_file():
        body = read_file(path, limits.MAX_LIST_BYTES)
        if not is_feed(body):
            raise SetupError(f"{path} is not an RSS, Atom or JSON feed. For a built site, give its folder.")
        web = WebFetcher(client, {host_of(url)} - {""})
        return _from_feed(read_feed(body, str(path), url), web, named=url, url=url)
    if not path.is_dir():
        raise SetupError(f"{path} does not exist. Give a built site's folder, or an address starting with https://.")
    if not url:
        raise SetupError(f"Say where {path} is published, like --url https://example.org.")
    scope = Scope.around(url)
    fetcher = FolderFetcher(path, scope)
    listed = SitemapReader(fetcher, scope).find()
    if listed is None:
        return _from_files(path, scope, fetcher)
    if listed and not any(scope.own(entry.address) for entry in listed):
        listed = _rebased(listed, scope)
    return _from_sitemap(listed, scope, fetcher)


def _rebased(listed: list[Listed], scope: Scope) -> list[Listed]:
    """The addresses of a folder that was built for another place, such as `localhost:1313`, moved under `--url`."""
    built_for = Scope(urljoin(listed[0].address, "/"))
    with_same_path = Scope(urljoin(built_for.root, urlsplit(scope.root).path))
    if all(with_same_path.own(entry.address) for entry in listed):
        built_for = with_same_path

    def moved(address: str) -> str:
        return scope.root + built_for.relative(address) if built_for.own(address) else address

    return [Listed(moved(entry.address), entry.modified, tuple(map(moved, entry.translations))) for entry in listed]


def _from_sitemap(listed: list[Listed], scope: Scope, fetcher: Fetcher) -> Listing:
    listing = Listing(Method.SITEMAP, scope, fetcher)
    for entry in listed:
        if address := scope.own(entry.address):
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


def _from_feed(feed: Feed, fetcher: Fetcher, *, named: str, url: str) -> Listing:
    """`named` is an address on the host that the owner named, if any."""
    addresses = [entry.address for entry in feed.entries if entry.address]
    if not addresses:
        raise SetupError("The feed has no entry with an address.")
    is_on_named_host = any(is_same_site(address, named) for address in addresses)
    host_root = Scope(urljoin(named if is_on_named_host else feed.home or addresses[0], "/"))
    home = host_root.own(url) or host_root.own(feed.home) or host_root.root
    listing = Listing(Method.FEED, Scope.around(home), fetcher, feed=feed)
    for entry in feed.entries:
        if address := host_root.own(entry.address):
            listing.add(Listed(address, entry.modified))
            listing.entries.setdefault(key_of(address), entry)
        elif entry.address:
            listing.leave_out(entry.address, LeftOut.OTHER_HOST)
    if is_on_named_host:
        with suppress(BadSitemap):  # the feed is a list of its own
            in_sitemap = {key_of(entry.address) for entry in SitemapReader(fetcher, listing.scope).find() or ()}
            listing.in_sitemap = in_sitemap if in_sitemap & listing.pages.keys() else None
    return listing


def _from_files(folder: Path, scope: Scope, fetcher: Fetcher) -> Listing:
    """Without a sitemap, what the home page leads to is published. Pelican, for one, builds its drafts too."""
    addresses: dict[str, str] = {}
    for path in folder.rglob("*.htm*"):
        name = path.relative_to(folder).as_posix()
        if path.suffix in (".html", ".htm") and not re.search(r"(?:^|/)(?:\.|node_modules/)", name):
            address = scope.root + quote(re.sub(r"(^|/)index\.html?$", r"\1", name), errors="surrogateescape")
            addresses[key_of(address)] = address
            check_count(len(addresses))
    if not addresses:
        raise SetupError(f"{folder} holds no HTML page. Build the site, and give the folder that the build makes.")
    reached = _reached_from_home(addresses, scope, fetcher)
    links_tell = len(reached) > max(len(addresses) / 2, 2)  # they do not where a script draws the lists
    listing = Listing(Method.FILES, scope, fetcher)
    for key, address in sorted(addresses.items()):
        is_in_drafts = {"drafts", "_drafts", "draft"} & set(segments_of(address)[:-1])
        if key not in reached and (links_tell or is_in_drafts):
            listing.leave_out(address, LeftOut.UNLINKED)
        else:
            listing.add(Listed(address))
    return listing


def _reached_from_home(addresses: dict[str, str], scope: Scope, fetcher: Fetcher) -> set[str]:
    waiting = list(addresses.keys() & {key_of(scope.root)})
    reached = set(waiting)
    while waiting:
        address = addresses[waiting.pop()]
        with suppress(FetchFailed):  # reported when the page is read
            root = parse(fetcher.get(address, max_bytes=limits.MAX_PAGE_BYTES).body)
            found = {key for key in map(key_of, linked_pages(root, address, scope)) if key in addresses} - reached
            reached |= found
            waiting += found
    return reached
