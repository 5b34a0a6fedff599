"""The `Embedder` protocol, and the embedder that calls Voyage's API or a compatible one."""

import logging
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

import httpx
import numpy as np

from cloneapp.retrieval.vector_file import Matrix, Runtime
from cloneapp.settings import VOYAGE_URL, Settings

log = logging.getLogger(__name__)
InputType = Literal["query", "document"]
# Given a model and its input, reserves the cost; the callable that it yields takes the tokens used.
Meter = Callable[[str, Sequence[str]], AbstractContextManager[Callable[[int], None]]]
USUAL_MIN_SIMILARITY = 0.35
_ATLAS_URL = "https://ai.mongodb.com/v1"
# The status alone does not tell: for a text that is too long, llama-server answers 500 or 400, and others 413 or 422.
_SAYS_TOO_LONG = re.compile(r"too (large|long)|context (length|size)|must have less than \d+ tokens", re.I)
_SHORTEST_CHARS = 64
_TIMEOUT_SECONDS = {"query": 3, "document": 300}
_LENGTH_FIX = "Raise the service's limit (-c, -b and -ub for llama-server), or lower section_chars"


class EmbeddingFailed(Exception):
    """No vectors came. `status` is the service's, or 0 when it gave no answer; `retry_after` is in seconds."""

    def __init__(self, message: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class _TextTooLong(EmbeddingFailed):
    def __init__(self) -> None:
        super().__init__(f"the embedding service finds even a few words too long. {_LENGTH_FIX}", status=413)


class EmbeddingNotAffordable(EmbeddingFailed):
    """Our own budget stopped the call. The service did not fail."""


class Embedder(Protocol):
    """A site's embedding model, wherever it runs."""

    model: str
    runtime: Runtime
    is_free: bool  # if so, it needs no meter
    batch_size: int  # passages in one call
    min_similarity: float  # the cosine under which two texts are unrelated, for this model

    def embed(self, texts: Sequence[str], input_type: InputType, meter: Meter | None) -> Matrix:
        """Return one unit vector for each text. Raises EmbeddingFailed."""


class RemoteEmbedder:
    """Calls Voyage's API, or a compatible one at `embeddings_url`."""

    runtime: Runtime = "service"
    batch_size = 128
    min_similarity = USUAL_MIN_SIMILARITY

    def __init__(self, settings: Settings, model: str) -> None:
        self.model = model
        key = settings.voyage_api_key.get_secret_value().strip()
        self.is_free = not key
        is_atlas = settings.embeddings_url == VOYAGE_URL and key.startswith("al-")
        self.url = (_ATLAS_URL if is_atlas else settings.embeddings_url).rstrip("/") + "/embeddings"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = httpx.Client(headers=headers)  # it connects on first use, which is after the fork
        self._has_warned = False

    def embed(self, texts: Sequence[str], input_type: InputType, meter: Meter | None) -> Matrix:
        """Return one unit vector for each text, or for as much of its start as the service takes.

        Raises EmbeddingFailed.
        """
        try:
            return self._post_metered(texts, input_type, meter)
        except _TextTooLong:
            if len(texts) > 1:  # the service does not say which
                return np.concatenate([self.embed([text], input_type, meter) for text in texts])
            if len(texts[0]) <= _SHORTEST_CHARS:
                raise
        if input_type == "document" and not self._has_warned:
            self._has_warned = True
            log.warning(
                "Some passages are too long for %s, so only their start is embedded. %s.", self.model, _LENGTH_FIX
            )
        return self.embed([texts[0][: len(texts[0]) * 3 // 4]], input_type, meter)

    def _post_metered(self, texts: Sequence[str], input_type: InputType, meter: Meter | None) -> Matrix:
        if self.is_free:
            return self._post(texts, input_type)[0]
        if meter is None:
            raise EmbeddingNotAffordable("nothing may be spent")
        with meter(self.model, texts) as used:
            try:
                matrix, tokens = self._post(texts, input_type)
            except EmbeddingFailed as error:
                if error.status >= 300:  # refused, so not billed
                    used(0)
                raise
            used(tokens)
            return matrix

    def _post(self, texts: Sequence[str], input_type: InputType) -> tuple[Matrix, int]:
        """Call the service, and return the vectors and the number of tokens that it counted."""
        request = {"input": list(texts), "model": self.model, "input_type": input_type}
        try:
            response = self._client.post(self.url, json=request, timeout=_TIMEOUT_SECONDS[input_type])
        except (httpx.HTTPError, UnicodeError) as error:
            raise EmbeddingFailed(f"the embedding service did not answer ({type(error).__name__})") from None
        if response.status_code in (400, 413, 422, 500) and _SAYS_TOO_LONG.search(response.text):
            raise _TextTooLong
        if not response.is_success:
            wait = response.headers.get("Retry-After", "")
            message = f"the embedding service answered {response.status_code}"
            raise EmbeddingFailed(
                message, status=response.status_code, retry_after=float(wait) if wait.isdecimal() else 0
            )
        try:
            body = response.json()
            rows = sorted(body["data"], key=lambda row: row["index"])
            tokens = int((body.get("usage") or {}).get("total_tokens", sum(map(len, texts))))
            return _normalize_rows([row["embedding"] for row in rows], len(texts)), tokens
        except (ValueError, KeyError, TypeError):
            raise EmbeddingFailed("the embedding service's reply holds no usable vectors", status=200) from None


def _normalize_rows(rows: Any, count: int) -> Matrix:
    """Scale `rows` to unit length. Raises ValueError unless they are `count` finite vectors."""
    matrix = np.array(rows, np.float32)
    if matrix.ndim != 2 or len(matrix) != count or not matrix.size or not np.isfinite(matrix).all():
        raise ValueError("not one vector for each text")
    unit: Matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)
    return unit
