"""`/healthz`: ready, or degraded and in what. Both are a 200, since visitors are still served."""

from collections.abc import Callable

from flask import Blueprint, Response, current_app, jsonify

from cloneapp.answering.status import BUDGET_REASONS, current_status
from cloneapp.corpus.synced import list_failures
from cloneapp.store import counters, leads, outbox
from cloneapp.store.database import StoreUnavailable
from cloneapp.web.context import clone, corpus

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def healthz() -> Response:
    site, limiter = clone(), current_app.extensions["cloneapp.limiter"]
    has_store = counters.is_writable(site.store)
    status = current_status(site)
    checks = {
        "store": has_store and not (status.claude and status.claude.reason == "store"),
        "limiter": bool(limiter.storage.check()) if site.settings.limiter_url else has_store,
        "leads": not has_store or leads.is_healthy(site.store),
        "alerts": not has_store or _run_store_check(lambda: not outbox.has_failed(site.store, site.alerts.targets)),
        "content": not any(problem.fatal for problem in corpus().problems),
        "sync": not any(failure.is_urgent for failure in list_failures(corpus().settings)),
        "index": not any(state.state != "missing" for state in site.library.health.list_problems()),
        "model": not status.last_call_failed,
        "router": not status.router,
        "embeddings": not status.embeddings,
        "budget": not (status.claude and status.claude.reason in BUDGET_REASONS),
    }
    response = jsonify(
        status="ready" if all(checks.values()) else "degraded",
        degraded=[name for name, passed in checks.items() if not passed],
        # The page is public, so amounts and fixes are shown only on the owner's pages.
        claude={"on": False, "reason": status.claude.reason} if status.claude else {"on": True},
        writer="claude" if status.is_on else "quotes",
        posts=len(corpus().blog.posts),
    )
    response.cache_control.no_store = True
    return response


def _run_store_check(check: Callable[[], bool]) -> bool:
    """Return the result of a check that reads the store, or False if its table cannot be read."""
    try:
        return check()
    except StoreUnavailable:
        return False
