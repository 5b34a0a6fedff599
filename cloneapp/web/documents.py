"""Renders the owner's documents for our pages."""

import posixpath
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin

from flask import request
from markupsafe import Markup

from cloneapp.background import offload
from cloneapp.corpus.documents import Document
from cloneapp.corpus.sections import with_anchors
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.web.context import corpus


def document_html(document: Document) -> Markup:
    blog = corpus().blog
    file = blog.read.get(document.path) if document.kind == "post" else None
    # Relative links to other posts' files, where the text names one.
    folder = posixpath.dirname(document.path)
    others = [p for p in blog.posts if posixpath.basename(p.path) in document.body] if ".md" in document.body else []
    links = tuple((posixpath.relpath(post.path, folder or "."), post.url) for post in others if file)
    return _rendered(document.body, document.url, file.images if file else (), links, request.script_root)


@lru_cache(maxsize=64)
def _rendered(
    body: str, url: str, images: tuple[tuple[str, str], ...], links: tuple[tuple[str, str], ...], root: str
) -> Markup:
    def link(target: str) -> str | None:
        if target.startswith(("http://", "https://", "mailto:", "tel:", "#")):
            return target
        if address := dict(links).get(posixpath.normpath(unquote(target.partition("#")[0]))):
            return root + address if address.startswith("/") else address
        if ":" in target or target.startswith(("//", "/\\")):
            return None
        # Any other path means something only on the site that the post was written for.
        return urljoin(url, target) if "://" in url else root + target if target.startswith("/") else None

    def image(source: str) -> str | None:
        path = dict(images).get(source)
        return f"{root}/media/{quote(path)}" if path else source if source.startswith("/static/") else None

    return offload(lambda: render(with_anchors(body), Rules(link, image, is_page=True, cpu_seconds=0.8)))
