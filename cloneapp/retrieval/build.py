"""Builds a locale's vector index, embedding only what has changed."""

from collections.abc import Callable, Sequence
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
from cloneapp.retrieval.embedders import Embedder, EmbeddingFailed, EmbeddingNotAffordable, Meter
from cloneapp.retrieval.pruning import may_posts_return, prune_index
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.site_vectors import vectors_folder
from cloneapp.retrieval.vector_file import BadIndex, Matrix, paths, read_vectors, write_vectors

_BATCH_TOKENS = 50_000  # by estimate; the tightest Voyage model takes 120,000
_SLOW_BATCH_TOKENS = 6_000  # the free tier takes 10,000 a minute
_WAITS = (2, 5, 15, 21, 30, 60, 60, 60)  # seconds, after each failure in a row
_LONGEST_WAIT = 120  # whatever the service asks for
_RETRIES_WITHOUT_ANSWER = 2
_SAVE_EVERY_SECONDS = 30


@dataclass(frozen=True)
class Progress:
    """How many passages a build has embedded, and why it waits, if it does."""

    done: int
    total: int
    note: str = ""


def build_lock(folder: Path) -> BaseFileLock:
    """Held by whichever process writes a site's vectors. Entering it raises filelock.Timeout while another does."""
    return FileLock(folder / ".build.lock", timeout=0)


def build_locale(
    index: Index, locale: str, embedder: Embedder, meter: Meter | None, report: Callable[[Progress], None]
) -> int:
    """Build one locale of a site, as `build_index` does. Hold the build lock."""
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
    vectors, withdrawn = offload(lambda: _reusable(folder, locale, passages, embedder))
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

    batches = _Batches(embedder, meter, on_wait=report_progress)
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
        for path in paths(folder, locale):
            path.unlink(missing_ok=True)
    report_progress()
    return total


class _Batches:
    """Embeds passages in batches that the service takes, and waits out its passing faults."""

    def __init__(self, embedder: Embedder, meter: Meter | None, on_wait: Callable[[str], None]) -> None:
        self._embedder, self._meter, self._on_wait = embedder, meter, on_wait
        self._most_tokens = _BATCH_TOKENS

    def embed_first(self, passages: Sequence[Passage]) -> Matrix:
        """A row for each of the first passages, and for at least one. Raises EmbeddingFailed."""
        failures = 0
        while True:
            texts = _first_texts(passages, self._most_tokens)
            try:
                return self._embedder.embed(texts, "document", self._meter)
            except EmbeddingFailed as error:
                if error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE) and len(texts) > 1:
                    self._most_tokens = sum(map(estimate_tokens, texts)) // 2
                elif _is_worth_waiting_for(error, failures):
                    self._wait(error, failures)
                    failures += 1
                else:
                    raise

    def _wait(self, error: EmbeddingFailed, failures: int) -> None:
        if error.status == HTTPStatus.TOO_MANY_REQUESTS:
            self._most_tokens = min(self._most_tokens, _SLOW_BATCH_TOKENS)
            if sum(_WAITS[:failures]) > 60:  # the limit is by the minute, so the batch itself must be too large
                self._most_tokens //= 2
        seconds = min(error.retry_after, _LONGEST_WAIT) or _WAITS[failures]
        self._on_wait(f"{error}; trying again in {seconds:.0f} s")
        sleep(seconds)


def _is_worth_waiting_for(error: EmbeddingFailed, failures: int) -> bool:
    if isinstance(error, EmbeddingNotAffordable) or failures == len(_WAITS):
        return False
    if not error.status:  # the service did not answer
        return failures < _RETRIES_WITHOUT_ANSWER
    if error.status == HTTPStatus.NOT_IMPLEMENTED:  # the address is not that of an embedding service
        return False
    is_busy = error.status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return is_busy or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _reusable(
    folder: Path, locale: str, passages: Sequence[Passage], embedder: Embedder
) -> tuple[dict[int, Matrix], dict[str, Matrix]]:
    """Return the vectors on disk that this model made: those of `passages` by place, and withdrawn ones by hash."""
    with suppress(BadIndex):
        old = read_vectors(folder, locale)
        if old.model.name == embedder.model and old.model.runtime in (None, embedder.runtime):
            rows = {index: row for index, row in enumerate(map(old.exact_row, passages)) if row is not None}
            not_withdrawn = {*rows.values(), *old.edited}
            withdrawn = {name: old.matrix[row] for name, row in old.by_hash.items() if row not in not_withdrawn}
            return {index: old.matrix[row] for index, row in rows.items()}, withdrawn
    return {}, {}


def _first_texts(passages: Sequence[Passage], most_tokens: int) -> list[str]:
    """The texts of as many passages as fit, and of at least one."""
    texts: list[str] = []
    tokens = 0
    for passage in passages:
        text = f"{passage.label}\n\n{passage.text}"
        tokens += estimate_tokens(text)
        if texts and tokens > most_tokens:
            break
        texts.append(text)
    return texts
