"""Leaving a message for the real person."""

import logging
import re
import time
from contextlib import suppress
from typing import Any

from flask import Blueprint, Response, g, redirect, render_template, request, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response as Redirect

from cloneapp.store import counters, leads
from cloneapp.store.database import StoreUnavailable
from cloneapp.store.spend import day_key
from cloneapp.web import errors
from cloneapp.web.context import clone, locale, say, typed
from cloneapp.web.security import visitor
from cloneapp.web.tokens import CONVERSATION

log = logging.getLogger(__name__)
blueprint = Blueprint("contact", __name__, url_prefix="/<locale:locale>")
_LIMITS = {"name": 200, "email": 254, "message": 5000}
_EMAIL = re.compile(r"[\w+'%=-]+(?:\.[\w+'%=-]+)*@(?:(?!-)[\w-]+(?<!-)\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)")
_CORRECTION_SECONDS = 3600


@blueprint.url_defaults
def _carry_the_conversation(endpoint: str, values: dict[str, Any]) -> None:
    """Add the page's conversation to every link to the form, in whichever template the link is."""
    if endpoint != "contact.form" or "after" in values or "sent" in values:
        return
    settings = clone().settings
    if "conversation" in g:
        values["after"] = CONVERSATION.sign(settings, g.conversation)
    elif request.blueprint == "contact" and CONVERSATION.read(settings, after := _read_conversation_token()):
        values["after"] = after


def _read_conversation_token() -> str:
    """Return the token of the conversation that led here. A body that was too large to read has none."""
    with suppress(HTTPException):
        return request.values.get("after", "")
    return ""


def _render_form(notice: str = "", faults: dict[str, str] | None = None) -> str:
    values = {field: typed(field) for field in _LIMITS}
    return render_template(
        "contact.html", values=values, faults=faults or {}, notice=notice, reply_to=_find_reply_address()
    )


def _find_reply_address() -> str:
    """Return the address of the message that this visitor has just sent, for them to check."""
    if lead_id := request.args.get("sent"):
        with suppress(StoreUnavailable):
            return next((lead.email for lead in _list_own_leads() if lead.id == lead_id), "")
    return ""


def _list_own_leads() -> list[leads.Lead]:
    """Return the leads that this visitor sent within the time for a correction. Raises StoreUnavailable."""
    store = clone().store
    recent = leads.list_since(store, time.time() - _CORRECTION_SECONDS)
    return [lead for lead in recent if counters.current(store, _make_sender_key(lead))[0]]


def _make_sender_key(lead: leads.Lead) -> str:
    return "sender:" + clone().settings.keyed(f"{visitor()} {lead.id}").hex()[:24]


def _is_correction(lead: leads.Lead, earlier: leads.Lead) -> bool:
    """Return whether the same message comes again with its address or its name fixed.

    A message that differs at all replaces nothing: a recruiter may send two that are one word apart.
    """
    return lead.message == earlier.message and (lead.name == earlier.name) != (lead.email == earlier.email)


@blueprint.get("/contact")
def form() -> str:
    return _render_form()


@blueprint.post("/contact")
def send() -> Redirect | tuple[str, int]:
    if faults := {field: fault for field in _LIMITS if (fault := _validate_field(field))}:
        return _render_form(faults=faults), 400
    g.new_message = True  # the limit on messages counts only these
    lead = _read_lead()
    if typed("leave_empty"):  # only a robot fills that in, and it gets the same thanks
        log.info("A message was dropped: its honeypot field was filled in.")
    else:
        try:
            g.new_message = _save(lead)
        except StoreUnavailable as error:
            log.error("A lead was refused, since the store could not save it (%s).", error)
            leads.note_refused(clone().store)
            return _render_form(say("contact_failed")), 503
    return redirect(url_for("contact.form", sent=lead.id), 303)


def _read_lead() -> leads.Lead:
    """Read the form as a lead. The same message sent twice in a day has the same id, so it is saved once."""
    settings, now = clone().settings, time.time()
    name = " ".join(typed("name").split())
    email = typed("email")
    message = typed("message")
    identity = "\0".join((day_key(now), name, email, message))
    return leads.Lead(
        id=settings.keyed(identity).hex()[:24],
        at=now,
        name=name,
        email=email,
        message=message,
        locale=locale(),
        conversation=CONVERSATION.read(settings, _read_conversation_token()) or "",
    )


def _save(lead: leads.Lead) -> bool:
    """Store a lead with its alert, in place of one that it corrects. Return whether it is new.

    Raises StoreUnavailable.
    """
    corrected = []
    with suppress(StoreUnavailable):  # a second lead is better than none
        corrected = [earlier for earlier in _list_own_leads() if _is_correction(lead, earlier)]
        counters.increment(clone().store, _make_sender_key(lead), _CORRECTION_SECONDS)
    with clone().store.write(durable=True) as connection:
        for earlier in corrected:
            leads.discard(connection, earlier.id)
        is_new = leads.add(connection, lead)
        clone().alerts.queue_lead(connection, lead)
    leads.note_saved(clone().store)
    return is_new


def _validate_field(field: str) -> str | None:
    """Return the error message for a field, or None if it is valid."""
    text = typed(field)
    if not text:
        return say("contact_required")
    if len(text) > _LIMITS[field]:
        return say("too_long", limit=_LIMITS[field])
    if field == "email" and not _EMAIL.fullmatch(text):
        return say("contact_bad_email")
    return None


@blueprint.errorhandler(HTTPException)
def _keep_the_message(error: HTTPException) -> Response:
    if error.code == 404:
        return errors.respond(error)
    if request.method == "POST":
        log.warning("A lead was refused: %s %s.", error.code, error.name)
    if error.code == 500:
        leads.note_refused(clone().store)
    return errors.respond(error, _render_form)
