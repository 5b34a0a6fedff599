"""Errors in the visitor's language, as a page, a notice for htmx, or JSON."""

import math
from collections.abc import Callable

from flask import Flask, Response, g, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from cloneapp.store.database import StoreUnavailable
from cloneapp.web.context import is_htmx, say
from cloneapp.web.redirects import to_nearest_page


class TurnedAway(HTTPException):
    """Its description is for the visitor."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def init_app(app: Flask) -> None:
    app.register_error_handler(HTTPException, respond)
    app.register_error_handler(404, lambda error: to_nearest_page() or respond(error))
    app.register_error_handler(StoreUnavailable, lambda _: respond(TurnedAway(503, say("error_other"))))


def respond(error: HTTPException, page: Callable[[str], str] | None = None) -> Response:
    """`page` renders the form again around the message, so that nothing typed is lost."""
    message, status = _describe(error), error.code or 500
    if request.path.startswith("/api/"):
        response = jsonify(error=message)
    elif is_htmx():
        response = make_response(render_template("notice.html", notice=message))
        response.headers.update({"HX-Retarget": "#notice", "HX-Reswap": "innerHTML"})
    elif page and status != 403 and (status != 413 or isinstance(error, TurnedAway)):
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
    if isinstance(error, ServiceUnavailable):
        return say("busy")
    if error.code == 429:
        seconds = g.retry_after
        unit, size = ("seconds", 1) if seconds <= 90 else ("minutes", 60) if seconds <= 5400 else ("hours", 3600)
        return say("too_fast", wait=say(unit, count=math.ceil(seconds / size)))
    return say(f"error_{error.code}" if error.code in (403, 404, 413) else "error_other")
