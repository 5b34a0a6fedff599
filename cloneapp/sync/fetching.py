"""Gets what is at an address: from the hosts that the owner named, or from a built site's folder."""

import email.utils
import ipaddress
import time
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

import httpx

from cloneapp import SetupError
from cloneapp.corpus.urls import Scope, get_host, page_key, resolve_url
from cloneapp.sync import limits

AGENT = "cloneapp-sync"
_USER_AGENT = f"{AGENT} (run by the site's owner)"
_TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)
_PERMANENT_REDIRECTS = (HTTPStatus.MOVED_PERMANENTLY, HTTPStatus.PERMANENT_REDIRECT)
_CONDITIONAL_HEADERS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class FetchFailed(Exception):
    """One address could not be read. The message says why, and follows the address in a report."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # None when no server answered

    @property
    def is_gone(self) -> bool:
        """Whether the site says that there is no such page."""
        return self.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)

    @property
    def is_refusal(self) -> bool:
        """Whether the site works, and will not give this address: it is gone, private, paid for or empty."""
        is_client_error = httpx.codes.is_client_error(self.status or 0) and self.status not in _TRY_LATER
        return is_client_error or self.status == HTTPStatus.NO_CONTENT


class OtherHost(FetchFailed):
    """The address is on, or redirects to, a host that the owner did not name."""

    def __init__(self, message: str, target: str = "") -> None:
        super().__init__(message)
        self.target = target  # where it redirects to


class ServerBusy(SetupError):
    """The server has asked to be left alone, so the run makes no further request."""


@dataclass(frozen=True)
class Download:
    """The response to a request for one address. If `is_unchanged`, it has no body."""

    address: str  # after redirects
    body: bytes = b""
    is_unchanged: bool = False
    cache_headers: dict[str, str] = field(default_factory=dict)  # to ask next time whether it has changed
    has_temporary_redirect: bool = False  # one of the redirects was temporary
    media_type: str = ""
    charset: str = ""
    robots: tuple[str, ...] = ()  # the X-Robots-Tag headers
    next_page: str = ""  # from the Link header


class Fetcher(Protocol):
    """Gets the content at a published address."""

    def get(self, address: str, *, max_bytes: int, cache_headers: dict[str, str] | None = None) -> Download:
        """Fetch the address. With an earlier download's `cache_headers`, the result may be `is_unchanged`.

        Raise FetchFailed for this address alone, and SetupError when the run must stop.
        """


def read_file(path: Path, max_bytes: int) -> bytes:
    """Return the file's bytes. Raise FetchFailed if it cannot be read, or is over `max_bytes`."""
    try:
        with path.open("rb") as file:
            body = file.read(max_bytes + 1)
    except OSError as error:
        raise FetchFailed(f"cannot be read ({error.strerror})") from None
    if len(body) > max_bytes:
        raise make_size_error(max_bytes)
    return body


