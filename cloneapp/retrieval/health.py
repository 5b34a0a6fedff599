"""Says what is wrong with a site's files, vectors or local model, and logs each trouble once."""

import logging
from collections.abc import Callable

from cloneapp.background import offload
from cloneapp.retrieval.embedders import Embedder
from cloneapp.retrieval.index_health import IndexState, index_states, pending_change
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.search import Index

log = logging.getLogger(__name__)


class Health:
    """The troubles of whichever index is current."""

    def __init__(self, current: Callable[[], Index]) -> None:
        self._is_served = False
        self._current = current
        self._states: list[IndexState] = []
        self._states_of: Index | None = None
        self._logged: set[str] = set()

    def note_serving(self) -> None:
        """From now on, say nothing of what a server mends by itself: the local model's download and its vectors."""
        self._is_served = True

    def states(self) -> list[IndexState]:
        """How each locale's vectors compare with its passages."""
        index = self._current()
        if self._states_of is not index:
            self._states, self._states_of = offload(lambda: index_states(index)), index
        return self._states

    def troubles(self) -> list[IndexState]:
        """The states that the owner should know of."""
        expected = {"fresh"}
        if not self._embedder:
            expected.add("missing")
        if self._builds_by_itself():
            expected.add("stale")
        return pending_change(self._current()) or [state for state in self.states() if state.state not in expected]

    def model_trouble(self) -> str:
        """Why the local model is not at work, when it is the site's model and the owner must act; else empty."""
        embedder = self._embedder
        if not isinstance(embedder, LocalEmbedder) or embedder.meanings or self._builds_by_itself():
            return ""
        return embedder.fault or f"Searching by keywords alone: run cloneapp index to download {embedder.model}."

    def warn(self) -> None:
        """Log each trouble once, when it appears."""
        if trouble := self.model_trouble():
            troubles = {trouble}
        else:
            is_coming = self._builds_by_itself()
            troubles = {str(state) for state in self.troubles() if not (is_coming and state.state == "missing")}
        troubles |= {str(problem) for problem in self._current().corpus.problems if problem.fatal}
        for trouble in sorted(troubles - self._logged):
            log.warning("%s", trouble)
        self._logged = troubles

    def _builds_by_itself(self) -> bool:
        return self._is_served and isinstance(self._embedder, LocalEmbedder) and not self._embedder.fault

    @property
    def _embedder(self) -> Embedder | None:
        return self._current().site_vectors.embedder
