"""Caches the local model's vectors of short texts, such as questions, so that none is computed twice."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from cloneapp.background import offload
from cloneapp.files import make_cache_folder, open_atomic
from cloneapp.retrieval.local.encoder import Encoder
from cloneapp.retrieval.vector_file import Matrix

_MOST_RECENT = 2048
_MOST_PERSISTED = 4096
_KEY_BYTES = 16
_QUICK_BYTES = 250  # of text, which the default model takes some 20 ms to read

# Keyed by a hash of model and text. `lru_cache` would hold on to visitors' questions, and cannot fill a batch at once.
_recent: OrderedDict[bytes, Matrix] = OrderedDict()
_recent_lock = threading.Lock()


class EmbeddingCache:
    """Unit vectors from the local model. The dot product of two is the cosine of their texts."""

    def __init__(self, encoder: Encoder, cache_folder: Path) -> None:
        self._encoder = encoder
        self._file = cache_folder / f"meanings-{encoder.dimensions}.bin"
        self._record = np.dtype([("key", f"V{_KEY_BYTES}"), ("vector", "<f4", (encoder.dimensions,))])
        self._persisted: dict[bytes, Matrix] = {}
        self._persisting = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Return one unit vector for each text. The most recent are cached in memory."""
        keys = [self._make_key(text) for text in texts]
        with _recent_lock:
            known = {key: _recent[key] for key in keys if key in _recent}
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            queries = [self._encoder.query_prefix + text for text in new.values()]
            known.update(zip(new, self._encode(queries), strict=True))
        with _recent_lock:
            for key, vector in known.items():
                _recent[key] = vector
                _recent.move_to_end(key)
            while len(_recent) > _MOST_RECENT:
                _recent.popitem(last=False)
        return self._stack([known[key] for key in keys])

    def embed_and_persist(self, texts: Sequence[str]) -> Matrix:
        """Return one unit vector for each text, and cache it on disk too. Never pass a visitor's text."""
        keys = [self._make_key(text) for text in texts]
        if any(key not in self._persisted for key in keys):
            with self._persisting:  # a second caller waits for the first, rather than compute them too
                known = self._read() | self._persisted
                if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
                    known.update(zip(new, self.embed(list(new.values())), strict=True))
                    offload(lambda: self._write(known))
                self._persisted = known
        return self._stack([self._persisted[key] for key in keys])

    def _encode(self, texts: Sequence[str]) -> Matrix:
        # In a busy worker, a thread would wait for the GIL after each of the model's few hundred steps.
        if sum(len(text.encode(errors="replace")) for text in texts) <= _QUICK_BYTES:
            return self._encoder.encode(texts)
        return offload(lambda: self._encoder.encode(texts))

    def _make_key(self, text: str) -> bytes:
        named = f"{self._encoder.fingerprint} {text}".encode(errors="replace")
        return hashlib.blake2b(named, digest_size=_KEY_BYTES).digest()

    def _stack(self, rows: list[Matrix]) -> Matrix:
        return np.array(rows, np.float32).reshape(len(rows), self._encoder.dimensions)

    def _read(self) -> dict[bytes, Matrix]:
        try:
            records = np.frombuffer(self._file.read_bytes(), self._record)
        except (OSError, ValueError):
            return {}
        return {key.tobytes(): vector for key, vector in zip(records["key"], records["vector"], strict=True)}

    def _write(self, known: dict[bytes, Matrix]) -> None:
        with suppress(OSError):  # a read-only site computes them at each start
            make_cache_folder(self._file.parent)
            with open_atomic(self._file) as file:
                file.write(np.array(list(known.items())[-_MOST_PERSISTED:], self._record).tobytes())
