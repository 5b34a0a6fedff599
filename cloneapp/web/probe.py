"""`/healthz/probe`: tells `cloneapp check --live` what the proxies in front do to a request and to a stream."""

import json
import time
from collections.abc import Generator

from flask import Blueprint, Response, abort, request

from cloneapp.web import streams
from cloneapp.web.context import clone
from cloneapp.web.tokens import Token

blueprint = Blueprint("probe", __name__)
PATH = "/healthz/probe"
HEADER = "X-Clone-Probe"
TOKEN = Token("probe", 300)
PAUSE_SECONDS = 1.5


@blueprint.get(PATH)
def probe() -> Response:
    """Send two events with a pause between, as an answer would be sent. Only this site's own command may ask."""
    settings = clone().settings
    if not TOKEN.read(settings, request.headers.get(HEADER, "")):
        abort(404)
    forwarded = [entry.strip() for entry in request.headers.get("X-Forwarded-For", "").split(",")]
    seen = {
        "forwarded_for": list(filter(None, forwarded)),
        "trusted_proxies": settings.trusted_proxies,
        "scheme": request.scheme,
        "prefix": request.script_root,
    }

    def send() -> Generator[str, None, None]:
        yield streams.sse(json.dumps(seen))
        time.sleep(PAUSE_SECONDS)
        yield streams.sse("end")

    events = send()
    return streams.streamed(events, "text/event-stream", events)
