"""Embeds questions for a search, and falls back to keywords when the embedder is slow, broken or not paid for."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from cloneapp.background import run_with_timeout
from cloneapp.retrieval.embedders import Embedder, EmbeddingFailed, EmbeddingNotAffordable, Meter
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.vector_file import Matrix

log = logging.getLogger(__name__)
_BACKOFF_SECONDS = 10  # after a failure, so that each visitor does not wait for a dead service


class QueryEmbedder:
    """Embeds questions with the model of whichever index is current, waiting at most `seconds` for a service."""

    def __init__(self, current: Callable[[], Index], seconds: float) -> None:
        self._current = current
        self._seconds = seconds
        self._retry_at = 0.0
        self._is_before_fork = False

    def embed(self, index: Index, queries: Sequence[str], meter: Meter | None) -> Sequence[Matrix | None]:
        """Return a vector for each query, or None for each. Without a meter, only a free embedder is used."""
        embedder = index.site_vectors.embedder
        if queries and embedder and index.vectors and self._may_use(embedder, meter):
            try:
                matrix = self._embed_in_time(embedder, queries, meter)
                if any(file.matrix.shape[1] != matrix.shape[1] for file in index.vectors.values()):
                    raise EmbeddingFailed("the index has another dimension than the model; run cloneapp index")
                return list(matrix)
            except (EmbeddingFailed, TimeoutError) as error:
                if not isinstance(error, EmbeddingNotAffordable):  # one visitor's spent share is no outage
                    self._retry_at = time.monotonic() + _BACKOFF_SECONDS
                reason = str(error) or f"embedding took over {self._seconds * 1000:.0f} ms"
                log.warning("Searching by keywords alone: %s.", reason)
        return [None] * len(queries)

    def warm_up(self) -> None:
        """Load a model that runs on this machine, so that the first question does not wait for it."""
        embedder = self._current().site_vectors.embedder
        if isinstance(embedder, LocalEmbedder):
            embedder.load()

    @contextmanager
    def before_fork(self) -> Iterator[None]:
        """Keep searches from calling a service within the block, since a connection must not cross a fork."""
        self._is_before_fork = True
        try:
            yield
        finally:
            self._is_before_fork = False

    def _may_use(self, embedder: Embedder, meter: Meter | None) -> bool:
        if isinstance(embedder, LocalEmbedder) and not embedder.embedding_cache:
            return False
        if self._is_before_fork and not isinstance(embedder, LocalEmbedder):
            return False
        return (embedder.is_free or meter is not None) and time.monotonic() >= self._retry_at

    def _embed_in_time(self, embedder: Embedder, queries: Sequence[str], meter: Meter | None) -> Matrix:
        if isinstance(embedder, LocalEmbedder):  # it cannot hang, and giving up would not free the processor
            return embedder.embed(queries, "query", meter)
        return run_with_timeout(self._seconds, lambda: embedder.embed(queries, "query", meter))
