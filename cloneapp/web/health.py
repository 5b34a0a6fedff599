"""`/healthz`: ready, or degraded and in what. Both are a 200, since visitors are still served."""

import time
from collections.abc import Callable

from flask import Blueprint, Response, current_app, jsonify

from cloneapp.answering.triage import router
from cloneapp.store import counters, leads, outbox, spend
from cloneapp.store.database import StoreUnavailable
from cloneapp.store.spend import MICROS
from cloneapp.web.context import clone, corpus

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def healthz() -> Response:
    site, limiter = clone(), current_app.extensions["cloneapp.limiter"]
    has_store = counters.is_writable(site.store)
    budget = site.settings.monthly_budget_usd * MICROS
    checks = {
        "store": has_store,
        "limiter": bool(limiter.storage.check()) if site.settings.limiter_url else has_store,
        "leads": not has_store or leads.is_healthy(site.store),
        "alerts": not has_store or _holds(lambda: not outbox.has_failed(site.store, site.alerts.targets)),
        "content": not any(problem.fatal for problem in corpus().problems),
        "index": not any(state.state != "missing" for state in site.library.index_troubles()),
        "model": not site.model or site.model.is_healthy,
        "router": not (site.model and site.settings.triage_model and router.keeps_failing(site.store)),
        "budget": not site.model
        or not has_store
        or _holds(lambda: spend.spent(site.store, spend.month_key(time.time())) < 0.98 * budget),
    }
    response = jsonify(
        status="ready" if all(checks.values()) else "degraded",
        degraded=[name for name, passed in checks.items() if not passed],
        writer="claude" if site.model else "quotes",
        posts=len(corpus().blog.posts),
    )
    response.cache_control.no_store = True
    return response


def _holds(check: Callable[[], bool]) -> bool:
    """The result of a check that reads the store, or False if its table cannot be read."""
    try:
        return check()
    except StoreUnavailable:
        return False
