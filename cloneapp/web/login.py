"""The owner's sign-in: a one-time link, traded for a session that the store can end."""

import hmac
import secrets

from flask import g, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.settings import Settings
from cloneapp.store import counters
from cloneapp.web.context import clone
from cloneapp.web.errors import TurnedAway
from cloneapp.web.tokens import LOGIN, SESSION

_COOKIE = "clone_owner"
_HOW = "To sign in, run cloneapp login on the server and open the link that it prints."


def login_path(settings: Settings) -> str:
    return f"/owner/login?token={LOGIN.sign(settings, secrets.token_hex(16))}"


def require_owner() -> None:
    if request.endpoint == "owner.sign_in":
        return
    session = SESSION.read(clone().settings, request.cookies.get(_COOKIE, ""))
    if not session or not counters.current(clone().store, f"session:{session['id']}")[0]:
        raise TurnedAway(403, _HOW)
    g.session_id, g.csrf = session["id"], session["csrf"]
    if request.method == "POST" and not hmac.compare_digest(request.form.get("csrf", "").encode(), g.csrf.encode()):
        raise TurnedAway(403, "This form is out of date. Reload the page and try again.")


def sign_in() -> str | Response:
    """A GET only shows a button: link previews and scanners must not use the link up."""
    settings, store = clone().settings, clone().store
    nonce = LOGIN.read(settings, request.values.get("token", ""))
    if nonce and request.method != "POST":
        return render_template("owner/login.html")
    if not nonce or counters.increment(store, f"login:{nonce}", LOGIN.seconds + 60) > 1:
        raise TurnedAway(403, f"This link has expired or has been used. {_HOW}")
    session = {"id": secrets.token_hex(16), "csrf": secrets.token_hex(16)}
    counters.increment(store, f"session:{session['id']}", SESSION.seconds)
    home = url_for("owner.home")
    response = redirect(home, 303)
    value = SESSION.sign(settings, session)
    response.set_cookie(
        _COOKIE, value, SESSION.seconds, path=home, secure=request.is_secure, httponly=True, samesite="Lax"
    )
    return response


def sign_out() -> Response:
    counters.forget(clone().store, f"session:{g.session_id}")
    response = redirect(url_for("pages.about"), 303)
    response.delete_cookie(_COOKIE, path=url_for("owner.home"))
    return response
