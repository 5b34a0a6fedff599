"""The owner's sign-in: a one-time link, traded for a session that the store can end."""

import hmac
import secrets

from flask import g, make_response, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.settings import Settings
from cloneapp.store import counters
from cloneapp.web.context import clone
from cloneapp.web.errors import TurnedAway
from cloneapp.web.studio import refuse
from cloneapp.web.tokens import LOGIN, SESSION

_COOKIE = "clone_owner"
_BROWSER_COOKIE = "clone_login"
_HOW = "To sign in, run cloneapp login on the server and open the link that it prints."
_DEAD_LINK = f"This link has expired or has been used. {_HOW}"
_SIGNED_OUT = "You are signed out. Run cloneapp login on the server, open its link in another tab, and try again here."
_RENEWED = "You have signed in again since this page was loaded. Please try once more."


def login_path(settings: Settings) -> str:
    """The path of a new link that signs the owner in once."""
    return f"/owner/login?token={LOGIN.sign(settings, secrets.token_hex(16))}"


def require_owner() -> Response | None:
    """Turn away a request with no live session, or a form without that session's token. A form keeps its text."""
    if request.endpoint == "owner.sign_in":
        return None
    session = SESSION.read(clone().settings, request.cookies.get(_COOKIE, ""))
    if not session or not _is_live(session["id"]):
        if request.method == "POST":
            return refuse(_SIGNED_OUT, 403)
        raise TurnedAway(403, _HOW)
    g.session_id, g.csrf = session["id"], session["csrf"]
    if request.method == "POST" and not hmac.compare_digest(request.form.get("csrf", "").encode(), g.csrf.encode()):
        return refuse(_RENEWED, 403)
    return None


def sign_in() -> Response:
    """Trades a link for a session, on POST. A GET only shows a button, so that a link preview does not use it up.

    The session follows from the link and the browser, so a second click, whose first reply was lost, gets it too.
    """
    settings, store = clone().settings, clone().store
    nonce = LOGIN.read(settings, request.values.get("token", ""))
    if not nonce:
        raise TurnedAway(403, _DEAD_LINK)
    browser = request.cookies.get(_BROWSER_COOKIE) or secrets.token_hex(16)
    if request.method != "POST":
        page = make_response(render_template("owner/login.html"))
        return _with_cookie(page, _BROWSER_COOKIE, browser, LOGIN.seconds)
    session = {part: settings.keyed(f"session {part} {nonce} {browser}").hex()[:32] for part in ("id", "csrf")}
    is_first_use = counters.increment(store, f"login:{nonce}", LOGIN.seconds + 60) == 1
    if is_first_use:
        counters.increment(store, f"session:{session['id']}", SESSION.seconds)
    elif not _is_live(session["id"]):
        raise TurnedAway(403, _DEAD_LINK)
    response = redirect(url_for("owner.home"), 303)
    return _with_cookie(response, _COOKIE, SESSION.sign(settings, session), SESSION.seconds)


def sign_out() -> Response:
    """Ends the session in the store, so that a copy of its cookie is worthless too."""
    counters.forget(clone().store, f"session:{g.session_id}")
    response = redirect(url_for("pages.about"), 303)
    response.delete_cookie(_COOKIE, path=url_for("owner.home"))
    return response


def _is_live(session_id: str) -> bool:
    count, _ = counters.current(clone().store, f"session:{session_id}")
    return count > 0


def _with_cookie(response: Response, name: str, value: str, seconds: int) -> Response:
    path = url_for("owner.home")
    response.set_cookie(name, value, seconds, path=path, secure=request.is_secure, httponly=True, samesite="Lax")
    return response
