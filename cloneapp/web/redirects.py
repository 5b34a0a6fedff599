"""Sends a visitor who has all but the right address to the page that they mean."""

import re

from flask import current_app, redirect, request, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from cloneapp.corpus.urls import without_ending
from cloneapp.web.context import corpus, locale


def to_nearest_page() -> Response | None:
    """A redirect for a path such as `/en/about/`, `/en-GB/about` or `/about`. None for any other that was not found."""
    if request.method not in ("GET", "HEAD"):
        return None
    path = without_ending(request.path)
    first, slash, rest = path.lstrip("/").partition("/")
    language = re.split("[-_]", first.lower())[0]
    if language in corpus().locales:
        return _redirect(f"/{language}/{rest}", code=301)
    if response := _redirect(path, code=301):
        return response
    if response := _redirect(f"/{locale()}/{first}{slash}{rest}", code=302):
        response.vary.add("Accept-Language")
    return response


def _redirect(path: str, code: int) -> Response | None:
    """None unless `path` is another of our routes. The address is built from the route, so it never leaves the site."""
    if path == request.path:
        return None
    try:
        endpoint, values = current_app.url_map.bind("").match(path, method="GET")
    except HTTPException:
        return None
    if values.get("locale", locale()) not in corpus().locales or endpoint in ("static", "media"):
        return None
    query = request.query_string.decode("latin-1")
    return redirect(url_for(endpoint, **values) + (f"?{query}" if query else ""), code)
