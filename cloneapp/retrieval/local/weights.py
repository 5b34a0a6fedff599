"""Maps a model's weights from disk, so that every process on a host shares one copy."""

import json
import math
import mmap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloneapp.files import open_atomic
from cloneapp.retrieval.vector_file import Matrix

_WORDS = "embeddings.word_embeddings.weight"
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}  # numpy has no bfloat16, so its bits are read as integers


@dataclass(frozen=True)
class Weights:
    """A model's word table and its layers, by name."""

    words: NDArray[Any]  # as stored: nine tenths of the model, of which a text reads a few rows
    layers: Mapping[str, Matrix]
    mapping: mmap.mmap

    def look_up_words(self, tokens: NDArray[np.intp]) -> Matrix:
        """Return the tokens' rows of the word table."""
        rows = _to_float32(self.words[tokens])
        # Touching a row can map megabytes around it, and in time the whole table. The system's cache keeps the pages.
        self.mapping.madvise(mmap.MADV_DONTNEED)
        return rows


def read_weights(source: Path, converted: Path) -> Weights:
    """Map a safetensors file. Its layers are written to `converted` as float32 once, and mapped from there."""
    with source.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    layers = _map_tensors(mapping)
    words = layers.pop(_WORDS)
    numbers = sum(tensor.size for tensor in layers.values())
    with suppress(OSError):
        if not converted.exists() or converted.stat().st_size != numbers * 4:
            with open_atomic(converted) as output:
                for tensor in layers.values():
                    output.write(_to_float32(tensor).data)
        flat = np.asarray(np.memmap(converted, np.float32, "r"))
        parts = np.split(flat, np.cumsum([tensor.size for tensor in layers.values()])[:-1])
        shaped = {name: part.reshape(tensor.shape) for (name, tensor), part in zip(layers.items(), parts, strict=True)}
        return Weights(words, shaped, mapping)
    # The cache is read-only or full, so this process holds its own copy.
    return Weights(words, {name: _to_float32(tensor) for name, tensor in layers.items()}, mapping)


def _to_float32(tensor: NDArray[Any]) -> Matrix:
    """Widen stored numbers. A bfloat16 is the upper half of a float32."""
    if tensor.dtype == np.uint16:
        return (tensor.astype(np.uint32) << 16).view(np.float32)
    return tensor.astype(np.float32)


def _map_tensors(mapping: mmap.mmap) -> dict[str, NDArray[Any]]:
    """Return the tensors of a safetensors file, which is a length, a JSON header of that length, then the numbers."""
    data = np.frombuffer(mapping, np.uint8)
    body = 8 + int.from_bytes(data[:8].tobytes(), "little")
    if body > len(data):
        raise ValueError("the weights are not a safetensors file; with Git, run git lfs pull")
    tensors = {}
    for stored_name, entry in sorted(json.loads(data[8:body].tobytes()).items()):
        name = stored_name.removeprefix("bert.").removeprefix("roberta.")
        if name.startswith(("embeddings.", "encoder.")) and entry["dtype"] in _TYPES:
            start = body + entry["data_offsets"][0]
            numbers = np.frombuffer(data, _TYPES[entry["dtype"]], math.prod(entry["shape"]), start)
            tensors[name] = numbers.reshape(entry["shape"])
    return tensors
