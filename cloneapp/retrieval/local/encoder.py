"""Runs a sentence-transformers model of the BERT family, with numpy alone."""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloneapp.retrieval.local.tokenizer import SENTENCEPIECE_FILE, read_tokenizer
from cloneapp.retrieval.local.weights import read_weights
from cloneapp.retrieval.vector_file import Matrix

NEEDED_FILES = ("config.json", "tokenizer.json", "model.safetensors")
OPTIONAL_FILES = (
    SENTENCEPIECE_FILE,
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)
_ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "camembert")
_MODULES = ("Transformer", "Pooling", "Normalize")
_MOST_TOKENS = 256  # of a text; time grows faster than length
_MOST_CHARACTERS = _MOST_TOKENS * 16
_BATCH_TOKENS = 256  # short texts share one pass over the weights


class UnusableModel(Exception):
    """The files are not a model that can be run here. The message says why."""


class Encoder:
    """Turns texts into unit vectors. It only computes, so call it off the event loop."""

    def __init__(self, folder: Path, converted_folder: Path) -> None:
        config = _read_json(folder / "config.json")
        check_architecture(folder)
        self._pools_first_token = _read_pooling(folder) == "cls"
        self._heads: int = config["num_attention_heads"]
        self._layer_count: int = config["num_hidden_layers"]
        self._epsilon: float = config.get("layer_norm_eps", 1e-12)
        # RoBERTa and its relatives count positions from after the padding token.
        self._first_position: int = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        self.saved_name: str = config.get("_name_or_path") or ""  # it stays with a copy in any folder
        self.dimensions: int = config["hidden_size"]

        prompts = _read_json(folder / "config_sentence_transformers.json").get("prompts") or {}
        self.query_prefix: str = prompts.get("query") or ""
        self.passage_prefix: str = prompts.get("document") or prompts.get("passage") or ""

        trained_on = _read_json(folder / "sentence_bert_config.json").get("max_seq_length") or _MOST_TOKENS
        most_tokens = min(_MOST_TOKENS, trained_on, config["max_position_embeddings"] - self._first_position)
        self._tokenize = read_tokenizer(folder, config["model_type"], most_tokens)

        source = (folder / "model.safetensors").resolve()
        stamp = f"{source} {source.stat().st_size} {source.stat().st_mtime_ns}"
        self.fingerprint = hashlib.sha256(stamp.encode()).hexdigest()[:16]
        weights = read_weights(source, converted_folder / f"{self.fingerprint}.f32")
        self._look_up_words, self._weights = weights.look_up_words, weights.layers

    def encode(self, texts: Sequence[str]) -> Matrix:
        """Return one unit vector for each text. Only the start of a long text is read."""
        rows = [self._encode_batch(batch) for batch in self._tokenize_batches(texts)]
        matrix = np.concatenate([np.empty((0, self.dimensions), np.float32), *rows])
        matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)
        return matrix

    def _tokenize_batches(self, texts: Sequence[str]) -> Iterator[list[list[int]]]:
        batch: list[list[int]] = []
        for text in texts:
            well_formed = text[:_MOST_CHARACTERS].encode(errors="replace").decode()  # JSON can carry half a character
            batch.append(self._tokenize(well_formed))
            if sum(map(len, batch)) >= _BATCH_TOKENS:
                yield batch
                batch = []
        if batch:
            yield batch

    def _encode_batch(self, batch: list[list[int]]) -> Matrix:
        """Run the texts' tokens through the model, stacked with no padding. Only attention needs their bounds."""
        lengths = np.array([len(tokens) for tokens in batch])
        starts = np.cumsum(lengths) - lengths
        positions = np.concatenate([np.arange(length) for length in lengths]) + self._first_position
        states = self._look_up_words(np.concatenate(batch))
        states += self._weights["embeddings.position_embeddings.weight"][positions]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._layer_norm(states, "embeddings.LayerNorm")
        for number in range(self._layer_count):
            layer = f"encoder.layer.{number}"
            attended = self._attention(states, starts, f"{layer}.attention.self")
            if self._pools_first_token and number == self._layer_count - 1:
                return self._feed_forward(states[starts], attended[starts], layer)  # nothing reads the other tokens
            states = self._feed_forward(states, attended, layer)
        return np.add.reduceat(states, starts)  # the mean, once scaled to unit length

    def _attention(self, states: Matrix, starts: NDArray[np.intp], name: str) -> Matrix:
        def project(part: str) -> list[Matrix]:
            projected = self._linear(states, f"{name}.{part}").reshape(len(states), self._heads, -1)
            return np.split(projected.transpose(1, 0, 2), starts[1:], axis=1)

        attended = []
        for queries, keys, values in zip(project("query"), project("key"), project("value"), strict=True):
            shares = (queries / math.sqrt(queries.shape[-1])) @ keys.transpose(0, 2, 1)
            shares -= shares.max(axis=-1, keepdims=True)
            np.exp(shares, out=shares)
            mixed = (shares @ values) / shares.sum(axis=-1, keepdims=True)
            attended.append(mixed.transpose(1, 0, 2).reshape(-1, self.dimensions))
        return np.concatenate(attended)

    def _feed_forward(self, states: Matrix, attended: Matrix, layer: str) -> Matrix:
        states = states + self._linear(attended, f"{layer}.attention.output.dense")
        states = self._layer_norm(states, f"{layer}.attention.output.LayerNorm")
        widened = _gelu(self._linear(states, f"{layer}.intermediate.dense"))
        states += self._linear(widened, f"{layer}.output.dense")
        return self._layer_norm(states, f"{layer}.output.LayerNorm")

    def _linear(self, states: Matrix, name: str) -> Matrix:
        # For a text as short as a question, OpenBLAS is a quarter faster with the weights on the left.
        result: Matrix = (self._weights[f"{name}.weight"] @ states.T).T
        result += self._weights[f"{name}.bias"]
        return result

    def _layer_norm(self, states: Matrix, name: str) -> Matrix:
        result: Matrix = states - states.mean(axis=-1, keepdims=True)
        result /= np.sqrt(np.square(result).mean(axis=-1, keepdims=True) + self._epsilon)
        result *= self._weights[f"{name}.weight"]
        result += self._weights[f"{name}.bias"]
        return result


