"""Finds the post that a link in another post means, however its generator writes such links."""

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

from cloneapp.corpus.documents import Document

BY_NAME = "post:"  # in a cleaned body, starts the target of a wikilink or of a generator's own reference

_EXTENSION = re.compile(r"(?:\.[a-z]{2})?\.(?:mdx?|markdown|qmd|rmd|html?)$")
_DATE_PREFIX = re.compile(r"^\d{4}-\d\d-\d\d[-_](?=.)")
_LISTINGS = {"tag", "tags", "category", "categories", "series", "topics", "author", "authors"}


def _parts(path: str) -> list[str]:
    """A path's folders and name, without what differs between a file and its address."""
    bare = _EXTENSION.sub("", "-".join(path.lower().split()))
    return [_DATE_PREFIX.sub("", part) for part in bare.split("/") if part not in ("", ".", "..", "index")]


class PostFinder:
    """Looks published posts up by file, slug or title."""

    def __init__(self, posts: Sequence[Document]) -> None:
        self._by_path = {post.path: post for post in posts}
        self._by_name: dict[str, list[Document]] = {}
        for post in posts:
            for name in {*_parts(post.path)[-1:], *_parts(post.slug), *_parts(post.title.replace("/", "-"))}:
                self._by_name.setdefault(name, []).append(post)

    def find(self, target: str, source: Document) -> Document | None:
        """The post that `target`, a link in `source`, leads to. Among namesakes, the nearest path, then language."""
        path = unquote(re.split("[#?]", target.removeprefix(BY_NAME))[0])
        beside_source = posixpath.normpath(posixpath.join(posixpath.dirname(source.path), path))
        if source.kind == "post" and beside_source in self._by_path:
            return self._by_path[beside_source]
        parts = _parts(path)
        if not parts or _LISTINGS.intersection(parts[:-1]):
            return None

        def nearness(post: Document) -> tuple[int, bool]:
            return len(set(parts).intersection(_parts(post.path))), post.locale == source.locale

        return max(self._by_name.get(parts[-1], []), key=nearness, default=None)
