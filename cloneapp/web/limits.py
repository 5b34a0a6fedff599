"""Rate limits, counted across workers."""

import logging
import math
import time
from functools import partial
from typing import Any

from flask import Flask, Response, g, request
from flask_limiter import Limiter, RequestLimit
from limits.errors import ConfigurationError
from werkzeug.exceptions import HTTPException

from cloneapp import SetupError
from cloneapp.answering.pipeline import find_ready_reply
from cloneapp.clone import Clone
from cloneapp.store.counters import LimiterStorage
from cloneapp.web import api, chat, mcp
from cloneapp.web.botcheck import may_spend
from cloneapp.web.context import clone, index
from cloneapp.web.conversation import read_posted_conversation
from cloneapp.web.security import visitor

_PAID, _FREE = "10/minute;100/day", "60/minute"


def init_app(app: Flask) -> None:
    site: Clone = app.extensions["cloneapp"]
    settings = site.settings
    own_store: dict[str, Any] = {"store": site.store}
    redis: dict[str, Any] = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}
    try:
        limiter = Limiter(
            visitor,
            app=app,
            storage_uri=settings.limiter_url or f"{LimiterStorage.STORAGE_SCHEME[0]}://",
            storage_options=redis if settings.limiter_url else own_store,
            in_memory_fallback_enabled=True,
            # The fallback does not catch requests that were already waiting, nor the count after a lead is saved.
            swallow_errors=True,
            on_breach=_note_wait,
        )
    except ConfigurationError:
        raise SetupError("limiter_url needs the redis extra. Install cloneapp[redis].") from None
    limiter.logger = logging.getLogger(__name__)
    limiter.logger.setLevel(logging.WARNING)
    limiter.logger.addFilter(_drop_traceback)
    app.extensions["cloneapp.limiter"] = limiter
    asking = partial(limiter.shared_limit, lambda: settings.rate_limit or (_PAID if _costs_money() else _FREE), "ask")
    fitting = partial(limiter.shared_limit, settings.fit_rate_limit, "fit")
    guards: list[tuple[str, Any]] = [
        ("chat.ask", asking()),
        ("api.chat", asking()),
        ("fit.analyse", fitting()),
        ("mcp.serve", asking(exempt_when=lambda: _called_tool() != "ask")),
        ("mcp.serve", fitting(exempt_when=lambda: _called_tool() != "fit")),
        ("mcp.serve", limiter.limit(_FREE, exempt_when=lambda: _called_tool() is not None)),
        # Neither a mistyped address nor a double click is an attempt.
        ("contact.send", limiter.limit(settings.contact_rate_limit, deduct_when=_is_new_message)),
        ("chat.feedback", limiter.limit(_FREE)),
        ("botcheck.grant", limiter.limit("20/minute")),
    ]
    for endpoint, guard in guards:
        if endpoint in app.view_functions:
            app.view_functions[endpoint] = guard(app.view_functions[endpoint])


def _drop_traceback(record: logging.LogRecord) -> bool:
    """Shorten the limiter's report of an outage to one line, since each waiting request makes one."""
    if record.exc_info:
        record.msg = f"A request was not counted against its rate limit ({type(record.exc_info[1]).__name__})."
        record.args, record.exc_info = (), None
    return True


def _is_new_message(sent: Response) -> bool:
    return sent.status_code == 303 and bool(g.new_message)


def _called_tool() -> str | None:
    call = mcp.find_paid_call()
    return call[0] if call else None


def _costs_money() -> bool:
    """Return whether this question may be paid for. A ready reply is free."""
    if not clone().model or not may_spend():
        return False
    if request.endpoint == "chat.ask":
        return not find_ready_reply(clone(), chat.read_question(read_posted_conversation(asked=chat.asked())), index())
    if request.endpoint == "mcp.serve":
        call = mcp.find_paid_call()
        return call is not None and call[0] == "ask" and not find_ready_reply(clone(), call[1], index())
    try:
        return not find_ready_reply(clone(), api.read_question(), index())
    except (api.BadField, HTTPException):  # the view refuses it
        return True


def _note_wait(limit: RequestLimit) -> Response | None:
    g.retry_after = max(1, math.ceil(limit.reset_at - time.time()) - 1)
    return None