def _gelu(values: Matrix) -> Matrix:
    """Approximate GELU as x/2 · (1 + tanh(√(2/π) · (x + 0.044715 x³))). numpy has no erf, and this is within 0.001."""
    result = np.square(values)
    result *= 0.044715 * math.sqrt(2 / math.pi)
    result += math.sqrt(2 / math.pi)
    result *= values
    np.tanh(result, out=result)
    result += 1
    result *= values
    result *= 0.5
    return result


def check_architecture(folder: Path) -> None:
    """Raise UnusableModel unless the small files in `folder` describe a model that `Encoder` runs exactly."""
    config = _read_json(folder / "config.json")
    if config.get("model_type") not in _ARCHITECTURES:
        raise UnusableModel(f"its architecture is {config.get('model_type')}, not one of {', '.join(_ARCHITECTURES)}")
    for key, supported in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
        if config.get(key, supported) != supported:
            raise UnusableModel(f"its {key} is {config[key]}, and only {supported} is supported")
    for module in _read_json(folder / "modules.json"):
        if not module["type"].endswith(_MODULES):
            raise UnusableModel(f"it needs the module {module['type']}, which is not supported")
    if _read_pooling(folder) not in ("cls", "mean"):
        raise UnusableModel(f"it pools by {_read_pooling(folder)}, and only cls and mean are supported")


def _read_pooling(folder: Path) -> str:
    """Return the pooling mode. sentence-transformers writes a name or a flag for each mode; the default is the mean."""
    config = _read_json(folder / "1_Pooling/config.json")
    flagged = [key.split("_")[2] for key, is_on in config.items() if key.startswith("pooling_mode_") and is_on]
    return str(config.get("pooling_mode") or " and ".join(flagged) or "mean")


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError:
        raise UnusableModel(f"its {path.name} is not JSON") from None
