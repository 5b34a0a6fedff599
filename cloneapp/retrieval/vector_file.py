"""The index on disk: `{locale}.json` describes the rows of `{locale}.bin`."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from cloneapp.corpus.documents import Passage
from cloneapp.retrieval.files import replacing

Matrix = NDArray[np.float32]
Runtime = Literal["service", "local", "fastembed"]
_ROW_TYPE = "<f4"


@dataclass(frozen=True)
class EmbeddingModel:
    """A model, and what runs it. An index need not record the latter."""

    name: str
    runtime: Runtime | None = None


class BadIndex(Exception):
    """A locale's index files are missing, damaged or not a pair."""

    def __init__(self, message: str, model: EmbeddingModel | None = None) -> None:
        super().__init__(message)
        self.model = model  # when the description can still be read


class _Chunk(BaseModel):
    slug: str
    title: str
    date: str | None
    heading: str | None
    text: str


class _Manifest(BaseModel):
    model: str
    dim: int
    count: int
    crc32: int | None = None  # of the .bin: two files cannot be replaced in one step
    runtime: Runtime | None = None
    posts: int | None = None  # how many rows come from posts
    chunks: list[_Chunk]


@dataclass(frozen=True, eq=False)
class VectorFile:
    """One locale's vectors, and which passage each row was made from."""

    model: EmbeddingModel
    posts: int | None  # how many rows come from posts; None when the file does not say
    matrix: Matrix
    by_text: dict[int, int]  # rows, by a hash of title, heading and text
    by_place: dict[tuple[str, str], int]  # the first row of each slug and heading

    @property
    def slugs(self) -> set[str]:
        return {slug for slug, _ in self.by_place}

    def exact_row(self, passage: Passage) -> int | None:
        """The row that was made from this very text."""
        return self.by_text.get(hash((passage.document.title, passage.section.heading, passage.text)))

    def row(self, passage: Passage) -> int | None:
        """The passage's row, or else that of its section before an edit. It only ranks: the live text is shown."""
        exact = self.exact_row(passage)
        return exact if exact is not None else self.by_place.get((passage.document.slug, passage.section.heading))


def paths(folder: Path, locale: str) -> tuple[Path, Path]:
    """A locale's description and its rows."""
    return folder / f"{locale}.json", folder / f"{locale}.bin"


def read_vectors(folder: Path, locale: str) -> VectorFile:
    """Map a locale's index. Raises BadIndex."""
    described, raw = paths(folder, locale)
    model = None
    try:
        manifest = _Manifest.model_validate_json(described.read_bytes())
        model = EmbeddingModel(manifest.model, manifest.runtime)
        matrix = np.asarray(np.memmap(raw, _ROW_TYPE, "r")) if manifest.count else np.empty(0, _ROW_TYPE)
    except ValidationError:
        raise BadIndex(f"{described.name} is not an index") from None
    except (OSError, ValueError) as error:
        raise BadIndex(f"{raw.name} or {described.name} is missing or cut ({type(error).__name__})", model) from None
    whole = manifest.dim > 0 and len(matrix) == manifest.count * manifest.dim and len(manifest.chunks) == manifest.count
    if not whole or manifest.crc32 not in (None, zlib.crc32(matrix.data)):
        raise BadIndex(f"{raw.name} does not match {described.name}", model)
    by_text: dict[int, int] = {}
    by_place: dict[tuple[str, str], int] = {}
    for row, chunk in enumerate(manifest.chunks):
        by_text[hash((chunk.title, chunk.heading or "", chunk.text))] = row
        by_place.setdefault((chunk.slug, chunk.heading or ""), row)
    return VectorFile(model, manifest.posts, matrix.reshape(manifest.count, manifest.dim), by_text, by_place)


def write_vectors(
    folder: Path, locale: str, model: str, passages: Sequence[Passage], matrix: Matrix, runtime: Runtime | None = None
) -> None:
    """Replace a locale's index with one row for each passage."""
    data = np.ascontiguousarray(matrix, _ROW_TYPE).data
    chunks = [
        _Chunk(
            slug=passage.document.slug,
            title=passage.document.title,
            date=str(passage.document.date) if passage.document.date else None,
            heading=passage.section.heading,
            text=passage.text,
        )
        for passage in passages
    ]
    manifest = _Manifest(
        model=model,
        dim=matrix.shape[1],
        count=len(chunks),
        crc32=zlib.crc32(data),
        runtime=runtime,
        posts=sum(passage.document.kind == "post" for passage in passages),
        chunks=chunks,
    )
    described, raw = paths(folder, locale)
    # The description is replaced first, since its checksum guards the pair. A rename leaves
    # the old file whole for the workers that have it mapped.
    with replacing(raw) as raw_file:
        raw_file.write(data)
        raw_file.flush()
        with replacing(described) as described_file:
            # In pieces: `model_dump_json` would hold three more copies of the site's text, and keep one of them.
            for piece in json.JSONEncoder(ensure_ascii=False).iterencode(manifest.model_dump()):
                described_file.write(piece.encode())
