"""Keeps the index in step with the owner's files, and retrieves from it."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from cloneapp.background import offload, spawn, within
from cloneapp.corpus.blog import Blog, Stamp, read_blog, scan
from cloneapp.corpus.dates import now, today
from cloneapp.corpus.profile import Profile, read_profile, scan_profile
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.embedders import EmbeddingFailed, LocalEmbedder, Meter, choose_embedder
from cloneapp.retrieval.keywords import Keywords, Postings
from cloneapp.retrieval.local.meanings import Meanings
from cloneapp.retrieval.local.model_files import load_encoder
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.vector_file import BadIndex, Matrix, VectorFile, read_vectors
from cloneapp.settings import Settings

log = logging.getLogger(__name__)
EMBEDDING_SECONDS = 0.8
_POLL_SECONDS = 0.5
_REST_SECONDS = 10  # after a failure, so that each visitor does not wait for a dead service


@dataclass(frozen=True)
class _Vectors:
    stamps: Mapping[str, Stamp] = field(default_factory=dict)
    files: Mapping[str, VectorFile] = field(default_factory=dict)
    faults: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Shelf:
    """The large parts, which are rebuilt beside the requests."""

    blog: Blog
    postings: Postings
    vectors: _Vectors


@dataclass(frozen=True)
class IndexState:
    locale: str
    state: str  # fresh, stale, missing or unusable
    detail: str = ""

    def __str__(self) -> str:
        mend = "" if self.state == "fresh" else "; run cloneapp index"
        return f"The {self.locale} index is {self.state}{self.detail and f': {self.detail}'}{mend}."


class Library:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = settings.data / "embeddings"
        self.embedder = choose_embedder(settings)
        is_local = settings.local_model and not self.embedder
        encoder = load_encoder(settings.local_model, settings.site) if is_local else None
        self._meanings = Meanings(encoder, settings.data / "cache") if encoder else None
        profile = read_profile(settings, scan_profile(settings), today())
        self._shelf = self._restocked(_Shelf(Blog(), Postings([]), _Vectors()), profile)
        self.current = self._joined(profile, self._shelf)
        self._refreshing = threading.Lock()
        self._states: tuple[Index | None, list[IndexState]] = None, []
        self._said: set[str] = set()
        self._resting_until = 0.0

    @property
    def corpus(self) -> Corpus:
        """As last read, without looking at the disk."""
        return self.current.corpus

    def warm_up(self) -> None:
        """A local model takes longer to load than a question may wait."""
        if isinstance(self.embedder, LocalEmbedder) and self.current.vectors:
            with suppress(EmbeddingFailed):  # the first search reports it
                self.embedder.load()

    def watch(self, stopped: threading.Event) -> None:
        """Follow the posts and the vector files from now on, in this process."""

        def look() -> None:
            try:
                self.refresh()
            except Exception:
                log.exception("The posts could not be read again; the last good version is served.")

        def poll() -> None:
            # A large blog takes longer to scan, so it is scanned less often.
            while not stopped.wait(_POLL_SECONDS + len(self._shelf.blog.stamps) / 1500):
                look()

        look()  # at once: a worker forked long after the start inherits old posts
        spawn(poll)

    def index(self) -> Index:
        """The small files are checked on each call, so that an edit shows in the very next answer."""
        stamps, profile = scan_profile(self.settings), self.current.corpus.profile
        if stamps != profile.stamps or today() != profile.day:
            self.current = self._joined(read_profile(self.settings, stamps, today()), self._shelf)
            self.warn()
        return self.current

    def refresh(self) -> None:
        with self._refreshing:
            profile = self.current.corpus.profile
            shelf = offload(lambda: self._restocked(self._shelf, profile))
            if shelf is not self._shelf:
                # Should the profile change meanwhile, the next `index()` sees its stamps differ.
                self.current, self._shelf = offload(lambda: self._joined(profile, shelf)), shelf
                self.warn()

    def retrieve(self, locale: str, query: str, k: int, meter: Meter | None = None) -> list[Hit]:
        index = self.index()
        return self.search(index, locale, query, index.vocabulary.terms(query, locale), k, meter)

    def search(
        self, index: Index, locale: str, query: str, terms: Sequence[Term], k: int, meter: Meter | None
    ) -> list[Hit]:
        """Without a meter nothing may be spent, and keywords serve alone."""
        return index.rank(locale, terms, k, self.embed(index, [query], meter)[0])

    def embed(self, index: Index, queries: Sequence[str], meter: Meter | None) -> Sequence[Matrix | None]:
        embedder = self.embedder
        if embedder and meter and index.vectors and time.monotonic() >= self._resting_until:
            try:
                matrix = within(EMBEDDING_SECONDS, lambda: embedder.embed(queries, "query", meter))
                if any(file.matrix.shape[1] != matrix.shape[1] for file in index.vectors.values()):
                    raise EmbeddingFailed("the index has another dimension than the model; run cloneapp index")
                return list(matrix)
            except (EmbeddingFailed, TimeoutError) as error:
                if getattr(error, "status", 0) != 402:  # one visitor's spent share is no outage
                    self._resting_until = time.monotonic() + _REST_SECONDS
                log.warning("Searching by keywords alone: %s.", str(error) or "embedding took over 800 ms")
        return [None] * len(queries)

    def index_troubles(self) -> list[IndexState]:
        """With no way to embed, having no index is no trouble."""
        quiet = ("fresh",) if self.embedder else ("fresh", "missing")
        return [state for state in self.index_states() if state.state not in quiet]

    def index_states(self) -> list[IndexState]:
        index = self.current
        if self._states[0] is not index:
            self._states = index, offload(lambda: self._compare(index))
        return self._states[1]

    def _compare(self, index: Index) -> list[IndexState]:
        faults, states = self._shelf.vectors.faults, []
        for locale in sorted({passage.document.locale for passage in index.passages}):
            if file := index.vectors.get(locale):
                rows = [file.exact_row(p) for p in index.passages if p.document.locale == locale]
                gone = len(set(file.by_text.values()) - set(rows))
                detail = f"{rows.count(None)} passages to embed, {gone} to drop" if None in rows or gone else ""
                states.append(IndexState(locale, "stale" if detail else "fresh", detail))
            else:
                states.append(IndexState(locale, "unusable" if locale in faults else "missing", faults.get(locale, "")))
        return states

    def _restocked(self, shelf: _Shelf, profile: Profile) -> _Shelf:
        blog = read_blog(self.settings, profile.locales, now(), shelf.blog)
        if blog is not shelf.blog:
            shelf = replace(shelf, blog=blog, postings=Postings(blog.posts, shelf.postings))
        stamps = scan(self.folder, (".json", ".bin"))
        return shelf if stamps == shelf.vectors.stamps else replace(shelf, vectors=self._read_vectors(stamps))

    def _read_vectors(self, stamps: Mapping[str, Stamp]) -> _Vectors:
        files, faults = {}, {}
        for locale in {name.rpartition(".")[0] for name in stamps}:
            try:
                file = read_vectors(self.folder, locale)
                if not self.embedder:
                    raise BadIndex("no embedding service is set to search it with")
                if file.model != self.embedder.model:
                    raise BadIndex(f"it was built with {file.model}, not {self.embedder.model}")
                files[locale] = file
            except BadIndex as error:
                faults[locale] = str(error)
        return _Vectors(stamps, files, faults)

    def _joined(self, profile: Profile, shelf: _Shelf) -> Index:
        keywords = Keywords(Postings(profile.documents), shelf.postings)
        return Index(Corpus(self.settings, profile, shelf.blog), keywords, shelf.vectors.files, self._meanings)

    def warn(self) -> None:
        """Log each trouble once, when it appears."""
        troubles = set(map(str, self.index_troubles()))
        troubles |= {str(problem) for problem in self.current.corpus.problems if problem.fatal}
        for trouble in sorted(troubles - self._said):
            log.warning("%s", trouble)
        self._said = troubles
