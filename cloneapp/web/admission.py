"""The cap on open answers."""

import threading

from flask import Flask, Response, current_app, g, request
from werkzeug.exceptions import ServiceUnavailable

from cloneapp.background import STARTING_ANSWERS

_ANSWERING_ENDPOINTS = ("chat.ask", "api.chat", "fit.analyse")
_RETRY_SECONDS = 5


def init_app(app: Flask) -> None:
    """Makes every request for an answer take one of the worker's `max_streams` places."""
    app.extensions["cloneapp.places"] = threading.Semaphore(app.extensions["cloneapp"].settings.max_streams)
    app.before_request(_admit)
    app.teardown_request(_free_unused_place)


def hold_place_for(response: Response) -> None:
    """Keeps this request's place taken until the response is closed."""
    response.call_on_close(g.pop("free_place"))


def _admit() -> None:
    """Refuses before anything is counted or computed, so that a crowd is turned away cheaply."""
    if request.endpoint not in _ANSWERING_ENDPOINTS:
        return
    places: threading.Semaphore = current_app.extensions["cloneapp.places"]
    if not places.acquire(blocking=False):
        raise ServiceUnavailable(retry_after=_RETRY_SECONDS)
    g.free_place = places.release
    STARTING_ANSWERS.wait_for_turn()


def _free_unused_place(_: BaseException | None) -> None:
    if free_place := g.pop("free_place", None):
        free_place()