def read_if_changed(address: str, path: Path, max_bytes: int, cache_headers: dict[str, str] | None) -> Download:
    """Read a file, unless its times and size are those of the earlier download. Raise FetchFailed."""
    status = path.stat()
    stamp = {"stamp": f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"}
    if stamp == cache_headers:
        return Download(address, is_unchanged=True, cache_headers=stamp)
    return Download(address, read_file(path, max_bytes), cache_headers=stamp)


def is_pdf(body: bytes) -> bool:
    """Return whether the file starts as a PDF does."""
    return body[:1024].lstrip().startswith(b"%PDF-")


def make_size_error(max_bytes: int) -> FetchFailed:
    """Return the error for a page or file past its limit."""
    return FetchFailed(f"is over the limit of {max_bytes / 1e6:g} MB")


class FolderFetcher:
    """Reads a built site's folder as a web server would serve it."""

    def __init__(self, folder: Path, scope: Scope) -> None:
        self._folder, self._scope = folder.resolve(), scope

    def get(self, address: str, *, max_bytes: int, cache_headers: dict[str, str] | None = None) -> Download:
        """Read the address's file, unless it is as it was."""
        return read_if_changed(address, self._find_file(address), max_bytes, cache_headers)

    def _find_file(self, address: str) -> Path:
        if not self._scope.match_address(address):
            raise FetchFailed("is not in the folder", status=HTTPStatus.NOT_FOUND)
        name = unquote(self._scope.make_relative(address).partition("?")[0]).strip("/")
        for candidate in (name, f"{name}/index.html", f"{name}.html", f"{name}/index.htm"):
            try:
                path = (self._folder / candidate.lstrip("/")).resolve()
                if path.is_relative_to(self._folder) and path.is_file():
                    return path
            except (OSError, ValueError, RuntimeError) as error:
                raise FetchFailed(f"cannot be read ({error})") from None
        raise FetchFailed("is not in the folder", status=HTTPStatus.NOT_FOUND)


class WebFetcher:
    """Asks for one thing at a time, and only from `hosts`."""

    def __init__(self, client: httpx.Client, hosts: Collection[str]) -> None:
        self._client, self._hosts = client, hosts

    def get(self, address: str, *, max_bytes: int, cache_headers: dict[str, str] | None = None) -> Download:
        """Request the address, following redirects only among the named hosts."""
        if get_host(address) not in self._hosts:
            raise OtherHost("is on a host that you did not name")
        try:
            return self._follow_redirects(address, max_bytes, cache_headers or {})
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise FetchFailed(f"could not be fetched ({error or type(error).__name__})") from None

    def _follow_redirects(self, address: str, max_bytes: int, cache_headers: dict[str, str]) -> Download:
        has_temporary_redirect, key = False, page_key(address)
        for _ in range(limits.MAX_REDIRECTS + 1):
            conditions = cache_headers if page_key(address) == key else {}  # they say nothing of another page
            with closing(self._send(address, conditions)) as response:
                if not response.has_redirect_location:
                    download = _read_response(address, response, max_bytes, conditions)
                    return replace(download, has_temporary_redirect=has_temporary_redirect)
            address = resolve_url(response.headers["location"], address)
            if get_host(address) not in self._hosts:
                message = f"redirects to {address or 'an unusable address'}, on a host that you did not name"
                raise OtherHost(message, target=address)
            if response.status_code not in _PERMANENT_REDIRECTS:
                has_temporary_redirect = True
        raise FetchFailed(f"redirects more than {limits.MAX_REDIRECTS} times")

    def _send(self, address: str, cache_headers: dict[str, str]) -> httpx.Response:
        """Send a request, retrying while the server asks us to wait. Return the response with its body unread."""
        pause = 0.0 if _is_loopback(address) else limits.PAUSE_SECONDS
        for _ in range(limits.MAX_TRIES):
            time.sleep(pause)
            request = self._client.build_request("GET", address, headers=cache_headers)
            response = self._client.send(request, stream=True)
            if (wait := self._find_wait(response)) is None:
                return response
            response.close()
            pause = wait
            if pause > limits.MAX_RETRY_AFTER_SECONDS:
                raise ServerBusy(f"{get_host(address)} asks us to wait {pause:.0f} seconds. Run it again after that.")
        raise ServerBusy(f"{get_host(address)} is still busy after {limits.MAX_TRIES} tries. Run it again later.")

    def _find_wait(self, response: httpx.Response) -> float | None:
        """Return how many seconds the server asks us to wait, or None if it has answered."""
        has_retry_after = response.is_error and "retry-after" in response.headers
        if response.status_code == HTTPStatus.TOO_MANY_REQUESTS or has_retry_after:
            return _parse_retry_after(response.headers.get("retry-after", ""))
        return None


class PreviewFetcher:
    """Fetches from one address a site that is published at another."""

    def __init__(self, fetcher: Fetcher, *, served: Scope, published: Scope) -> None:
        self._fetcher, self._served, self._published = fetcher, served, published

    def get(self, address: str, *, max_bytes: int, cache_headers: dict[str, str] | None = None) -> Download:
        """Fetch a published address from the preview. The download has a published address too."""
        if not self._published.match_address(address):
            raise FetchFailed("is not under --url", status=HTTPStatus.NOT_FOUND)
        served = self._served.root + self._published.make_relative(address)
        download = self._fetcher.get(served, max_bytes=max_bytes, cache_headers=cache_headers)
        if not self._served.match_address(download.address):
            return download
        return replace(download, address=self._published.root + self._served.make_relative(download.address))


def open_client() -> httpx.Client:
    """Return an HTTP client that names itself, and follows no redirect on its own."""
    return httpx.Client(headers={"User-Agent": _USER_AGENT}, timeout=limits.REQUEST_SECONDS / 3)


def _read_response(address: str, response: httpx.Response, max_bytes: int, sent_headers: dict[str, str]) -> Download:
    robots = tuple(response.headers.get_list("x-robots-tag"))
    if response.status_code == HTTPStatus.NOT_MODIFIED and sent_headers:
        return Download(address, is_unchanged=True, cache_headers=sent_headers, robots=robots)
    if response.status_code != HTTPStatus.OK:
        raise FetchFailed(f"answered {response.status_code}", status=response.status_code)
    deadline = time.monotonic() + limits.REQUEST_SECONDS
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > max_bytes:
            raise make_size_error(max_bytes)
        if time.monotonic() > deadline:
            raise FetchFailed(f"took over {limits.REQUEST_SECONDS} seconds")
    return Download(
        address=address,
        body=bytes(body),
        cache_headers=_read_cache_headers(response),
        media_type=response.headers.get("content-type", "").partition(";")[0].strip().lower(),
        charset=response.charset_encoding or "",
        robots=robots,
        next_page=resolve_url(response.links["next"]["url"], address) if "next" in response.links else "",
    )


def _read_cache_headers(response: httpx.Response) -> dict[str, str]:
    """Return the headers with which to ask next time whether the page has changed."""
    headers = {}
    for response_header, request_header in _CONDITIONAL_HEADERS.items():
        value = response.headers.get(response_header)
        if value and value.isascii():
            headers[request_header] = value
    if response.headers.get("last-modified") == response.headers.get("date"):
        headers.pop("If-Modified-Since", None)  # a further change in the same second would go unseen
    return headers


def _parse_retry_after(retry_after: str) -> float:
    """Return the seconds to wait. The header holds a number of seconds, or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    if not date:
        return limits.DEFAULT_RETRY_SECONDS
    return max(0, email.utils.mktime_tz(date) - time.time())


def _is_loopback(address: str) -> bool:
    host = httpx.URL(address).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
