"""The Flask app: pages, chat, API and the owner's side."""

import logging
from pathlib import Path
from typing import Any

from flask import Flask
from jinja2 import FileSystemLoader
from werkzeug.middleware.proxy_fix import ProxyFix

from cloneapp.answering import pipeline
from cloneapp.answering.events import Question
from cloneapp.answering.status import announce_status
from cloneapp.clone import Clone
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.resources import packaged
from cloneapp.settings import load_settings
from cloneapp.web import (
    agents,
    api,
    assets,
    botcheck,
    bubble,
    chat,
    contact,
    context,
    crawlers,
    errors,
    fit,
    health,
    limits,
    mcp,
    owner,
    pages,
    probe,
    security,
    unlisted,
)

MAX_BODY_BYTES = 512 * 1024  # a whole offer in Japanese, form-encoded


def create_app(site: str | Path | None = None, **settings: Any) -> Flask:
    """Create the app for a site folder: by default `CLONE_SITE`, else the current one.

    Keyword arguments are settings, and win over every other source. Raises `SetupError`.
    """
    _log_to_stderr()
    clone = Clone(load_settings(site, **settings))
    app = Flask(__name__, static_folder=None)
    app.extensions["cloneapp"] = clone
    app.secret_key = clone.settings.secret
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY_BYTES, MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES, MAX_FORM_PARTS=50)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_loader = FileSystemLoader([clone.settings.site / "templates", packaged("templates")])
    if hops := clone.settings.trusted_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=hops, x_proto=1, x_prefix=1)  # type: ignore[method-assign]

    for part in (context, security, errors, assets, botcheck):
        part.init_app(app)
    for part in (pages, unlisted, crawlers, agents, bubble, chat, api, mcp, fit, contact, owner, health, probe):
        app.register_blueprint(part.blueprint)
    limits.init_app(app)
    clone.prepare_to_serve()
    announce_status(clone)
    clone.store.close()  # connections must not cross a fork
    return app


def warm_up(app: Flask) -> None:
    """Load before the fork what the first question would load, so that workers share it and nobody waits."""
    clone: Clone = app.extensions["cloneapp"]
    for path in packaged("templates").rglob("*.html"):
        name = path.relative_to(packaged("templates")).as_posix()
        if not name.startswith("owner/"):  # these are half of the work, and no visitor waits for them
            app.jinja_env.get_template(name)
    for locale in clone.library.corpus.locales:
        list(pipeline.answer(clone, Question("What do you think about your experience?", locale, may_spend=False)))
    render("*warm*", Rules())


def _log_to_stderr() -> None:
    logger = logging.getLogger("cloneapp")
    logger.setLevel(logging.INFO)
    if not logger.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("[%(asctime)s] [%(process)d] [%(levelname)s] %(message)s"))
        logger.addHandler(handler)
