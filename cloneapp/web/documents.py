"""Renders the owner's documents for our pages."""

import re
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin

from flask import request
from markupsafe import Markup

from cloneapp.background import offload
from cloneapp.corpus.blog import Blog
from cloneapp.corpus.documents import Document
from cloneapp.corpus.links import BY_NAME, PostFinder
from cloneapp.corpus.pages import localize_link
from cloneapp.corpus.sections import add_anchors, make_github_anchor
from cloneapp.corpus.snapshot import Corpus
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.web.context import corpus, locale

_Addresses = tuple[tuple[str, str], ...]  # each target as written, and where it leads
# The target of `[text](target)`, `[text](<target>)` or `[name]: target`.
_TARGET = re.compile(r"(?:\]\( *+|\]: ++)(?:<([^<>\n]{1,500}+)>|((?:[^\s()<>]|\([^\s()]{0,100}+\)){1,500}+))")
_COMPLETE = ("http://", "https://", "mailto:", "tel:", "#")
_MARKDOWN_ENDINGS = (".md", ".mdx", ".markdown", ".qmd", ".rmd")


def document_html(document: Document) -> Markup:
    """Render the document's body, with its links and images resolved for our pages."""
    site = corpus()
    found = offload(lambda: _resolve_links(document, site))
    links = tuple((target, localize_link(locale(), address, site)) for target, address in found)
    return _render_body(document.body, links, _resolve_images(document, site), request.script_root)


def _resolve_images(document: Document, site: Corpus) -> _Addresses:
    """Return the address at which we serve each image that a post keeps among its files."""
    file = site.blog.read.get(document.path)
    if document.kind != "post" or not file:
        return ()
    return tuple((source, f"/media/{quote(path)}") for source, path in file.images)


@lru_cache(maxsize=1)
def _make_finder(blog: Blog) -> PostFinder:
    return PostFinder(blog.posts)


def _resolve_links(document: Document, site: Corpus) -> _Addresses:
    """Return the address of each link in the document that has no host, where it is known."""
    targets = {found[1] or found[2] for found in _TARGET.finditer(document.body)}
    links = []
    for target in sorted(targets):
        if not target.startswith(_COMPLETE) and (address := _resolve_link(target, document, site)):
            links.append((target, address))
    return tuple(links)


def _resolve_link(target: str, document: Document, site: Corpus) -> str | None:
    """Return where a link with no host leads, on the owner's site or on ours, or None if that is unknown."""
    path, _, fragment = target.partition("#")
    is_by_name = target.startswith(BY_NAME)
    may_leave_the_site = ":" in path or path.startswith(("//", "/\\"))
    if may_leave_the_site and not is_by_name:
        return None
    is_file = is_by_name or path.lower().endswith(_MARKDOWN_ENDINGS)
    if "://" in document.url and not is_file:
        return urljoin(document.url, target)
    if _is_ours(path, site):
        return target
    post = document if path == BY_NAME else _make_finder(site.blog).find(target, document)
    if post:
        return f"{post.url}#{_make_anchor(fragment)}".removesuffix("#")
    if is_file or not path.startswith("/") or not site.settings.blog_url:
        return None
    return urljoin(site.settings.blog_url.format(locale=document.locale), target)


def _make_anchor(fragment: str) -> str:
    """Turn a link's fragment into an anchor. A wikilink's fragment is the heading's own words."""
    words = unquote(fragment)
    return quote(make_github_anchor(words)) if " " in words else fragment


def _is_ours(path: str, site: Corpus) -> bool:
    """Return whether the path is one of this site's own files or pages."""
    page = re.fullmatch(r"/([\w-]+)/(?:about|answers|contact|fit|posts|opinions/.+)?", path)
    return path == "/" or path.startswith("/static/") or bool(page and page[1] in site.locales)


@lru_cache(maxsize=64)
def _render_body(body: str, links: _Addresses, images: _Addresses, root: str) -> Markup:
    link_addresses, image_addresses = dict(links), dict(images)

    def image(source: str) -> str | None:
        if source in image_addresses:
            return root + image_addresses[source]
        return source if source.startswith("/static/") else None

    def link(target: str) -> str | None:
        if target.startswith(_COMPLETE):
            return target
        address = link_addresses.get(target)
        if not address:
            return image(target)
        return root + address if address.startswith("/") else address

    return offload(lambda: render(add_anchors(body), Rules(link=link, image=image, is_page=True, cpu_seconds=0.8)))
