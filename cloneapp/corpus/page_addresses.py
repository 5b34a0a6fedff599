"""Finds the post at a browser's address. The address is compared with those of the posts, and never fetched."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from cloneapp.corpus.blog import Blog
from cloneapp.corpus.documents import Document
from cloneapp.corpus.snapshot import Corpus
from cloneapp.corpus.urls import page_key

_LONGEST_ADDRESS = 4000


@dataclass(frozen=True)
class _Address:
    """An address without what varies between two ways to write it."""

    place: str  # the host and the path
    details: frozenset[tuple[str, str]]  # the query's fields, and the fragment under the name "#"


def post_at(address: str, corpus: Corpus, locale: str) -> Document | None:
    """The published post at a full address, or at a path of our own pages."""
    page = _read(address) if len(address) <= _LONGEST_ADDRESS else None
    if not page:
        return None
    # A page may add `?utm_source=feed` or `#notes`, but may not lack the `?p=12` that tells one post from another.
    found = [(own, post) for own, post in _by_place(corpus.blog).get(page.place, ()) if own.details <= page.details]
    found.sort(key=lambda pair: (-len(pair[0].details), pair[1].locale != locale))
    return found[0][1] if found else None


@lru_cache(maxsize=1)
def _by_place(blog: Blog) -> dict[str, list[tuple[_Address, Document]]]:
    places: dict[str, list[tuple[_Address, Document]]] = {}
    for post in blog.posts:
        if address := _read(post.url):
            places.setdefault(address.place, []).append((address, post))
    return places


def _read(address: str) -> _Address | None:
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        return None
    place = page_key(parts._replace(path=re.sub("//+", "/", parts.path), query="").geturl())
    details = set(parse_qsl(parts.query))
    if parts.fragment:
        details.add(("#", unquote(parts.fragment).partition("?")[0].rstrip("/")))
    return _Address(place.lower(), frozenset(details))
