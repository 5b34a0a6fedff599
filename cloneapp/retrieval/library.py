"""Holds the current index of a site's writing, and replaces it when files change."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from filelock import Timeout

from cloneapp.background import offload
from cloneapp.corpus.blog import Blog, read_blog
from cloneapp.corpus.dates import now, today
from cloneapp.corpus.folders import record_opt_in
from cloneapp.corpus.profile import Profile, read_profile, scan_profile
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.allocator import release_free_memory
from cloneapp.retrieval.build import build_lock, needs_pruning, prune_index
from cloneapp.retrieval.debounce import read_blog_debounced
from cloneapp.retrieval.embedders import Embedder, Meter
from cloneapp.retrieval.health import Health
from cloneapp.retrieval.keywords import Keywords, Postings
from cloneapp.retrieval.live_settings import FILTERS, LOOK, LiveSettings
from cloneapp.retrieval.post_cache import PostCache
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.query_embedder import QueryEmbedder
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.site_vectors import SiteVectors, read_site_vectors, vectors_folder
from cloneapp.settings import Settings

log = logging.getLogger(__name__)
EMBEDDING_SECONDS = 0.8


@dataclass(frozen=True)
class _LargeParts:
    """The parts of an index that take too long to read during a request."""

    blog: Blog
    postings: Postings
    vectors: SiteVectors


class Library:
    """A site's searchable writing. `queries` embeds questions for it, and `health` says what is wrong with it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = vectors_folder(settings)
        profile = read_profile(settings, scan_profile(settings), today())
        self._filters = LiveSettings(settings, FILTERS)
        self._look = LiveSettings(settings, LOOK)
        self._cache = PostCache(settings)
        cached_blog, cached_terms = self._cache.load()
        blog = read_blog(settings, profile.locales, now(), cached_blog, profile.names)
        record_opt_in(blog.opt_in, settings)
        postings = Postings(blog.posts, cached_terms)
        self._cache.update(blog, postings.table)
        self._large_parts = _LargeParts(blog, postings, read_site_vectors(settings, SiteVectors()))
        self.current = self._make_index(profile, self._large_parts)
        self.queries = QueryEmbedder(lambda: self.current, EMBEDDING_SECONDS)
        self.health = Health(lambda: self.current)
        self._refreshing = threading.Lock()
        self._pruned: Index | None = None
        self.prune()

    @property
    def corpus(self) -> Corpus:
        """The writing as last read, without looking at the disk."""
        return self.current.corpus

    @property
    def embedder(self) -> Embedder | None:
        """What embeds questions for the current index."""
        return self.current.site_vectors.embedder

    def index(self) -> Index:
        """Return the current index. Check the small files on each call, so that an edit shows in the next answer."""
        if look := self._look.read_changes():
            self.settings = self.settings.model_copy(update=look)
        stamps, profile = scan_profile(self.settings), self.current.corpus.profile
        if stamps != profile.stamps or today() != profile.day:
            self.current = self._make_index(read_profile(self.settings, stamps, today()), self._large_parts)
            self.health.warn()
        elif self.current.corpus.settings is not self.settings:
            self.current = self._make_index(profile, self._large_parts)
        return self.current

    def refresh(self, *, warn: bool = True) -> None:
        """Take in changes to the writing, its filters and the index files, off the event loop."""
        with self._refreshing:
            if filters := self._filters.read_changes(debounced=True):  # a half-written file would exclude nothing
                self.settings = self.settings.model_copy(update=filters)
                self._cache = PostCache(self.settings)
            profile = self.index().corpus.profile
            blog = read_blog_debounced(self.settings, profile, self._large_parts.blog)
            parts = offload(lambda: self._read_changes(self._large_parts, blog))
            has_changed = parts is not self._large_parts
            if has_changed:
                record_opt_in(blog.opt_in, self.settings)
                # Should the profile change meanwhile, the next `index()` sees its stamps differ.
                self.current = offload(lambda: self._make_index(profile, parts))
                self._large_parts = parts
                if warn:
                    self.health.warn()
            offload(lambda: self._cache.update(parts.blog, parts.postings.table))
            self.prune()
            if has_changed:
                offload(release_free_memory)

    def prune(self) -> None:
        """Remove withdrawn text from the index files. While a build holds them, that is left to a later call."""
        index = self.current
        if index is self._pruned:
            return
        try:
            if offload(lambda: needs_pruning(index)):
                with build_lock(self.folder):
                    offload(lambda: prune_index(index))
        except Timeout:
            return
        except OSError as error:
            log.warning("%s may hold withdrawn text, and cannot be written (%s).", self.folder, error.strerror)
        self._pruned = index

    def retrieve(self, locale: str, query: str, k: int, meter: Meter | None = None) -> list[Hit]:
        """Return the `k` best passages for a query, best first."""
        index = self.index()
        return self.search(index, locale, query, index.vocabulary.terms(query, locale), k, meter)

    def search(
        self, index: Index, locale: str, query: str, terms: Sequence[Term], k: int, meter: Meter | None
    ) -> list[Hit]:
        """Return the `k` best passages for a query whose terms are known. Without a meter, nothing is spent."""
        return index.rank(locale, terms, k, self.queries.embed(index, [query], meter)[0])

    def _read_changes(self, before: _LargeParts, blog: Blog) -> _LargeParts:
        """Return the parts for `blog` and the index files as they are now, or `before` when neither has changed."""
        vectors = read_site_vectors(self.settings, before.vectors)
        if blog is before.blog and vectors is before.vectors:
            return before
        postings = before.postings if blog is before.blog else Postings(blog.posts, before.postings.table)
        return _LargeParts(blog, postings, vectors)

    def _make_index(self, profile: Profile, parts: _LargeParts) -> Index:
        keywords = Keywords(Postings(profile.quotable), parts.postings)
        return Index(Corpus(self.settings, profile, parts.blog), keywords, parts.vectors)
