"""One proof of work a visit, traded for a signed pass."""

import hmac
import importlib.util
import time

from flask import Blueprint, Flask, Response, abort, jsonify, request

from cloneapp import SetupError
from cloneapp.store import counters
from cloneapp.web.context import clone, is_htmx, say
from cloneapp.web.errors import TurnedAway
from cloneapp.web.security import visitor
from cloneapp.web.tokens import PASS

blueprint = Blueprint("botcheck", __name__, url_prefix="/check")
_ITERATIONS = 5_000  # of PBKDF2, for each guess
_CHALLENGE_SECONDS = 600


def init_app(app: Flask) -> None:
    """Add the check's routes if `bot_check` is set. Raises `SetupError` if its extra is not installed."""
    if not app.extensions["cloneapp"].settings.bot_check:
        return
    if not importlib.util.find_spec("altcha"):
        raise SetupError("bot_check needs the botcheck extra. Install cloneapp[botcheck].")
    app.register_blueprint(blueprint)
    app.before_request(_ask_for_renewal)


def may_spend() -> bool:
    """Return whether this request may call a model: it has a pass or the owner's token, or the check is off."""
    settings = clone().settings
    if not settings.bot_check:
        return True
    token, sent = settings.api_token.get_secret_value(), request.headers.get("Authorization", "")
    if token and hmac.compare_digest(sent.encode(), f"Bearer {token}".encode()):
        return True
    return bool(PASS.read(settings, request.form.get("pass", "")) == visitor())


def _ask_for_renewal() -> None:
    """Refuse an expired pass with a 401. check.js then earns another and sends the same form."""
    if request.endpoint in ("chat.ask", "fit.analyse") and is_htmx() and request.form.get("pass") and not may_spend():
        raise TurnedAway(401, say("error_other"))


def _derive_key() -> bytes:
    return clone().settings.keyed("altcha")


@blueprint.get("")
def challenge() -> Response:
    """Return a new puzzle for the widget."""
    import altcha

    expires = int(time.time()) + _CHALLENGE_SECONDS
    response = jsonify(
        altcha.create_challenge("PBKDF2/SHA-256", _ITERATIONS, expires_at=expires, hmac_secret=_derive_key()).to_dict()
    )
    response.cache_control.no_store = True
    return response


@blueprint.post("")
def grant() -> Response:
    """Trade a solved puzzle for a pass. A wrong solution, or one that was used before, gets a 400."""
    import altcha

    solution = request.form.get("altcha", "")
    try:
        verified = altcha.verify_solution(solution, _derive_key()).verified
    except (ValueError, TypeError, OverflowError):
        verified = False
    if not verified:
        abort(400)
    nonce = altcha.Payload.from_base64(solution).challenge.parameters.nonce
    if counters.increment(clone().store, f"altcha:{nonce}", _CHALLENGE_SECONDS + 60) > 1:
        abort(400)
    return jsonify({"pass": PASS.sign(clone().settings, visitor())})
