"""Handles errors: a redirect for a near miss, or else a page, a notice for htmx or JSON, in the visitor's language."""

import math
import re
from collections.abc import Callable

from flask import Flask, Response, current_app, g, jsonify, make_response, redirect, render_template, request, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response as Redirect

from cloneapp.corpus.urls import strip_page_ending
from cloneapp.store.database import StoreUnavailable
from cloneapp.web.context import corpus, is_htmx, locale, say


class TurnedAway(HTTPException):
    """A refusal whose message is shown to the visitor as it is."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def init_app(app: Flask) -> None:
    app.register_error_handler(HTTPException, respond)
    app.register_error_handler(404, lambda error: _redirect_near_miss() or respond(error))
    app.register_error_handler(StoreUnavailable, lambda _: respond(TurnedAway(503, say("error_other"))))


def respond(error: HTTPException, page: Callable[[str], str] | None = None) -> Response:
    """Return the response to an error. `page` renders the form again around the message, so nothing typed is lost."""
    message = _describe_error(error)
    status = error.code or 500
    is_body_unread = status == 413 and not isinstance(error, TurnedAway)
    may_show_form = status != 403 and not is_body_unread
    if request.path.startswith("/api/"):
        response = jsonify(error=message)
    elif is_htmx():
        response = make_response(render_template("notice.html", notice=message))
        response.headers.update({"HX-Retarget": "#notice", "HX-Reswap": "innerHTML"})
    elif page and may_show_form:
        response = make_response(page(message))
    else:
        response = make_response(render_template("error.html", message=message, status=status))
    response.status_code = status
    response.headers.update({name: value for name, value in error.get_headers() if name != "Content-Type"})
    if status == 429:
        response.headers["Retry-After"] = str(g.retry_after)
    return response


def _describe_error(error: HTTPException) -> str:
    if isinstance(error, TurnedAway):
        return str(error.description)
    if error.code == 429:
        return say("too_fast", wait=_format_duration(g.retry_after))
    if error.code in (403, 404, 413):
        return say(f"error_{error.code}")
    return say("error_other")


def _format_duration(seconds: int) -> str:
    if seconds <= 90:
        return say("seconds", count=math.ceil(seconds))
    if seconds <= 90 * 60:
        return say("minutes", count=math.ceil(seconds / 60))
    return say("hours", count=math.ceil(seconds / 3600))


def _redirect_near_miss() -> Redirect | None:
    """Redirect a path such as `/en/about/`, `/en-GB/about` or `/about` to its page. Return None for any other."""
    if request.method not in ("GET", "HEAD"):
        return None
    path = strip_page_ending(request.path)
    first, slash, rest = path.lstrip("/").partition("/")
    language = re.split("[-_]", first.lower())[0]
    if language in corpus().locales:
        return _redirect_to_route(f"/{language}/{rest}", code=301)
    if response := _redirect_to_route(path, code=301):
        return response
    if response := _redirect_to_route(f"/{locale()}/{first}{slash}{rest}", code=302):
        response.vary.add("Accept-Language")
    return response


def _redirect_to_route(path: str, code: int) -> Redirect | None:
    """Redirect to `path` if it is another of our routes, or else return None.

    The address is built from the route, so it never leaves the site.
    """
    if path == request.path:
        return None
    try:
        endpoint, values = current_app.url_map.bind("").match(path, method="GET")
    except HTTPException:
        return None
    if values.get("locale", locale()) not in corpus().locales or endpoint in ("static", "media"):
        return None
    query = request.query_string.decode("latin-1")
    return redirect(url_for(endpoint, **values) + (f"?{query}" if query else ""), code)
