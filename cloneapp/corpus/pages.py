"""Maps documents to the addresses of their pages, and back.

A locale's pages also show the documents that it has no translation of.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from cloneapp.corpus.blog import Blog
from cloneapp.corpus.documents import Document
from cloneapp.corpus.links import make_page_url
from cloneapp.corpus.snapshot import Corpus
from cloneapp.corpus.urls import page_key

_LONGEST_ADDRESS = 4000


def make_own_path(document: Document, locale: str = "") -> str:
    """Return the path of the document's page here, among the pages of `locale`, or of its own language."""
    path = make_page_url(document.locale, document.slug) if document.kind == "post" else document.url
    return f"/{locale or document.locale}/{path.split('/', 2)[2]}"


def find_document(page: str, locale: str, corpus: Corpus) -> Document | None:
    """Return the document at `/{locale}/{page}`, for a decoded `page` such as `posts/kafka` or `answers`."""
    if page == "about":
        return corpus.persona(locale).document
    folder, _, slug = page.partition("/")
    for code in dict.fromkeys((locale, *corpus.written_locales, *corpus.locales)):
        if folder == "posts" and (file := corpus.blog.by_slug.get((code, slug))):
            return file.post
        for note in corpus.profile.notes:
            if unquote(note.url) == f"/{code}/{page}":
                return note
    return None


def find_translations(document: Document, corpus: Corpus) -> dict[str, Document]:
    """Return the document and its translations, by locale."""
    documents = corpus.blog.posts if document.kind == "post" else corpus.profile.notes
    return {other.locale: other for other in (*documents, document) if other.is_version_of(document)}


def localize_link(locale: str, url: str, corpus: Corpus) -> str:
    """Rewrite a link to one of our documents so that it stays in `locale`, if the same text is shown there."""
    path, mark, fragment = url.partition("#")
    code, _, page = path.removeprefix("/").partition("/")
    if code == locale or code not in corpus.locales:
        return url
    if page == "about" and not fragment:  # a link to the page in that language, not to a part of the persona
        return url
    document = find_document(unquote(page), code, corpus)
    if document and document is find_document(unquote(page), locale, corpus):
        return f"/{locale}/{page}{mark}{fragment}"
    return url


@dataclass(frozen=True)
class _Address:
    """An address without what varies between two ways to write it."""

    place: str  # the host and the path
    details: frozenset[tuple[str, str]]  # the query's fields, and the fragment under the name "#"


def find_post_by_address(address: str, corpus: Corpus, locale: str) -> Document | None:
    """Return the published post at a full address, or at a path of our own pages. The address is never fetched."""
    page = _parse_address(address) if len(address) <= _LONGEST_ADDRESS else None
    if not page:
        return None
    # A page may add `?utm_source=feed` or `#notes`, but may not lack the `?p=12` that tells one post from another.
    found = [
        (own, post) for own, post in _index_addresses(corpus.blog).get(page.place, ()) if own.details <= page.details
    ]
    found.sort(key=lambda pair: (-len(pair[0].details), pair[1].locale != locale))
    return found[0][1] if found else None


@lru_cache(maxsize=1)
def _index_addresses(blog: Blog) -> dict[str, list[tuple[_Address, Document]]]:
    places: dict[str, list[tuple[_Address, Document]]] = {}
    for post in blog.posts:
        if address := _parse_address(post.url):
            places.setdefault(address.place, []).append((address, post))
    return places


def _parse_address(address: str) -> _Address | None:
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        return None
    place = page_key(parts._replace(path=re.sub("//+", "/", parts.path), query="").geturl())
    details = set(parse_qsl(parts.query))
    if parts.fragment:
        details.add(("#", unquote(parts.fragment).partition("?")[0].rstrip("/")))
    return _Address(place.lower(), frozenset(details))
