"""Brings the index files up to date: embeds the passages that have changed, and removes withdrawn text."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from itertools import chain
from pathlib import Path
from time import monotonic, sleep

import numpy as np
from filelock import BaseFileLock, FileLock

from cloneapp.background import offload
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.corpus.snapshot import Corpus
from cloneapp.corpus.synced import is_synced
from cloneapp.files import remove_unfinished
from cloneapp.retrieval.embedders import Embedder, EmbeddingFailed, EmbeddingNotAffordable, Meter
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.site_vectors import vectors_folder
from cloneapp.retrieval.vector_file import (
    BadIndex,
    Matrix,
    get_content,
    locate_files,
    read_vectors,
    remove_unpublished_text,
    write_vectors,
)

_BATCH_TOKENS = 50_000  # by estimate; the tightest Voyage model takes 120,000
_SLOW_BATCH_TOKENS = 6_000  # the free tier takes 10,000 a minute
_RETRY_SECONDS = (2, 5, 15, 21, 30, 60, 60, 60)  # seconds, after each failure in a row
_LONGEST_RETRY_SECONDS = 120  # whatever the service asks for
_RETRIES_WITHOUT_ANSWER = 2
_SAVE_EVERY_SECONDS = 30


@dataclass(frozen=True)
class Progress:
    """How many passages a build has embedded, and why it waits, if it does."""

    done: int
    total: int
    note: str = ""


def build_lock(folder: Path) -> BaseFileLock:
    """Return the lock for writing a site's vectors. Entering it raises filelock.Timeout while it is taken."""
    return FileLock(folder / ".build.lock", timeout=0)


def build_locale(
    index: Index, locale: str, embedder: Embedder, meter: Meter | None, report: Callable[[Progress], None]
) -> int:
    """Prune and build one locale's index, and return how many passages were embedded. Hold the build lock."""
    folder = vectors_folder(index.corpus.settings)
    passages = [passage for passage in index.passages if passage.document.locale == locale]
    offload(lambda: prune_index(index))
    return build_index(folder, locale, passages, embedder, meter, report, keep_withdrawn=may_posts_return(index.corpus))


def build_index(
    folder: Path,
    locale: str,
    passages: Sequence[Passage],
    embedder: Embedder,
    meter: Meter | None,
    report: Callable[[Progress], None],
    *,
    keep_withdrawn: bool = False,
) -> int:
    """Bring a locale's index up to date, and return how many passages that embedded. Work done is always saved.

    With `keep_withdrawn`, the vectors whose text `prune_index` has removed stay, for when it returns.
    """
    vectors, withdrawn = offload(lambda: _read_reusable_vectors(folder, locale, passages, embedder))
    if not keep_withdrawn:
        withdrawn.clear()
    pending = [index for index in range(len(passages)) if index not in vectors]
    total, saved_at = len(pending), monotonic()

    def report_progress(note: str = "") -> None:
        report(Progress(total - len(pending), total, note))

    def save() -> None:
        if vectors or withdrawn:
            done = sorted(vectors)
            matrix = np.stack([*(vectors[index] for index in done), *withdrawn.values()])
            embedded = [passages[index] for index in done]
            write_vectors(folder, locale, embedder.model, embedded, matrix, embedder.runtime, list(withdrawn))

    batches = _BatchEmbedder(embedder, meter, on_wait=report_progress)
    try:
        while pending:
            report_progress()
            matrix = batches.embed_first([passages[index] for index in pending[: embedder.batch_size]])
            if len(next(chain(vectors.values(), withdrawn.values(), matrix))) != matrix.shape[1]:
                # The same name now stands for another model, so no earlier vector is of use.
                pending += list(vectors)
                total += len(vectors)
                vectors.clear()
                withdrawn.clear()
            vectors.update(zip(pending, matrix, strict=False))
            pending = pending[len(matrix) :]
            if monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                offload(save)
                saved_at = monotonic()
    finally:
        offload(save)
    if not passages and not withdrawn:
        for path in locate_files(folder, locale):
            path.unlink(missing_ok=True)
    report_progress()
    return total


