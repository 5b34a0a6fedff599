"""Web addresses: one spelling for each, which site they belong to, and a safe file name."""

import hashlib
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote, urljoin, urlsplit

import httpx

MAX_ADDRESS_CHARS = 2000
_PAGE_ENDING = re.compile(r"(?:/index)?\.html?$|/index\.php$", re.I)
_HOST = re.compile(r"[\w.-]+(?::\d{1,5})?")
_TRACKING = re.compile(r"utm_\w+=|source=rss|ref=(?:rss|feed)", re.I)


def is_web_address(text: str) -> bool:
    """Return whether the text starts like an HTTP or HTTPS address, rather than a path."""
    return text.lower().startswith(("http://", "https://"))


def resolve_url(written: str, base: str = "") -> str:
    """Return the full address, without its fragment or tracking parameters. Empty if it is not a usable web address."""
    try:
        url = httpx.URL(urljoin(base, written.strip()))
        host = url.netloc.decode()
        path, _, query = url.raw_path.decode().partition("?")
    except (ValueError, httpx.InvalidURL):
        return ""
    if url.scheme not in ("http", "https") or url.userinfo or not _HOST.fullmatch(host):
        return ""
    if ".." in re.split(r"[/\\]", unquote(path)):
        return ""
    query = "&".join(part for part in query.split("&") if not _TRACKING.match(part))
    address = f"{url.scheme}://{host}{path}?{query}".removesuffix("?")
    return address if len(address) <= MAX_ADDRESS_CHARS else ""


def get_host(address: str) -> str:
    """Return the host, with its port."""
    return urlsplit(address).netloc


def get_path(address: str) -> str:
    """Return the decoded path, without the slashes at its ends."""
    return unquote(urlsplit(address).path).strip("/")


def split_path(address: str) -> list[str]:
    """Return the parts of the path in lower case, without `index.html` or `.html`."""
    path = strip_page_ending("/" + get_path(address))
    return [segment for segment in path.lower().split("/") if segment]


def strip_page_ending(path: str) -> str:
    """Return the path without a final slash, `index.html` or `.html`."""
    return _PAGE_ENDING.sub("", path.rstrip("/"))


def page_key(address: str) -> str:
    """Return the key that all spellings of one page share: `http://www.a.org/b/index.html` is `https://a.org/b`.

    This is the only test of "the same address". The names of stored synced files are made from it.
    """
    path = strip_page_ending("/" + get_path(address)).rstrip("/")
    key = f"{_normalize_host(address)}{path}?{urlsplit(address).query}".removesuffix("?")
    return unicodedata.normalize("NFC", key)


def is_same_site(address: str, other: str) -> bool:
    """Return whether both addresses have one host, with or without `www.`."""
    return _normalize_host(address) == _normalize_host(other)


def _normalize_host(address: str) -> str:
    host = unquote(get_host(address)).lower().removeprefix("www.").rstrip(".")
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    return host.removesuffix(":443" if urlsplit(address).scheme == "https" else ":80")


def make_safe_name(text: str) -> str:
    """Return a name for a file or folder: the last words of `text`, then a hash that keeps different texts apart."""
    words = "-".join(re.findall(r"[^\W_]+", text.lower()))[-50:].strip("-")
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
    return f"{words}-{digest}".lstrip("-")


@dataclass(frozen=True)
class Scope:
    """The addresses under `root`, which ends in a slash."""

    root: str

    @classmethod
    def from_home(cls, address: str) -> "Scope":
        """Return the scope of a site whose home page is at `address`."""
        folder = re.sub(r"/[^/]*\.(?:html?|php|xml|gz|txt)$", "", urlsplit(address).path).rstrip("/")
        return cls(f"{urlsplit(address).scheme}://{get_host(address)}{folder}/")

    def match_address(self, address: str) -> str:
        """Return the address with the root's scheme and host, or empty if it is not under the root."""
        if not address or not is_same_site(address, self.root):
            return ""
        parts, root = urlsplit(address), urlsplit(self.root)
        if not unquote(parts.path + "/").startswith(unquote(root.path)):
            return ""
        return parts._replace(scheme=root.scheme, netloc=root.netloc).geturl()

    def make_relative(self, address: str) -> str:
        """Return what follows the root in one of its own addresses, still encoded."""
        return "/".join(address.split("/")[self.root.count("/") :])

    def is_home(self, address: str) -> bool:
        """Return whether the address is the root, in any spelling."""
        return page_key(address) == page_key(self.root)
