"""The cap on open answers, and the queue in which new ones start."""

import threading
from dataclasses import dataclass

from flask import Flask, Response, current_app, g, request
from werkzeug.exceptions import ServiceUnavailable

from cloneapp.background import wait_until_idle

_ANSWERING_ENDPOINTS = ("chat.ask", "api.chat", "fit.analyse")
_RETRY_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 0.05  # between two starts, in a worker that is never idle


@dataclass(frozen=True)
class _Admission:
    places: threading.Semaphore
    queue: threading.Lock


def init_app(app: Flask) -> None:
    """Makes every request for an answer take one of the worker's `max_streams` places."""
    places = threading.Semaphore(app.extensions["cloneapp"].settings.max_streams)
    app.extensions["cloneapp.admission"] = _Admission(places, threading.Lock())
    app.before_request(_admit)
    app.teardown_request(_free_unused_place)


def hold_place_for(response: Response) -> None:
    """Keeps this request's place taken until the response is closed."""
    response.call_on_close(g.pop("free_place"))


def _admit() -> None:
    """Refuses before anything is counted or computed, so that a crowd is turned away cheaply."""
    if request.endpoint not in _ANSWERING_ENDPOINTS:
        return
    admission: _Admission = current_app.extensions["cloneapp.admission"]
    if not admission.places.acquire(blocking=False):
        raise ServiceUnavailable(retry_after=_RETRY_SECONDS)
    g.free_place = admission.places.release
    # Starting an answer costs many times more than a page or a refusal, so those go first.
    with admission.queue:
        wait_until_idle(_LONGEST_PAUSE_SECONDS)


def _free_unused_place(_: BaseException | None) -> None:
    if free_place := g.pop("free_place", None):
        free_place()
