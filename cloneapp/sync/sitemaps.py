"""Finds and reads a site's sitemaps, which say what it has published, and its robots.txt."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from lxml import etree
from protego import Protego

from cloneapp import SetupError
from cloneapp.corpus.urls import Scope, get_host, is_web_address, resolve_url
from cloneapp.sync import limits
from cloneapp.sync.feeds import declares_entities, is_feed, read_feed
from cloneapp.sync.fetching import (
    AGENT,
    Fetcher,
    FetchFailed,
    OtherHost,
    WebFetcher,
    make_size_error,
    open_client,
    read_file,
)

_USUAL_NAMES = (
    "sitemap.xml",
    "sitemap_index.xml",
    "sitemap-index.xml",
    "sitemap.xml.gz",
    "wp-sitemap.xml",
    "?sitemap=index",  # WordPress with plain permalinks
)
_ROOT_ELEMENT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>/]")
_GZIP_START = b"\x1f\x8b"


class Robots:
    """The rules of one robots.txt. An empty one allows everything."""

    def __init__(self, body: bytes = b"") -> None:
        self._rules = Protego.parse(body.decode("utf-8-sig", errors="replace"))

    @property
    def sitemaps(self) -> list[str]:
        """The sitemaps' addresses, as written."""
        return list(self._rules.sitemaps)

    def allows(self, address: str) -> bool:
        """Return whether the rules for `cloneapp-sync`, or else those for every agent, allow the address."""
        return self._rules.can_fetch(address, AGENT)


class BadSitemap(SetupError):
    """A sitemap cannot be read in full, or is past a limit."""


@dataclass(frozen=True, slots=True)
class ListedPage:
    """An address, with what its sitemap or feed says of it."""

    address: str
    modified: str = ""
    translations: tuple[str, ...] = ()


def read_sitemap_addresses(file_or_url: str) -> set[str]:
    """Return every address in a sitemap, or in the sitemaps that an index names. Raise SetupError.

    An index on disk is followed to the files near it. Addresses that a file gives as relative stay as written.
    """
    if not is_web_address(file_or_url):
        return _read_sitemap_file(Path(file_or_url).expanduser(), depth=1)
    address = resolve_url(file_or_url)
    with open_client() as client:
        reader = SitemapReader(WebFetcher(client, {get_host(address)}), Scope(urljoin(address, "/")))
        return {listed.address for listed in reader.read(address)}


def _read_sitemap_file(path: Path, depth: int) -> set[str]:
    _check_depth(str(path), depth)
    try:
        entries = list(_parse_entries(read_file(path, limits.MAX_LIST_BYTES)))
    except FetchFailed as error:
        raise BadSitemap(f"The sitemap {path} {error}.") from None
    addresses = {listed.address for kind, listed in entries if kind == "url"}
    for written in {listed.address for kind, listed in entries if kind == "sitemap"}:
        addresses |= _read_sitemap_file(_find_sitemap_file(path, written), depth + 1)
    return addresses


def _find_sitemap_file(index: Path, address: str) -> Path:
    """Return the file for an address in an index on disk: the longest end of its path that exists beside the index."""
    parts = urlsplit(resolve_url(address, "https://localhost/")).path.split("/")
    candidates = [index.parent.joinpath(*parts[start:]) for start in range(len(parts))]
    return next(filter(Path.is_file, candidates), candidates[-1])


def is_sitemap(body: bytes) -> bool:
    """Return whether the file is an XML sitemap or index, or is gzipped as only those are."""
    return body.startswith(_GZIP_START) or bool(_ROOT_ELEMENT.search(body))


