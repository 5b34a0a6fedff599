"""Errors in the visitor's language, as a page, a notice for htmx, or JSON."""

import math
from collections.abc import Callable

from flask import Flask, Response, g, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException

from cloneapp.store.database import StoreUnavailable
from cloneapp.web.context import is_htmx, say
from cloneapp.web.redirects import to_nearest_page


class TurnedAway(HTTPException):
    """A refusal whose message is shown to the visitor as it is."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def init_app(app: Flask) -> None:
    app.register_error_handler(HTTPException, respond)
    app.register_error_handler(404, lambda error: to_nearest_page() or respond(error))
    app.register_error_handler(StoreUnavailable, lambda _: respond(TurnedAway(503, say("error_other"))))


def respond(error: HTTPException, page: Callable[[str], str] | None = None) -> Response:
    """The response to an error. `page` renders the form again around the message, so that nothing typed is lost."""
    message = _describe(error)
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


def _describe(error: HTTPException) -> str:
    if isinstance(error, TurnedAway):
        return str(error.description)
    if error.code == 429:
        return say("too_fast", wait=_duration(g.retry_after))
    if error.code in (403, 404, 413):
        return say(f"error_{error.code}")
    return say("error_other")


def _duration(seconds: int) -> str:
    if seconds <= 90:
        return say("seconds", count=math.ceil(seconds))
    if seconds <= 90 * 60:
        return say("minutes", count=math.ceil(seconds / 60))
    return say("hours", count=math.ceil(seconds / 3600))