class _BatchEmbedder:
    """Embeds passages in batches that the service accepts, and retries after its transient errors."""

    def __init__(self, embedder: Embedder, meter: Meter | None, on_wait: Callable[[str], None]) -> None:
        self._embedder, self._meter, self._on_wait = embedder, meter, on_wait
        self._most_tokens = _BATCH_TOKENS

    def embed_first(self, passages: Sequence[Passage]) -> Matrix:
        """Embed as many of the first passages as one batch holds, and at least one. Raises EmbeddingFailed."""
        failures = 0
        while True:
            texts = _take_batch(passages, self._most_tokens)
            try:
                return self._embedder.embed(texts, "document", self._meter)
            except EmbeddingFailed as error:
                if error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE) and len(texts) > 1:
                    self._most_tokens = sum(map(estimate_tokens, texts)) // 2
                elif _should_retry(error, failures):
                    self._wait(error, failures)
                    failures += 1
                else:
                    raise

    def _wait(self, error: EmbeddingFailed, failures: int) -> None:
        if error.status == HTTPStatus.TOO_MANY_REQUESTS:
            self._most_tokens = min(self._most_tokens, _SLOW_BATCH_TOKENS)
            if sum(_RETRY_SECONDS[:failures]) > 60:  # the limit is by the minute, so the batch itself must be too large
                self._most_tokens //= 2
        seconds = min(error.retry_after, _LONGEST_RETRY_SECONDS) or _RETRY_SECONDS[failures]
        self._on_wait(f"{error}; trying again in {seconds:.0f} s")
        sleep(seconds)


def _should_retry(error: EmbeddingFailed, failures: int) -> bool:
    if isinstance(error, EmbeddingNotAffordable) or failures == len(_RETRY_SECONDS):
        return False
    if not error.status:  # the service did not answer
        return failures < _RETRIES_WITHOUT_ANSWER
    if error.status == HTTPStatus.NOT_IMPLEMENTED:  # the address is not that of an embedding service
        return False
    is_busy = error.status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return is_busy or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _read_reusable_vectors(
    folder: Path, locale: str, passages: Sequence[Passage], embedder: Embedder
) -> tuple[dict[int, Matrix], dict[str, Matrix]]:
    """Return the vectors on disk that this model made: those of `passages` by place, and withdrawn ones by hash."""
    with suppress(BadIndex):
        old = read_vectors(folder, locale)
        # Only a service's vectors can be reused from an index that records no runtime; the others are fastembed's.
        if old.model.name == embedder.model and (old.model.runtime or "service") == embedder.runtime:
            rows = {index: row for index, row in enumerate(map(old.find_exact_row, passages)) if row is not None}
            not_withdrawn = {*rows.values(), *old.edited}
            withdrawn = {name: old.matrix[row] for name, row in old.by_hash.items() if row not in not_withdrawn}
            return {index: old.matrix[row] for index, row in rows.items()}, withdrawn
    return {}, {}


def _take_batch(passages: Sequence[Passage], most_tokens: int) -> list[str]:
    """Return the texts of as many of the first passages as fit in `most_tokens`, and of at least one."""
    texts: list[str] = []
    tokens = 0
    for passage in passages:
        text = f"{passage.label}\n\n{passage.text}"
        tokens += estimate_tokens(text)
        if texts and tokens > most_tokens:
            break
        texts.append(text)
    return texts


def prune_index(index: Index) -> None:
    """Remove from the index files all text that `index` does not publish. Hold the build lock.

    It needs no embedder, so it never spends. Raises OSError.
    """
    folder = vectors_folder(index.corpus.settings)
    for pattern in ("*.json", "*.bin"):
        remove_unfinished(folder / pattern)
    for name in _find_files_to_prune(index):
        remove_unpublished_text(folder / name, index.passages)


def needs_pruning(index: Index) -> bool:
    """Return whether an index file may hold text that is no longer published."""
    return any(_find_files_to_prune(index))


def may_posts_return(corpus: Corpus) -> bool:
    """Return whether a synced post is out of use. It may return by itself, and must then cost nothing."""
    return any(is_synced(file.path) and file.status == "draft" for file in corpus.blog.files)


def _find_files_to_prune(index: Index) -> Iterator[str]:
    """Yield each manifest that holds unpublished text, or that was not loaded and so may hold some."""
    names = [name for name in index.site_vectors.stamps or () if name.endswith(".json")]
    published = {hash(get_content(passage)) for passage in index.passages} if names else set()
    for name in names:
        file = index.vectors.get(name.removesuffix(".json"))
        if not file or file.edited or not file.by_text.keys() <= published:
            yield name
