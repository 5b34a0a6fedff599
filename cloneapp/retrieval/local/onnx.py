"""Runs an ONNX model through fastembed, for the indexes that the `local` extra builds."""

import importlib.util
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cloneapp.background import PerProcess, offload
from cloneapp.retrieval.embedders import USUAL_MIN_SIMILARITY, EmbeddingFailed, InputType, Meter, unit_rows
from cloneapp.retrieval.vector_file import Matrix, Runtime

USUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def is_installed() -> bool:
    """Whether the `local` extra is there."""
    return importlib.util.find_spec("fastembed") is not None


class OnnxEmbedder:
    """Embeds through fastembed. Each process loads its own copy of the model."""

    runtime: Runtime = "fastembed"
    is_free = True
    batch_size = 32
    min_similarity = USUAL_MIN_SIMILARITY

    def __init__(self, model: str) -> None:
        self.model = model
        self._loaded = PerProcess(lambda: offload(self._load))

    def load(self) -> Any:
        """The model, loaded once in each process. Raises EmbeddingFailed."""
        loaded = self._loaded.get()
        if isinstance(loaded, Exception):
            raise EmbeddingFailed(f"the local model {self.model} cannot be loaded ({loaded})", status=404)
        return loaded

    def embed(self, texts: Sequence[str], input_type: InputType, meter: Meter | None) -> Matrix:
        """One unit row for each text. Raises EmbeddingFailed."""
        model = self.load()
        embed = model.query_embed if input_type == "query" else model.passage_embed
        return unit_rows(offload(lambda: list(embed(list(texts), batch_size=8))), len(texts))

    def _load(self) -> Any:
        """The model, or else the error, which is kept so that each question does not try again."""
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from huggingface_hub import hf_hub_download

        try:
            if self.model.lower() not in {known["model"].lower() for known in TextEmbedding.list_supported_models()}:
                config = json.loads(Path(hf_hub_download(self.model, "config.json")).read_bytes())
                TextEmbedding.add_custom_model(
                    self.model,
                    pooling=PoolingType.MEAN,
                    normalization=True,
                    sources=ModelSource(hf=self.model),
                    dim=config["hidden_size"],
                )
            return TextEmbedding(self.model)
        except Exception as error:  # fastembed, the hub and onnxruntime each have their own
            return error
