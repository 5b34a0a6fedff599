"""What search engines and link previews read: each page's metadata, the sitemap and robots.txt."""

import datetime
from dataclasses import dataclass

from flask import Blueprint, Response, render_template, request, url_for

from cloneapp.corpus.documents import Document
from cloneapp.corpus.pages import make_own_path
from cloneapp.corpus.prose import shorten
from cloneapp.web.context import corpus, locale, say
from cloneapp.web.face import face

blueprint = Blueprint("crawlers", __name__)
_DESCRIPTION_CHARS = 200
# The keys of each plain page's title and description.
_STRINGS = {
    "pages.posts": ("posts", "posts_description"),
    "fit.form": ("fit_title", "fit_intro"),
    "contact.form": ("contact_title", "contact_intro"),
}


@dataclass(frozen=True)
class Metadata:
    title: str
    description: str
    url: str  # the canonical address
    kind: str = "website"  # as Open Graph names it
    date: datetime.date | None = None


@blueprint.app_template_global()
def absolute(path: str) -> str:
    """Return the full address of a path from `url_for`: under `public_url` if that is set, else as the request came."""
    root = corpus().settings.public_url or request.url_root
    return root.rstrip("/") + path.removeprefix(request.script_root)


@blueprint.app_template_global()
def page_metadata(document: Document | None = None) -> Metadata | None:
    """Return this page's metadata. None for a page with no address worth sharing, such as an error or an answer."""
    site, name = corpus(), face().name
    if document:
        url = document.url if _is_copy(document) else absolute(request.script_root + make_own_path(document))
        title = document.title or say("answers")
        return Metadata(title, _make_description(document.excerpt or title), url, kind="article", date=document.date)
    if request.endpoint == "pages.about":
        about = site.tagline(locale()) or site.persona(locale()).document.excerpt or say("greeting")
        return Metadata(name, _make_description(about), absolute(url_for("pages.about")), kind="profile")
    if request.endpoint in _STRINGS:
        title, description = _STRINGS[request.endpoint]
        page = request.args.get("page", 1, type=int) if request.endpoint == "pages.posts" else 1
        url = absolute(url_for(request.endpoint, page=page if page > 1 else None, after=None))
        return Metadata(f"{say(title)} · {name}", _make_description(say(description)), url)
    return None


@blueprint.app_template_global()
def profile_page() -> dict[str, object] | None:
    """Return the about page as schema.org's ProfilePage. None elsewhere, and while the owner has no name."""
    site, owner = corpus(), face()
    if request.endpoint != "pages.about" or owner.name == site.locales[locale()].say("author"):
        return None
    url = absolute(url_for("pages.about"))
    person = {
        "@type": "Person",
        "name": owner.name,
        "description": site.tagline(locale()),
        "url": url,
        "image": owner.photo and absolute(owner.photo),
        "sameAs": [link for link in site.settings.links.values() if link.startswith("http")],
    }
    known = {key: value for key, value in person.items() if value}
    return {"@context": "https://schema.org", "@type": "ProfilePage", "url": url, "mainEntity": known}


@blueprint.get("/sitemap.xml")
def sitemap() -> Response:
    """List our pages in each language that the owner writes in, and each document whose original is here."""
    site = corpus()
    endpoints = ["pages.about", "contact.form"]
    if site.blog.posts:
        endpoints.append("pages.posts")
    if "fit" in site.settings.routes:
        endpoints.append("fit.form")
    paths = [url_for(endpoint, locale=code) for code in site.written_locales for endpoint in endpoints]
    originals = [document for document in (*site.profile.notes, *site.blog.posts) if not _is_copy(document)]
    paths += [request.script_root + make_own_path(document) for document in originals]
    return Response(render_template("sitemap.xml", urls=map(absolute, paths)), mimetype="application/xml")


@blueprint.get("/robots.txt")
def robots() -> Response:
    return Response(render_template("robots.txt"), mimetype="text/plain")


def _is_copy(document: Document) -> bool:
    """Return whether the document is published on the owner's own site."""
    return "://" in document.url


def _make_description(text: str) -> str:
    return shorten(" ".join(text.replace("`", "").split()), _DESCRIPTION_CHARS)
