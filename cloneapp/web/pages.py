"""The pages that visitors read."""

import math
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.answering.coverage import find_missing_parts
from cloneapp.answering.reader import language_note
from cloneapp.answering.suggestions import list_examples
from cloneapp.corpus.documents import Document
from cloneapp.corpus.pages import find_document, find_translations, make_own_path
from cloneapp.web.career import persona_parts, synced_projects
from cloneapp.web.context import corpus, index, locale, say
from cloneapp.web.documents import document_html
from cloneapp.web.face import face

blueprint = Blueprint("pages", __name__)
blueprint.add_app_template_global(document_html)
blueprint.add_app_template_global(face)
blueprint.add_app_template_global(persona_parts)
blueprint.add_app_template_global(synced_projects)
_PAGE_SIZE = 50
_IN_EVERY_LOCALE = ("pages.about", "pages.posts", "fit.form", "contact.form")


@blueprint.app_template_global()
def example_questions() -> tuple[str, ...]:
    return list_examples(index(), locale())


@blueprint.app_template_global()
def parts_in_other_languages() -> list[tuple[str, Document]]:
    """Return what the other personas add to this page's, each after a note on its language."""
    return [(language_note(part.locale, locale(), corpus()), part) for part in find_missing_parts(index(), locale())]


@blueprint.app_template_global()
def translations(document: Document | None = None) -> list[dict[str, Any]]:
    """Return a link to this page in each language that the owner writes in.

    A link's `exact` is false where the page's text is not translated.
    """
    site = corpus()
    versions = find_translations(document, site) if document else {}
    page = "fit.form" if request.blueprint == "fit" else request.endpoint  # a posted offer is on the form's page
    endpoint = page if page in _IN_EVERY_LOCALE else None
    found = []
    for code in site.written_locales:
        if document:
            url = request.script_root + make_own_path(versions.get(code, document), code)
        else:
            url = url_for(endpoint or "pages.about", locale=code)
        is_exact = code in versions or endpoint is not None
        found.append({"code": code, "name": site.locales[code].name, "url": url, "exact": is_exact})
    return found if len(found) > 1 else []


@blueprint.get("/")
@blueprint.get("/<locale:locale>/")
def home() -> Response:
    response = redirect(url_for("pages.about"))
    response.vary.add("Accept-Language")
    return response


@blueprint.get("/<locale:locale>/about")
def about() -> str:
    return render_template("pages/about.html")


@blueprint.get("/<locale:locale>/embed")
def embed() -> str:
    return render_template("pages/embed.html")


@blueprint.get("/<locale:locale>/posts")
def posts() -> str:
    page = request.args.get("page", 1, type=int)
    all_posts = corpus().posts(locale())
    last_page = max(1, math.ceil(len(all_posts) / _PAGE_SIZE))
    if not 1 <= page <= last_page:
        abort(404)
    shown = all_posts[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]
    return render_template("pages/posts.html", posts=shown, page=page, has_more=page < last_page)


@blueprint.get("/<locale:locale>/posts/<slug>")
def post(slug: str) -> str | Response:
    return _render_document_page(f"posts/{slug}")


@blueprint.get("/posts/<slug>")
def post_in_any_locale(slug: str) -> Response:
    document = find_document(f"posts/{slug}", locale(), corpus()) or abort(404)
    response = redirect(request.script_root + make_own_path(document))
    response.vary.add("Accept-Language")
    return response


@blueprint.get("/<locale:locale>/answers")
@blueprint.get("/<locale:locale>/opinions/<slug>")
def note(slug: str | None = None) -> str | Response:
    """Show one of the owner's opinions or, with no slug, the page of their answers."""
    return _render_document_page(f"opinions/{slug}" if slug else "answers")


def _render_document_page(page: str) -> str | Response:
    """Show the document in the visitor's language or, with no translation, as written in the visitor's interface."""
    site = corpus()
    document = find_document(page, locale(), site) or abort(404)
    written_in = ""
    if document.locale != locale():
        if translation := find_translations(document, site).get(locale()):
            return redirect(request.script_root + make_own_path(translation))
        written_in = language_note(document.locale, locale(), site)
    title = document.title or say("answers")
    return render_template("pages/document.html", document=document, title=title, language_note=written_in)
