"""The owner's sign-in: a one-time link, traded for a session that the store can end."""

import hmac
import secrets

from flask import g, make_response, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.owner import sign_in as links
from cloneapp.owner.editing import undo_key
from cloneapp.owner.setup import needs_setup
from cloneapp.owner.uploads import MAX_UPLOAD_MB
from cloneapp.settings import Settings
from cloneapp.store import counters
from cloneapp.web.context import clone, corpus
from cloneapp.web.security import refuse_long_body, visitor
from cloneapp.web.studio import refuse
from cloneapp.web.tokens import LOGIN, SESSION

_COOKIE = "clone_owner"
_BROWSER_COOKIE = "clone_login"
_DEAD_LINK = "This link has expired or has been used."
SIGNED_OUT = "You are signed out. Sign in again in another tab, then try again here."
TOO_LARGE = f"Not saved: a file may be at most {MAX_UPLOAD_MB} MB."
_MAX_BODY_BYTES = (2 * MAX_UPLOAD_MB + 1) * 1_000_000  # a photo, a CV and the rest of their form
_MAX_FORM_PARTS = 1000
_RENEWED = "You have signed in again since this page was loaded. Please try once more."


def make_login_path(settings: Settings) -> str:
    """Return the path of a new link that signs the owner in once."""
    return f"/owner/login?token={LOGIN.sign(settings, secrets.token_hex(16))}"


def require_owner() -> Response | None:
    """Turn away a request with no live session, or a form without that session's token. A form keeps its text."""
    if request.endpoint in ("owner.sign_in", "owner.send_link"):
        return None
    session = SESSION.read(clone().settings, request.cookies.get(_COOKIE, ""))
    if not session or not _is_live(session["id"]):
        if request.method == "POST":
            return refuse(SIGNED_OUT, 403)
        return _show_signed_out(403)
    g.session_id, g.csrf = session["id"], session["csrf"]
    undo_key.set(clone().settings.keyed(f"undo {g.csrf}"))  # the server keeps neither the token nor what it is made of
    if request.method != "POST":
        return None
    request.max_content_length = request.max_form_memory_size = _MAX_BODY_BYTES
    request.max_form_parts = _MAX_FORM_PARTS
    refuse_long_body()
    has_token = hmac.compare_digest(request.form.get("csrf", "").encode(), g.csrf.encode())
    return None if has_token else refuse(_RENEWED, 403)


def sign_in() -> Response:
    """Trade a link for a session, on POST. A GET only shows a button, so that a link preview does not use it up.

    The session follows from the link and the browser, so a second click, whose first reply was lost, gets it too.
    """
    settings, store = clone().settings, clone().store
    nonce = LOGIN.read(settings, request.values.get("token", ""))
    if not nonce:
        return _show_signed_out(403, _DEAD_LINK if "token" in request.values else "")
    browser = request.cookies.get(_BROWSER_COOKIE) or secrets.token_hex(16)
    if request.method != "POST":
        page = make_response(render_template("owner/login.html"))
        return _set_cookie(page, _BROWSER_COOKIE, browser, LOGIN.seconds)
    session = {part: settings.keyed(f"session {part} {nonce} {browser}").hex()[:32] for part in ("id", "csrf")}
    is_first_use = counters.increment(store, f"login:{nonce}", LOGIN.seconds + 60) == 1
    if is_first_use:
        counters.increment(store, f"session:{session['id']}", SESSION.seconds)
    elif not _is_live(session["id"]):
        return _show_signed_out(403, _DEAD_LINK)
    response = redirect(url_for("owner.setup" if needs_setup(corpus()) else "owner.home"), 303)
    return _set_cookie(response, _COOKIE, SESSION.sign(settings, session), SESSION.seconds)


def send_link() -> Response:
    """Send a link to the owner's private address. The request decides nothing of it, not even its host."""
    if not links.can_send(clone()):
        return _show_signed_out(403)
    if not links.count_request(clone(), visitor()):
        return _show_signed_out(429, "Too many links have been asked for. Use the last one, or try again later.")
    if not links.send_link(clone(), make_login_path(clone().settings)):
        return _show_signed_out(502, "The link could not be sent. Check CLONE_LOGIN_NOTIFY_URL on the server.")
    return _show_signed_out(200, "A link is on its way. It works once, within 15 minutes.")


def sign_out() -> Response:
    """End the session in the store, so that a copy of its cookie is worthless too."""
    counters.forget(clone().store, f"session:{g.session_id}")
    response = redirect(url_for("pages.about"), 303)
    response.delete_cookie(_COOKIE, path=url_for("owner.home"))
    return response


def _show_signed_out(status: int, message: str = "") -> Response:
    can_send = links.can_send(clone())
    page = render_template("owner/signed_out.html", message=message, can_send=can_send, is_sent=status == 200)
    return make_response(page, status)


def _is_live(session_id: str) -> bool:
    count, _ = counters.current(clone().store, f"session:{session_id}")
    return count > 0


def _set_cookie(response: Response, name: str, value: str, seconds: int) -> Response:
    path = url_for("owner.home")
    response.set_cookie(name, value, seconds, path=path, secure=request.is_secure, httponly=True, samesite="Lax")
    return response
