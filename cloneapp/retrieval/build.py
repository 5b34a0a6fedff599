"""Builds a locale's vector index, embedding only what has changed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic, sleep

import numpy as np
from filelock import BaseFileLock, FileLock

from cloneapp.background import offload
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.retrieval.embedders import Embedder, EmbeddingFailed, EmbeddingNotAffordable, Meter
from cloneapp.retrieval.vector_file import BadIndex, Matrix, paths, read_vectors, write_vectors

_BATCH_TOKENS = 50_000  # by estimate; the tightest Voyage model takes 120,000
_SLOW_BATCH_TOKENS = 6_000  # the free tier takes 10,000 a minute
_WAITS = (2, 5, 15, 21, 30, 60, 60, 60)
_SAVE_EVERY_SECONDS = 30


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    note: str = ""


def build_lock(folder: Path) -> BaseFileLock:
    """Held by whichever process writes a site's vectors. Entering it raises filelock.Timeout while another does."""
    return FileLock(folder / ".build.lock", timeout=0)


def build_index(
    folder: Path,
    locale: str,
    passages: Sequence[Passage],
    embedder: Embedder,
    meter: Meter | None,
    report: Callable[[Progress], None],
) -> int:
    """Bring a locale's index up to date, and return how many passages that embedded. Work done is always saved."""
    vectors = offload(lambda: _reusable(folder, locale, passages, embedder))
    pending = [index for index in range(len(passages)) if index not in vectors]
    total, budget, failures = len(pending), _BATCH_TOKENS, 0
    saved_at = monotonic()

    def save() -> None:
        if done := sorted(vectors):
            matrix = np.stack([vectors[index] for index in done])
            write_vectors(folder, locale, embedder.model, [passages[index] for index in done], matrix, embedder.runtime)

    try:
        while pending:
            report(Progress(total - len(pending), total))
            texts = _batch([passages[index] for index in pending[: embedder.batch_size]], budget)
            try:
                matrix = embedder.embed(texts, "document", meter)
            except EmbeddingNotAffordable:
                raise
            except EmbeddingFailed as error:
                if error.status in (400, 413) and len(texts) > 1:
                    budget = sum(map(estimate_tokens, texts)) // 2
                    continue
                passing = error.status in (408, 429) or error.status >= 500 or (not error.status and failures < 2)
                if not passing or failures == len(_WAITS):
                    raise
                if error.status == 429:  # past a minute's wait, the batch itself must be too large
                    budget = min(budget, _SLOW_BATCH_TOKENS) // (2 if failures >= 5 else 1)
                wait = min(error.retry_after, 120) or _WAITS[failures]
                report(Progress(total - len(pending), total, f"{error}; trying again in {wait:.0f} s"))
                sleep(wait)
                failures += 1
                continue
            if vectors and len(next(iter(vectors.values()))) != matrix.shape[1]:
                pending += vectors  # the same name now stands for another model
                total += len(vectors)
                vectors.clear()
            vectors.update(zip(pending, matrix, strict=False))
            pending, failures = pending[len(texts) :], 0
            if monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                offload(save)
                saved_at = monotonic()
    finally:
        offload(save)
    if not passages:
        for path in paths(folder, locale):
            path.unlink(missing_ok=True)
    report(Progress(total, total))
    return total


def _reusable(folder: Path, locale: str, passages: Sequence[Passage], embedder: Embedder) -> dict[int, Matrix]:
    with suppress(BadIndex):
        old = read_vectors(folder, locale)
        if old.model.name == embedder.model and old.model.runtime in (None, embedder.runtime):
            rows = enumerate(map(old.exact_row, passages))
            return {index: old.matrix[row] for index, row in rows if row is not None}
    return {}


def _batch(passages: Sequence[Passage], budget: int) -> list[str]:
    texts: list[str] = []
    for passage in passages:
        text = f"{passage.label}\n\n{passage.text}"
        budget -= estimate_tokens(text)
        if texts and budget < 0:
            break
        texts.append(text)
    return texts
