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
_COST = 5_000
_CHALLENGE_SECONDS = 600


def init_app(app: Flask) -> None:
    if app.extensions["cloneapp"].settings.bot_check:
        if not importlib.util.find_spec("altcha"):
            raise SetupError("bot_check needs the botcheck extra. Install cloneapp[botcheck].")
        app.register_blueprint(blueprint)
        app.before_request(_ask_for_renewal)


def may_spend() -> bool:
    """Without a pass or the owner's token, a visitor still gets quotes."""
    settings = clone().settings
    if not settings.bot_check:
        return True
    token, sent = settings.api_token.get_secret_value(), request.headers.get("Authorization", "")
    if token and hmac.compare_digest(sent.encode(), f"Bearer {token}".encode()):
        return True
    return bool(PASS.read(settings, request.form.get("pass", "")) == visitor())


def _ask_for_renewal() -> None:
    """The page answers a 401 by passing the check again and sending the same form."""
    if request.endpoint in ("chat.ask", "fit.analyse") and is_htmx() and request.form.get("pass") and not may_spend():
        raise TurnedAway(401, say("error_other"))


def _key() -> bytes:
    return clone().settings.keyed("altcha")


@blueprint.get("")
def challenge() -> Response:
    import altcha

    expires = int(time.time()) + _CHALLENGE_SECONDS
    response = jsonify(
        altcha.create_challenge("PBKDF2/SHA-256", _COST, expires_at=expires, hmac_secret=_key()).to_dict()
    )
    response.cache_control.no_store = True
    return response


@blueprint.post("")
def grant() -> Response:
    import altcha

    solution = request.form.get("altcha", "")
    try:
        verified = altcha.verify_solution(solution, _key()).verified
    except (ValueError, TypeError, OverflowError):
        verified = False
    if not verified:
        abort(400)
    nonce = altcha.Payload.from_base64(solution).challenge.parameters.nonce
    if counters.increment(clone().store, f"altcha:{nonce}", _CHALLENGE_SECONDS + 60) > 1:
        abort(400)
    return jsonify({"pass": PASS.sign(clone().settings, visitor())})
