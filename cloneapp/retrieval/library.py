"""Holds the current index of a site's writing, rebuilds it when files change, and searches it."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from cloneapp.background import offload
from cloneapp.corpus.blog import Blog, read_blog
from cloneapp.corpus.dates import now, today
from cloneapp.corpus.profile import Profile, read_profile, scan_profile
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.embedders import Embedder, EmbeddingFailed, Meter
from cloneapp.retrieval.index_health import IndexState, index_states, pending_change
from cloneapp.retrieval.keywords import Keywords, Postings
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.local.onnx import OnnxEmbedder
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.query_vectors import QueryVectors
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.site_vectors import SiteVectors, read_site_vectors, vectors_folder
from cloneapp.retrieval.stillness import read_when_still
from cloneapp.retrieval.vector_file import Matrix
from cloneapp.settings import Settings

log = logging.getLogger(__name__)
EMBEDDING_SECONDS = 0.8


@dataclass(frozen=True)
class _LargeParts:
    """What takes too long to read during a request."""

    blog: Blog
    postings: Postings
    vectors: SiteVectors


class Library:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = vectors_folder(settings)
        self.is_served = False  # a server builds the local model's vectors by itself
        profile = read_profile(settings, scan_profile(settings), today())
        blog = read_blog(settings, profile.locales, now(), Blog())
        self._large_parts = self._read_changes(_LargeParts(Blog(), Postings([]), SiteVectors()), blog)
        self.current = self._make_index(profile, self._large_parts)
        self._query_vectors = QueryVectors(EMBEDDING_SECONDS)
        self._refreshing = threading.Lock()
        self._states: tuple[Index | None, list[IndexState]] = None, []
        self._logged: set[str] = set()
        self._is_before_fork = False

    @property
    def corpus(self) -> Corpus:
        """The writing as last read, without looking at the disk."""
        return self.current.corpus

    @property
    def embedder(self) -> Embedder | None:
        """What embeds questions for the current index."""
        return self.current.site_vectors.embedder

    def index(self) -> Index:
        """The current index. The small files are checked on each call, so that an edit shows in the next answer."""
        stamps, profile = scan_profile(self.settings), self.current.corpus.profile
        if stamps != profile.stamps or today() != profile.day:
            self.current = self._make_index(read_profile(self.settings, stamps, today()), self._large_parts)
            self.warn()
        return self.current

    def refresh(self, *, warn: bool = True) -> None:
        """Take in changes to the posts and the index files, off the event loop."""
        with self._refreshing:
            profile = self.current.corpus.profile
            blog = read_when_still(self.settings, profile.locales, self._large_parts.blog)
            parts = offload(lambda: self._read_changes(self._large_parts, blog))
            if parts is not self._large_parts:
                # Should the profile change meanwhile, the next `index()` sees its stamps differ.
                self.current, self._large_parts = offload(lambda: self._make_index(profile, parts)), parts
                if warn:
                    self.warn()

    def retrieve(self, locale: str, query: str, k: int, meter: Meter | None = None) -> list[Hit]:
        """The `k` best passages for a query, best first."""
        index = self.index()
        return self.search(index, locale, query, index.vocabulary.terms(query, locale), k, meter)

    def search(
        self, index: Index, locale: str, query: str, terms: Sequence[Term], k: int, meter: Meter | None
    ) -> list[Hit]:
        """As `retrieve`, for a query that has been read. Without a meter, nothing is spent."""
        return index.rank(locale, terms, k, self.embed(index, [query], meter)[0])

    def embed(self, index: Index, queries: Sequence[str], meter: Meter | None) -> Sequence[Matrix | None]:
        """A vector for each query, or None for each when keywords must serve alone."""
        if self._is_before_fork and not isinstance(self.embedder, LocalEmbedder):
            return [None] * len(queries)
        return self._query_vectors.embed(index, queries, meter)

    def warm_up(self) -> None:
        """Load a model that runs on this machine, so that the first question does not wait for it."""
        if isinstance(self.embedder, LocalEmbedder):
            self.embedder.load()
        elif isinstance(self.embedder, OnnxEmbedder) and self.current.vectors:
            with suppress(EmbeddingFailed):  # the first search reports it
                self.embedder.load()

    @contextmanager
    def before_fork(self) -> Iterator[None]:
        """Within the block, searches open no connection and no ONNX session: neither survives a fork."""
        self._is_before_fork = True
        try:
            yield
        finally:
            self._is_before_fork = False

    def index_states(self) -> list[IndexState]:
        """How each locale's vectors compare with its passages."""
        index = self.current
        if self._states[0] is not index:
            self._states = index, offload(lambda: index_states(index))
        return self._states[1]

    def index_troubles(self) -> list[IndexState]:
        """The states that the owner should know of."""
        expected = {"fresh"}
        if not self.embedder:
            expected.add("missing")
        if self._builds_by_itself():
            expected.add("stale")
        return pending_change(self.current) or [state for state in self.index_states() if state.state not in expected]

    def model_trouble(self) -> str:
        """Why the local model is not at work, when it is the site's model and the owner must act; else empty."""
        embedder = self.embedder
        if not isinstance(embedder, LocalEmbedder) or embedder.meanings or (self.is_served and not embedder.fault):
            return ""
        return embedder.fault or f"Searching by keywords alone: run cloneapp index to download {embedder.model}."

    def warn(self) -> None:
        """Log each trouble once, when it appears."""
        if trouble := self.model_trouble():
            troubles = {trouble}
        else:
            is_coming = self._builds_by_itself()
            troubles = {str(state) for state in self.index_troubles() if not (is_coming and state.state == "missing")}
        troubles |= {str(problem) for problem in self.current.corpus.problems if problem.fatal}
        for trouble in sorted(troubles - self._logged):
            log.warning("%s", trouble)
        self._logged = troubles

    def _builds_by_itself(self) -> bool:
        return self.is_served and isinstance(self.embedder, LocalEmbedder) and not self.embedder.fault

    def _read_changes(self, before: _LargeParts, blog: Blog) -> _LargeParts:
        """`before` itself when no file has changed."""
        vectors = read_site_vectors(self.settings, before.vectors)
        if blog is before.blog and vectors is before.vectors:
            return before
        postings = before.postings if blog is before.blog else Postings(blog.posts, before.postings)
        return _LargeParts(blog, postings, vectors)

    def _make_index(self, profile: Profile, parts: _LargeParts) -> Index:
        keywords = Keywords(Postings(profile.documents), parts.postings)
        return Index(Corpus(self.settings, profile, parts.blog), keywords, parts.vectors)
