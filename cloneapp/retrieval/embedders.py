"""Turns text into unit vectors: through Voyage's API, or with a model on this machine."""

import importlib.util
import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, Protocol

import httpx
import numpy as np

from cloneapp.background import PerProcess, offload
from cloneapp.retrieval.vector_file import Matrix
from cloneapp.settings import VOYAGE_URL, Settings

InputType = Literal["query", "document"]
# Given a model and its input, reserves the cost; the callable that it yields takes the tokens used.
Meter = Callable[[str, Sequence[str]], AbstractContextManager[Callable[[int], None]]]
LOCAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ATLAS_URL = "https://ai.mongodb.com/v1"


class EmbeddingFailed(Exception):
    def __init__(self, message: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class Embedder(Protocol):
    model: str

    def embed(self, texts: Sequence[str], input_type: InputType, meter: Meter) -> Matrix: ...


class RemoteEmbedder:
    def __init__(self, settings: Settings) -> None:
        self.model = settings.embeddings_model
        self._key = settings.voyage_api_key.get_secret_value().strip()
        is_atlas = settings.embeddings_url == VOYAGE_URL and self._key.startswith("al-")
        self.url = (_ATLAS_URL if is_atlas else settings.embeddings_url).rstrip("/") + "/embeddings"
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._client = httpx.Client(headers=headers)  # it connects on first use, which is after the fork

    def embed(self, texts: Sequence[str], input_type: InputType, meter: Meter) -> Matrix:
        if not self._key:
            return self._post(texts, input_type)[0]
        with meter(self.model, texts) as used:
            try:
                matrix, tokens = self._post(texts, input_type)
            except EmbeddingFailed as error:
                if error.status:
                    used(0)
                raise
            used(tokens)
            return matrix

    def _post(self, texts: Sequence[str], input_type: InputType) -> tuple[Matrix, int]:
        request = {"input": list(texts), "model": self.model, "input_type": input_type}
        try:
            response = self._client.post(self.url, json=request, timeout=3 if input_type == "query" else 300)
        except (httpx.HTTPError, UnicodeError) as error:
            raise EmbeddingFailed(f"the embedding service did not answer ({type(error).__name__})") from None
        if not response.is_success:
            wait = response.headers.get("Retry-After", "")
            message = f"the embedding service answered {response.status_code}"
            raise EmbeddingFailed(message, response.status_code, float(wait) if wait.isdecimal() else 0)
        try:
            body = response.json()
            rows = sorted(body["data"], key=lambda row: row["index"])
            tokens = int((body.get("usage") or {}).get("total_tokens", sum(map(len, texts))))
            return _unit([row["embedding"] for row in rows], len(texts)), tokens
        except (ValueError, KeyError, TypeError):
            raise EmbeddingFailed("the embedding service's reply holds no usable vectors", 200) from None


class LocalEmbedder:
    def __init__(self, model: str) -> None:
        self.model = model
        self._loaded = PerProcess(lambda: offload(self._load))

    def load(self) -> Any:
        loaded = self._loaded.get()
        if isinstance(loaded, Exception):
            raise EmbeddingFailed(f"the local model {self.model} cannot be loaded ({loaded})", 404)
        return loaded

    def embed(self, texts: Sequence[str], input_type: InputType, meter: Meter) -> Matrix:
        model = self.load()
        embed = model.query_embed if input_type == "query" else model.passage_embed
        return _unit(offload(lambda: list(embed(list(texts), batch_size=8))), len(texts))

    def _load(self) -> Any:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from huggingface_hub import hf_hub_download

        try:
            if self.model.lower() not in {known["model"].lower() for known in TextEmbedding.list_supported_models()}:
                config = json.loads(Path(hf_hub_download(self.model, "config.json")).read_bytes())
                TextEmbedding.add_custom_model(
                    self.model, PoolingType.MEAN, True, ModelSource(hf=self.model), config["hidden_size"]
                )
            return TextEmbedding(self.model)
        except Exception as error:  # fastembed, the hub and onnxruntime each have their own
            return error


def _unit(rows: Any, count: int) -> Matrix:
    matrix = np.array(rows, np.float32)
    if matrix.ndim != 2 or len(matrix) != count or not matrix.size or not np.isfinite(matrix).all():
        raise ValueError("not one vector for each text")
    unit: Matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)
    return unit


def can_embed_locally() -> bool:
    return importlib.util.find_spec("fastembed") is not None


def choose_embedder(settings: Settings) -> Embedder | None:
    if settings.voyage_api_key.get_secret_value() or settings.embeddings_url != VOYAGE_URL:
        return RemoteEmbedder(settings)
    if can_embed_locally():
        model = settings.embeddings_model
        return LocalEmbedder(LOCAL_MODEL if model.startswith("voyage") else model)
    return None
