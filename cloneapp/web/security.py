"""Who is asking and from where, and the headers that bind the browser."""

import ipaddress
import logging
from functools import cache
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

from cloneapp.web.context import clone, is_embedded

log = logging.getLogger(__name__)
_CLIENT_SECONDS = 20
_POLICY = "default-src 'self'; script-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'"


def init_app(app: Flask) -> None:
    app.before_request(_time_out_idle_client)
    app.before_request(_notice_proxy)
    app.before_request(_refuse_bad_post)
    app.after_request(_add_headers)


def visitor() -> str:
    """Return an HMAC of the visitor's address. An IPv6 address counts as its /64, which one customer holds."""
    written = request.remote_addr or ""
    try:
        address = ipaddress.ip_address(written)
        if isinstance(address, ipaddress.IPv6Address):
            written = str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    except ValueError:
        written = "unknown"
    return clone().settings.keyed(f"visitor:{written}").hex()[:24]


def _time_out_idle_client() -> None:
    if connection := request.environ.get("gunicorn.socket"):
        connection.settimeout(_CLIENT_SECONDS)  # else a client that stops sending or reading stays for ever


def _notice_proxy() -> None:
    if "X-Forwarded-For" in request.headers and not clone().settings.trusted_proxies:
        _warn_about_proxy()


def _refuse_bad_post() -> None:
    """Refuse a form from another site, and a body past the limit."""
    if request.method != "POST":
        return
    if _is_foreign():
        abort(403)
    if request.blueprint != "owner":  # whose limit depends on the session
        refuse_long_body()


def refuse_long_body() -> None:
    """Read the body, and refuse one that is past the request's limit."""
    # A chunked body is cut at the limit without a word, and would be read as whole.
    if len(request.get_data()) == request.max_content_length:
        abort(413)


def _is_foreign() -> bool:
    """Return whether a page of another origin sent the request."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    ours = (request.host, urlsplit(clone().settings.public_url).netloc or request.host)
    return origin is not None and origin.partition("://")[2] not in ours


@cache
def _warn_about_proxy() -> None:
    log.warning("Requests come through a proxy, so all visitors share one limit. Set trusted_proxies = 1.")


def _add_headers(response: Response) -> Response:
    origins = clone().settings.embed_origins if is_embedded() else ()
    ancestors = " ".join(origins) or "'none'"
    response.headers["Content-Security-Policy"] = f"{_POLICY}; frame-ancestors {ancestors}"
    if not origins:
        response.headers["X-Frame-Options"] = "DENY"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response
