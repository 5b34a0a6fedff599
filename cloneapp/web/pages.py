"""The pages that visitors read."""

from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.answering.coverage import missing_parts
from cloneapp.answering.quotes.writer import language_note
from cloneapp.answering.suggestions import examples
from cloneapp.corpus.documents import Document
from cloneapp.corpus.links import page_url
from cloneapp.web.context import corpus, index, locale, mounted, say
from cloneapp.web.documents import document_html

blueprint = Blueprint("pages", __name__)
blueprint.add_app_template_global(document_html)
_PAGE_SIZE = 50


@blueprint.app_template_global()
def example_questions() -> tuple[str, ...]:
    return examples(index(), locale())


@blueprint.app_template_global()
def parts_in_other_languages() -> list[tuple[str, Document]]:
    """What the other personas add to this page's, each after a note on its language."""
    return [(language_note(part.locale, locale(), corpus()), part) for part in missing_parts(index(), locale())]


@blueprint.app_template_global()
def translations(document: Document | None = None) -> list[dict[str, Any]]:
    """This page in each language that the owner writes in. `exact` is false where it has none."""
    site = corpus()
    documents = (*site.profile.notes, *site.blog.posts) if document else ()
    versions = {d.locale: d for d in documents if document and d.work == document.work}
    same_everywhere = ("pages.about", "pages.posts", "fit.form", "contact.form")
    endpoint = request.endpoint if request.endpoint in same_everywhere else None
    found = []
    for code in site.written_locales:
        version = versions.get(code)
        own = version and mounted(page_url(code, version.slug) if version.kind == "post" else version.url)
        url = own or url_for(endpoint or "pages.about", locale=code)
        found.append({"code": code, "name": site.locales[code].name, "url": url, "exact": bool(own or endpoint)})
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


@blueprint.get("/embed")
def embed_in_any_locale() -> Response:
    """The bubble asks for its page's language, which this site may not have."""
    wanted = request.args.get("locale", "")
    return redirect(url_for("pages.embed", locale=wanted if wanted in corpus().locales else locale()))


@blueprint.get("/<locale:locale>/posts")
def posts() -> str:
    page, everything = request.args.get("page", 1, type=int), corpus().posts(locale())
    shown = everything[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]
    if page != 1 and (page < 1 or not shown):
        abort(404)
    return render_template("pages/posts.html", posts=shown, page=page, has_more=page * _PAGE_SIZE < len(everything))


@blueprint.get("/<locale:locale>/posts/<slug>")
def post(slug: str) -> str | Response:
    file = corpus().blog.by_slug.get((locale(), slug))
    if not file or not file.post:
        return post_in_any_locale(slug)
    return render_template("pages/document.html", document=file.post, title=file.post.title)


@blueprint.get("/posts/<slug>")
def post_in_any_locale(slug: str) -> Response:
    site = corpus()
    code = next((c for c in (locale(), *site.written_locales, *site.locales) if (c, slug) in site.blog.by_slug), None)
    return redirect(mounted(page_url(code, slug))) if code else abort(404)


@blueprint.get("/<locale:locale>/answers")
@blueprint.get("/<locale:locale>/opinions/<slug>")
def note(slug: str = "") -> str:
    document = next((note for note in corpus().profile.notes if note.url == request.path), None) or abort(404)
    return render_template("pages/document.html", document=document, title=document.title or say("answers"))
