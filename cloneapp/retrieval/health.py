"""Finds what is wrong with a site's files, vectors or local model, and logs each problem once."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from cloneapp.background import offload
from cloneapp.corpus.synced import is_synced
from cloneapp.languages.plurals import format_count
from cloneapp.retrieval.embedders import Embedder
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.model_choice import choose_build_model
from cloneapp.retrieval.search import Index

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IndexState:
    """Whether one locale's vectors match its passages. `str()` gives a sentence for the owner."""

    locale: str
    state: Literal["fresh", "stale", "missing", "unusable", "superseded"]
    detail: str = ""

    def __str__(self) -> str:
        start = f"The {self.locale} index is {self.state}"
        if self.state == "fresh":
            return f"{start}."
        if self.state == "unusable":
            return f"{start}: {self.detail}"
        if self.detail:
            return f"{start}: {self.detail}; run cloneapp index."
        return f"{start}; run cloneapp index."


def compare_with_passages(index: Index) -> list[IndexState]:
    """Return the state of each locale that has passages or vectors."""
    locales = {passage.document.locale for passage in index.passages} | set(index.vectors)
    return [_compare_locale(index, locale) for locale in sorted(locales)]


def list_superseded_states(index: Index) -> list[IndexState]:
    """Return a "superseded" state for each locale if `embeddings_model` names another model than the one in use."""
    built = index.site_vectors.model
    wanted = choose_build_model(index.corpus.settings, built)
    if not built or not wanted or wanted == built:
        return []
    detail = f"it was built with {built.name}, and embeddings_model is {wanted.name}"
    return [IndexState(locale, "superseded", detail) for locale in sorted(index.vectors)]


def are_posts_missing(index: Index) -> bool:
    """Return whether the vectors hold posts while the blog's folder has none, as when a disk is not mounted."""
    files = [file for file in index.corpus.blog.files if file.status in ("published", "draft")]
    settings = index.corpus.settings
    if settings.posts.resolve() != (settings.site.resolve() / "posts"):  # which a site that only syncs leaves empty
        files = [file for file in files if not is_synced(file.path)]
    if files:
        return False
    return not index.site_vectors.post_slugs <= {passage.document.slug for passage in index.passages}


def _compare_locale(index: Index, locale: str) -> IndexState:
    file = index.vectors.get(locale)
    if not file:
        error = index.site_vectors.errors.get(locale)
        return IndexState(locale, "unusable", error) if error else IndexState(locale, "missing")
    rows = [file.find_exact_row(passage) for passage in index.passages if passage.document.locale == locale]
    gone = len({*file.by_text.values(), *file.by_hash.values()} - file.kept - set(rows))
    if None in rows or gone:
        return IndexState(locale, "stale", f"{format_count(rows.count(None), 'passage')} to embed, {gone} to drop")
    return IndexState(locale, "fresh")


class Health:
    """Reports the problems of whichever index is current."""

    def __init__(self, current: Callable[[], Index]) -> None:
        self._is_served = False
        self._current = current
        self._states: list[IndexState] = []
        self._compared_index: Index | None = None
        self._logged: set[str] = set()

    def note_serving(self) -> None:
        """Stop reporting what a server fixes by itself: a local model yet to be downloaded, and its stale vectors."""
        self._is_served = True

    def states(self) -> list[IndexState]:
        """Return how each locale's vectors compare with its passages."""
        index = self._current()
        if self._compared_index is not index:
            self._states, self._compared_index = offload(lambda: compare_with_passages(index)), index
        return self._states

    def list_problems(self) -> list[IndexState]:
        """Return the states that the owner should know about."""
        expected = {"fresh"}
        if not self._embedder:
            expected.add("missing")
        if self._builds_by_itself():
            expected.add("stale")
        return list_superseded_states(self._current()) or [
            state for state in self.states() if state.state not in expected
        ]

    def describe_model_problem(self) -> str:
        """Return why the site's local model is not running if the owner must act, or else an empty string."""
        embedder = self._embedder
        if not isinstance(embedder, LocalEmbedder) or embedder.embedding_cache or self._builds_by_itself():
            return ""
        return embedder.fault or f"Searching by keywords alone: run cloneapp index to download {embedder.model}."

    def warn(self) -> None:
        """Log each problem once, when it appears."""
        if message := self.describe_model_problem():
            messages = {message}
        else:
            is_building = self._builds_by_itself()
            messages = {str(state) for state in self.list_problems() if not (is_building and state.state == "missing")}
        messages |= {str(problem) for problem in self._current().corpus.problems if problem.fatal}
        for message in sorted(messages - self._logged):
            log.warning("%s", message)
        self._logged = messages

    def _builds_by_itself(self) -> bool:
        return self._is_served and isinstance(self._embedder, LocalEmbedder) and not self._embedder.fault

    @property
    def _embedder(self) -> Embedder | None:
        return self._current().site_vectors.embedder
