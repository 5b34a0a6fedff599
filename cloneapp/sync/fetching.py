"""Gets what is at an address: from the hosts that the owner named, or from a built site's folder."""

import email.utils
import ipaddress
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

import httpx

from cloneapp import SetupError
from cloneapp.sync import limits
from cloneapp.sync.addresses import Scope, absolute, host_of

_USER_AGENT = "cloneapp-sync (run by the site's owner)"
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class FetchFailed(Exception):
    """One address could not be read. The message says why, and follows the address in a report."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_gone(self) -> bool:
        return self.status in (404, 410)


class OtherHost(FetchFailed):
    """The address is on, or redirects to, a host that the owner did not name."""


@dataclass(frozen=True)
class Reply:
    address: str  # after redirects
    body: bytes = b""
    is_unchanged: bool = False
    conditions: dict[str, str] = field(default_factory=dict)  # to ask next time whether it has changed
    is_diverted: bool = False  # one of the redirects was temporary
    media_type: str = ""
    charset: str = ""
    robots: str = ""  # the X-Robots-Tag header


class Fetcher(Protocol):
    def get(self, address: str, *, max_bytes: int, conditions: dict[str, str] | None = None) -> Reply:
        """Raises FetchFailed for this address alone, and SetupError when the run must stop."""


def read_file(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            body = file.read(max_bytes + 1)
    except OSError as error:
        raise FetchFailed(f"cannot be read ({error.strerror})") from None
    if len(body) > max_bytes:
        raise too_large(max_bytes)
    return body


def too_large(max_bytes: int) -> FetchFailed:
    return FetchFailed(f"is over the limit of {max_bytes / 1e6:g} MB")


class FolderFetcher:
    """Reads a built site's folder as a web server would serve it."""

    def __init__(self, folder: Path, scope: Scope) -> None:
        self._folder, self._scope = folder.resolve(), scope

    def get(self, address: str, *, max_bytes: int, conditions: dict[str, str] | None = None) -> Reply:
        path = self._file_at(address)
        status = path.stat()
        stamp = {"stamp": f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"}
        if stamp == conditions:
            return Reply(address, is_unchanged=True, conditions=stamp)
        return Reply(address, read_file(path, max_bytes), conditions=stamp)

    def _file_at(self, address: str) -> Path:
        if not self._scope.own(address):
            raise FetchFailed("is not in the folder", status=404)
        name = unquote(self._scope.relative(address).partition("?")[0]).strip("/")
        for candidate in (name, f"{name}/index.html", f"{name}.html", f"{name}/index.htm"):
            try:
                path = (self._folder / candidate.lstrip("/")).resolve()
                if path.is_relative_to(self._folder) and path.is_file():
                    return path
            except (OSError, ValueError, RuntimeError) as error:
                raise FetchFailed(f"cannot be read ({error})") from None
        raise FetchFailed("is not in the folder", status=404)


class WebFetcher:
    """Asks for one thing at a time, and only from `hosts`."""

    def __init__(self, client: httpx.Client, hosts: Collection[str]) -> None:
        self._client, self._hosts = client, hosts

    def get(self, address: str, *, max_bytes: int, conditions: dict[str, str] | None = None) -> Reply:
        if host_of(address) not in self._hosts:
            raise OtherHost("is on a host that you did not name")
        is_diverted = False
        try:
            for _ in range(limits.MAX_REDIRECTS + 1):
                response = self._send(address, conditions or {})
                try:
                    if not response.has_redirect_location:
                        return replace(_reply(address, response, max_bytes, conditions or {}), is_diverted=is_diverted)
                finally:
                    response.close()
                target = absolute(response.headers["location"], address)
                if host_of(target) not in self._hosts:
                    raise OtherHost(f"redirects to {target or 'an unusable address'}, on a host that you did not name")
                address = target
                is_diverted |= response.status_code not in (301, 308)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise FetchFailed(f"could not be fetched ({error or type(error).__name__})") from None
        raise FetchFailed(f"redirects more than {limits.MAX_REDIRECTS} times")

    def _send(self, address: str, conditions: dict[str, str]) -> httpx.Response:
        """The response, still unread, after waiting as long as the server asks."""
        pause = 0 if _is_loopback(address) else limits.PAUSE_SECONDS
        for _ in range(limits.MAX_TRIES):
            time.sleep(pause)
            response = self._client.send(self._client.build_request("GET", address, headers=conditions), stream=True)
            is_busy = response.status_code == 429 or (response.is_error and "retry-after" in response.headers)
            if not is_busy:
                return response
            response.close()
            pause = _seconds_to_wait(response.headers.get("retry-after", ""))
            if pause > limits.MAX_RETRY_AFTER_SECONDS:
                raise SetupError(f"{host_of(address)} asks us to wait {pause:.0f} seconds. Run it again after that.")
        raise SetupError(f"{host_of(address)} is still busy after {limits.MAX_TRIES} tries. Run it again later.")


class PreviewFetcher:
    """Fetches from one address a site that is published at another."""

    def __init__(self, fetcher: Fetcher, *, served: Scope, published: Scope) -> None:
        self._fetcher, self._served, self._published = fetcher, served, published

    def get(self, address: str, *, max_bytes: int, conditions: dict[str, str] | None = None) -> Reply:
        if not self._published.own(address):
            raise FetchFailed("is not under --url", status=404)
        served = self._served.root + self._published.relative(address)
        reply = self._fetcher.get(served, max_bytes=max_bytes, conditions=conditions)
        if not self._served.own(reply.address):
            return reply
        return replace(reply, address=self._published.root + self._served.relative(reply.address))


def open_client() -> httpx.Client:
    return httpx.Client(headers={"User-Agent": _USER_AGENT}, timeout=limits.REQUEST_SECONDS / 3)


def _reply(address: str, response: httpx.Response, max_bytes: int, asked: dict[str, str]) -> Reply:
    if response.status_code == 304 and asked:
        return Reply(address, is_unchanged=True, conditions=asked)
    if response.status_code != 200:
        raise FetchFailed(f"answered {response.status_code}", status=response.status_code)
    deadline = time.monotonic() + limits.REQUEST_SECONDS
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > max_bytes:
            raise too_large(max_bytes)
        if time.monotonic() > deadline:
            raise FetchFailed(f"took over {limits.REQUEST_SECONDS} seconds")
    headers = response.headers
    conditions = {ask: headers.get(name) for name, ask in _CONDITIONS.items()}
    return Reply(
        address,
        bytes(body),
        conditions={ask: value for ask, value in conditions.items() if value and value.isascii()},
        media_type=headers.get("content-type", "").partition(";")[0].strip().lower(),
        charset=response.charset_encoding or "",
        robots=headers.get("x-robots-tag", ""),
    )


def _seconds_to_wait(retry_after: str) -> float:
    """Retry-After is a number of seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else limits.DEFAULT_RETRY_SECONDS


def _is_loopback(address: str) -> bool:
    host = httpx.URL(address).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
