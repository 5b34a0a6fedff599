"""The part of `cloneapp check --live` that visits `public_url`, through whatever stands in front of the server."""

import time
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, ValidationError

from cloneapp.settings import Settings
from cloneapp.web import probe

_MADE_UP_ADDRESS = "192.0.2.1"  # reserved for examples, and only ever sent as a header's value
_WAIT_SECONDS = 10


class _Seen(BaseModel):
    """The request as it reached the server."""

    forwarded_for: list[str]
    trusted_proxies: int
    scheme: str
    prefix: str


class _NotReached(Exception):
    """The address does not lead to this site's server."""


def check_address(settings: Settings, say: Callable[[str], None]) -> bool:
    """Say whether `public_url` works as visitors need it to. Return False if there is something to fix."""
    address = settings.public_url.rstrip("/")
    if not address:
        say("public_url: not set, so the way to this site from outside was not tried.")
        return True
    try:
        seen, is_buffered = _visit(settings, address)
        errors = list(_find_errors(address, seen, is_buffered=is_buffered))
    except _NotReached as error:
        errors = [str(error)]
    for message in errors:
        say(f"error: public_url {address}: {message}")
    if not errors:
        say(f"public_url {address}: works, with the right trusted_proxies, and answers stream.")
    return not errors


def _visit(settings: Settings, address: str) -> tuple[_Seen, bool]:
    """Return what the server saw, and whether its two events arrived together."""
    headers = {probe.HEADER: probe.TOKEN.sign(settings, "probe"), "X-Forwarded-For": _MADE_UP_ADDRESS}
    events = []
    try:
        with httpx.stream("GET", address + probe.PATH, headers=headers, timeout=_WAIT_SECONDS) as response:
            _check_reply(response)
            for line in response.iter_lines():
                if line.startswith("data: "):
                    events.append((line.removeprefix("data: "), time.monotonic()))
                if len(events) == 2:
                    break
        (text, first_at), (_, last_at) = events
        return _Seen.model_validate_json(text), last_at - first_at < probe.PAUSE_SECONDS / 10
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error) or type(error).__name__
        raise _NotReached(
            f"it cannot be reached ({cause}). Check its DNS record, its certificate, the firewall and the server."
        ) from None
    except (ValueError, ValidationError):
        raise _NotReached("a stream was cut short or changed on its way. Check the proxy.") from None


def _check_reply(response: httpx.Response) -> None:
    if response.is_redirect:
        target = response.headers.get("Location", "").removesuffix(probe.PATH)
        raise _NotReached(f"it redirects to {target}. Set public_url to the final address.")
    if response.is_server_error:
        raise _NotReached(f"it answers {response.status_code}. Check that the server is running behind the proxy.")
    if not response.headers.get("Content-Type", "").startswith("text/event-stream"):
        raise _NotReached(
            f"it answers {response.status_code}, but not as this site. Check the address, run this on the server "
            "itself, and restart the server if cloneapp has been upgraded."
        )


def _find_errors(address: str, seen: _Seen, *, is_buffered: bool) -> Iterator[str]:
    parts, trusted = urlsplit(address), seen.trusted_proxies
    # A proxy adds one entry, after the made-up one or in its place.
    proxies = sum(entry != _MADE_UP_ADDRESS for entry in seen.forwarded_for)
    if not proxies and (trusted or parts.scheme == "https"):
        harm = "a visitor can choose their address and escape the limits" if trusted else "all visitors share one limit"
        yield (
            f"no proxy adds X-Forwarded-For, so {harm}. "
            "Have the proxy add it and set trusted_proxies = 1, or with no proxy set trusted_proxies = 0."
        )
    elif proxies != trusted:
        can_forge = trusted > proxies and _MADE_UP_ADDRESS in seen.forwarded_for
        harm = "a visitor can choose their address and escape the limits" if can_forge else "visitors share one limit"
        yield f"trusted_proxies is {trusted}, so {harm}. Set trusted_proxies = {proxies}, and reload the server."
    elif seen.scheme != parts.scheme:
        yield f"the server takes it for {seen.scheme}. Have the proxy send X-Forwarded-Proto: {parts.scheme}."
    elif seen.prefix != parts.path:
        yield f'links will lack its path. Have the proxy send X-Forwarded-Prefix: "{parts.path}".'
    if is_buffered:
        yield (
            "the stream is buffered, so an answer shows only once it is whole. "
            "Turn off buffering and compression for text/event-stream in the proxy or CDN."
        )
