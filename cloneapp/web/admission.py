"""The cap on open answers."""

import threading
import time
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, after_this_request, current_app, g, request
from werkzeug.exceptions import ServiceUnavailable

from cloneapp.background import STARTING_ANSWERS
from cloneapp.web.context import is_htmx

_ANSWERING_ENDPOINTS = ("chat.ask", "api.chat", "fit.analyse")
_RETRY_SECONDS = 5
_REPEAT_SECONDS = 1


class _Door:
    """Holds a worker's places, and stands before Flask to repeat a recent refusal while they are all taken.

    Through Flask, each refusal takes 0.4 ms more, for which the rest of a crowd waits.
    """

    def __init__(self, app: WSGIApplication, places: int) -> None:
        self._app = app
        self.places = threading.Semaphore(places)
        self._refusals: dict[str, tuple[float, Response]] = {}  # by path, with the time that each was made

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        recent = self._refusals.get(environ["PATH_INFO"])
        if recent and environ["REQUEST_METHOD"] == "POST" and "HTTP_HX_REQUEST" in environ:
            made_at, refusal = recent
            if time.monotonic() - made_at < _REPEAT_SECONDS and self._is_full():
                return refusal(environ, start_response)
        return self._app(environ, start_response)

    def remember(self, refusal: Response) -> Response:
        """Keeps the refusal of an htmx request. Unlike a whole page, it holds nothing of the visitor's."""
        self._refusals[request.environ["PATH_INFO"]] = time.monotonic(), refusal
        return refusal

    def _is_full(self) -> bool:
        if not self.places.acquire(blocking=False):
            return True
        self.places.release()
        return False


def init_app(app: Flask) -> None:
    """Makes every request for an answer take one of the worker's `max_streams` places."""
    door = _Door(app.wsgi_app, places=app.extensions["cloneapp"].settings.max_streams)
    app.extensions["cloneapp.door"] = door
    app.wsgi_app = door  # type: ignore[method-assign]
    app.before_request(_admit)
    app.teardown_request(_free_unused_place)


def hold_place_for(response: Response) -> None:
    """Keeps this request's place taken until the response is closed."""
    response.call_on_close(g.pop("free_place"))


def _admit() -> None:
    """Refuses before anything is counted or computed, so that a crowd is turned away cheaply."""
    if request.endpoint not in _ANSWERING_ENDPOINTS:
        return
    door: _Door = current_app.extensions["cloneapp.door"]
    if not door.places.acquire(blocking=False):
        if is_htmx():
            after_this_request(door.remember)
        raise ServiceUnavailable(retry_after=_RETRY_SECONDS)
    g.free_place = door.places.release
    STARTING_ANSWERS.wait_for_turn()


def _free_unused_place(_: BaseException | None) -> None:
    if free_place := g.pop("free_place", None):
        free_place()