class SitemapReader:
    """Reads the sitemaps of one site, each once, and within the limits."""

    def __init__(self, fetcher: Fetcher, scope: Scope) -> None:
        self._fetcher, self._scope = fetcher, scope
        self._seen: set[str] = set()
        self._address_count = 0
        self._fetch_robots = cache(self._download_robots)
        self.in_feeds: list[ListedPage] = []  # what feeds list that stand where a sitemap should

    def find(self) -> list[ListedPage] | None:
        """Return what the site's sitemaps list, or None if it has none. Raise SetupError if one cannot be read.

        Feeds alone are no sitemap, since they hold only the latest posts.
        """
        for root in self._list_roots():
            pages: list[ListedPage] = []
            has_sitemap = False
            named = self._list_robots_sitemaps(root)
            for address in dict.fromkeys([*named, *(root + name for name in _USUAL_NAMES)]):
                if has_sitemap and address not in named:
                    break
                body = self._fetch_if_present(address)
                if _is_xml_feed(body):
                    pages += self._read_body(address, body, depth=1)
                elif is_sitemap(body) or (address in named and _is_text_sitemap(body)):
                    pages += self._read_body(address, body, depth=1)
                    has_sitemap = True
            has_only_feeds = bool(pages) and len(pages) == len(self.in_feeds)
            if has_sitemap and not has_only_feeds:
                return pages
        return None

    def read_robots(self) -> list[Robots]:
        """Return the robots.txt of the host, and that of a site in a folder of it. Raise SetupError."""
        return [self._fetch_robots(root) for root in self._list_roots()]

    def _list_roots(self) -> list[str]:
        return list(dict.fromkeys((self._scope.root, urljoin(self._scope.root, "/"))))

    def _download_robots(self, root: str) -> Robots:
        return Robots(self._fetch_if_present(root + "robots.txt"))

    def read(self, address: str, depth: int = 1) -> list[ListedPage]:
        """Return what the sitemap at `address` lists. Raise SetupError."""
        if address in self._seen:
            return []
        _check_depth(address, depth)
        try:
            body = self._fetcher.get(address, max_bytes=limits.MAX_LIST_BYTES).body
        except FetchFailed as error:
            raise BadSitemap(f"The sitemap {address} {error}.") from None
        return self._read_body(address, body, depth)

    def _read_body(self, address: str, body: bytes, depth: int) -> list[ListedPage]:
        self._seen.add(address)
        if len(self._seen) > limits.MAX_SITEMAPS:
            raise BadSitemap(f"The site has over {limits.MAX_SITEMAPS} sitemaps, which is the limit.")
        if _is_xml_feed(body):
            entries = read_feed(body, address, address).entries
            listed = [ListedPage(entry.address, entry.modified) for entry in entries if entry.address]
            self.in_feeds += listed
            return listed
        found = []
        try:
            for kind, written in _parse_entries(body):
                target = resolve_url(written.address, address)
                if target and kind == "sitemap":
                    found += self.read(self._move_to_own_host(target), depth + 1)
                elif target:
                    self._address_count += 1
                    check_address_count(self._address_count)
                    translations = tuple(resolve_url(other, address) for other in written.translations)
                    found.append(ListedPage(target, written.modified, translations))
        except FetchFailed as error:
            raise BadSitemap(f"The sitemap {address} {error}.") from None
        return found

    def _list_robots_sitemaps(self, root: str) -> list[str]:
        named = filter(None, (resolve_url(written, root) for written in self._fetch_robots(root).sitemaps))
        return list(dict.fromkeys(map(self._move_to_own_host, named)))[: limits.MAX_SITEMAPS]

    def _move_to_own_host(self, address: str) -> str:
        """Replace the address's host with the site's. A site built for another host names its sitemaps there."""
        ours = urlsplit(self._scope.root)
        return urlsplit(address)._replace(scheme=ours.scheme, netloc=ours.netloc).geturl()

    def _fetch_if_present(self, address: str) -> bytes:
        """Return the file's bytes, or none if the site lacks it.

        Raise BadSitemap for any other failure, since it could hide a sitemap.
        """
        try:
            return self._fetcher.get(address, max_bytes=limits.MAX_LIST_BYTES).body
        except FetchFailed as error:
            if error.is_refusal or isinstance(error, OtherHost):  # servers answer 403 or 406 for a missing file too
                return b""
            raise BadSitemap(f"{address} {error}.") from None


def check_address_count(count: int) -> None:
    """Raise BadSitemap if a source has more addresses than the limit."""
    if count > limits.MAX_ADDRESSES:
        raise BadSitemap(
            f"The source has over {limits.MAX_ADDRESSES:,} addresses, which is the limit. "
            "Give the address of a smaller sitemap, or of a feed."
        )


def _check_depth(name: str, depth: int) -> None:
    if depth > limits.MAX_SITEMAP_DEPTH:
        raise BadSitemap(f"The sitemap {name} is nested past the limit of {limits.MAX_SITEMAP_DEPTH} levels.")


def _is_xml_feed(body: bytes) -> bool:
    """Return whether it is an RSS or Atom feed, which the sitemap protocol accepts as a sitemap."""
    return is_feed(body) and not body.lstrip().startswith(b"{") and not _ROOT_ELEMENT.search(body, 0, 1000)


def _is_text_sitemap(body: bytes) -> bool:
    """Return whether it is a plain list of addresses."""
    return body.startswith(b"http")


def _parse_entries(body: bytes) -> Iterator[tuple[str, ListedPage]]:
    """Yield each `url` or `sitemap` entry, with its addresses as written. Raise FetchFailed for a bad file."""
    body = _decompress(body).removeprefix(codecs.BOM_UTF8).lstrip()
    if _is_text_sitemap(body):
        yield from (("url", ListedPage(line)) for line in body.decode(errors="replace").split())
        return
    if not _ROOT_ELEMENT.search(body):
        raise FetchFailed("is not a sitemap: it has no <urlset>")
    if declares_entities(body):
        raise FetchFailed("declares XML entities, which are refused")
    tags = ("{*}url", "{*}sitemap")
    events = etree.iterparse(io.BytesIO(body), tag=tags, no_network=True, remove_comments=True, remove_pis=True)
    try:
        for _, element in events:
            if (listed := _read_entry(element)).address:
                yield etree.QName(element).localname, listed
                element.clear()
    except etree.XMLSyntaxError as error:
        raise FetchFailed(f"is not valid XML ({error.msg})") from None


def _read_entry(element: etree._Element) -> ListedPage:
    links = (link for link in element.iterfind("{*}link") if link.get("hreflang", "x-default") != "x-default")
    return ListedPage(
        address=element.findtext("{*}loc", "").strip(),
        modified=element.findtext("{*}lastmod", "").strip()[:40],
        translations=tuple(link.get("href", "") for link in links),
    )


def _decompress(body: bytes) -> bytes:
    if not body.startswith(_GZIP_START):
        return body
    try:
        with gzip.open(io.BytesIO(body)) as file:
            unpacked = file.read(limits.MAX_LIST_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise FetchFailed("is not a whole gzip file") from None
    if len(unpacked) > limits.MAX_LIST_BYTES:
        raise make_size_error(limits.MAX_LIST_BYTES)
    return unpacked
