"""The owner's page of sources, each with its switch."""

import math
from collections import Counter

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.background import offload
from cloneapp.corpus.synced import list_failures
from cloneapp.languages.folding import fold
from cloneapp.owner import sources
from cloneapp.web.context import corpus, is_htmx, typed

_PAGE_SIZE = 50


def add_routes(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/sources", "sources", show_sources)
    blueprint.add_url_rule("/sources", view_func=switch_source, methods=["POST"])


def show_sources(step: str = "") -> str:
    """Show one page of the rows that match the search. `step` is set during set-up."""
    site = corpus()
    rows = offload(lambda: sources.list_rows(site))
    words, status = fold(request.args.get("q", "")).casefold().split(), request.args.get("status")
    found = [
        row
        for row in rows
        if status in (None, "", row.status)
        and all(word in fold(f"{row.title} {row.place}").casefold() for word in words)
    ]
    pages = max(math.ceil(len(found) / _PAGE_SIZE), 1)
    page = min(max(request.args.get("page", 1, type=int), 1), pages)
    return render_template(
        "owner/sources.html",
        rows=found[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE],
        counts=Counter(row.status for row in rows),
        failures=list_failures(site.settings),
        page=page,
        pages=pages,
        step=step,
    )


def switch_source() -> str | Response:
    row = sources.switch(corpus(), typed("id"), use=typed("use") == "yes")
    return render_template("owner/source.html", row=row) if is_htmx() else redirect(url_for("owner.sources"), 303)
