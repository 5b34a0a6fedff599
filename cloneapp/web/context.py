"""What a request works with: the clone, one snapshot of the site, and a locale."""

import re
from typing import Any

from flask import Flask, abort, current_app, g, request
from werkzeug.local import LocalProxy
from werkzeug.routing import BaseConverter

from cloneapp.clone import Clone
from cloneapp.corpus.pages import localize_link
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.search import Index


class _LocaleConverter(BaseConverter):
    regex = "[a-z]{2,3}"


def init_app(app: Flask) -> None:
    app.url_map.converters["locale"] = _LocaleConverter
    app.url_value_preprocessor(_take_locale)
    app.url_defaults(_add_locale)
    app.jinja_env.globals.update(say=say, locale=locale, corpus=corpus, mounted=mounted, is_embedded=is_embedded)
    app.jinja_env.globals["settings"] = LocalProxy(lambda: corpus().settings)  # with those that change live


def clone() -> Clone:
    found: Clone = current_app.extensions["cloneapp"]
    return found


def index() -> Index:
    """Return the site's search index. It stays the same for the whole request, even if a file changes meanwhile."""
    if "index" not in g:
        g.index = clone().serving_index()
    found: Index = g.index
    return found


def corpus() -> Corpus:
    return index().corpus


def locale() -> str:
    """Return the path's locale, even on a page that does not exist; else the browser's."""
    if "locale" not in g:
        first_part = request.path.split("/")[1]
        g.locale = first_part if first_part in corpus().locales else _negotiate_locale()
    return str(g.locale)


def _negotiate_locale() -> str:
    """Return the browser's first language that the owner writes in, else the site's first."""
    offered = corpus().written_locales
    for tag, quality in request.accept_languages:
        language = tag.lower().partition("-")[0]
        if quality and language in offered:
            return language
    return offered[0]


def say(key: str, in_locale: str = "", /, **values: object) -> str:
    """Return an interface string, in the given locale or the page's."""
    return corpus().say(in_locale or locale(), key, **values)


def mounted(url: str) -> str:
    """Return a link to one of our own paths, under the proxy's prefix and in the visitor's locale."""
    if not url.startswith("/"):
        return url
    return request.script_root + localize_link(locale(), url, corpus())


def is_htmx() -> bool:
    return "HX-Request" in request.headers


def is_embedded() -> bool:
    """Return whether the page is the chat alone, in a frame on another site."""
    return request.endpoint == "pages.embed" or (request.blueprint == "chat" and "embed" in request.args)


def tidy(text: str) -> str:
    """Normalise the line ends of what a visitor typed, and remove control characters and outer white space."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", "", re.sub(r"\r\n?", "\n", text)).strip()


def typed(field: str) -> str:
    """Return a field of the posted form, tidied."""
    return tidy(request.form.get(field, ""))


def _take_locale(_: str | None, values: dict[str, Any] | None) -> None:
    """Remove the locale from a view's arguments, since views call `locale()`. An unknown one is a 404."""
    if values and "locale" in values:
        code = values.pop("locale")
        if code not in corpus().locales:
            abort(404)


def _add_locale(endpoint: str, values: dict[str, Any]) -> None:
    """Make `url_for` keep the page's locale."""
    if "locale" not in values and current_app.url_map.is_endpoint_expecting(endpoint, "locale"):
        values["locale"] = locale()
