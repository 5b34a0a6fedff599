"""The index on disk: `{locale}.json` describes the rows of `{locale}.bin`."""

import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from cloneapp.corpus.documents import Passage

Matrix = NDArray[np.float32]
_ROW_TYPE = "<f4"


class BadIndex(Exception):
    pass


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
    chunks: list[_Chunk]


@dataclass(frozen=True, eq=False)
class VectorFile:
    model: str
    matrix: Matrix
    by_text: dict[int, int]
    by_place: dict[tuple[str, str], int]

    def exact_row(self, passage: Passage) -> int | None:
        return self.by_text.get(hash((passage.document.title, passage.section.heading, passage.text)))

    def row(self, passage: Passage) -> int | None:
        """An edited section keeps its old vector for ranking. The text shown is always the live one."""
        exact = self.exact_row(passage)
        return exact if exact is not None else self.by_place.get((passage.document.slug, passage.section.heading))


def paths(folder: Path, locale: str) -> tuple[Path, Path]:
    return folder / f"{locale}.json", folder / f"{locale}.bin"


def read_vectors(folder: Path, locale: str) -> VectorFile:
    described, raw = paths(folder, locale)
    try:
        manifest = _Manifest.model_validate_json(described.read_bytes())
        matrix = np.asarray(np.memmap(raw, _ROW_TYPE, "r")) if manifest.count else np.empty(0, _ROW_TYPE)
    except ValidationError:
        raise BadIndex(f"{described.name} is not an index") from None
    except (OSError, ValueError) as error:
        raise BadIndex(f"{raw.name} or {described.name} is missing or cut ({type(error).__name__})") from None
    whole = manifest.dim > 0 and len(matrix) == manifest.count * manifest.dim and len(manifest.chunks) == manifest.count
    if not whole or manifest.crc32 not in (None, zlib.crc32(matrix.data)):
        raise BadIndex(f"{raw.name} does not match {described.name}")
    chunks = list(enumerate(manifest.chunks))
    return VectorFile(
        manifest.model,
        matrix.reshape(manifest.count, manifest.dim),
        {hash((c.title, c.heading or "", c.text)): row for row, c in chunks},
        {(c.slug, c.heading or ""): row for row, c in reversed(chunks)},
    )


def write_vectors(folder: Path, locale: str, model: str, passages: Sequence[Passage], matrix: Matrix) -> None:
    data = matrix.astype(_ROW_TYPE).tobytes()
    chunks = [
        _Chunk(
            slug=p.document.slug,
            title=p.document.title,
            date=str(p.document.date) if p.document.date else None,
            heading=p.section.heading,
            text=p.text,
        )
        for p in passages
    ]
    manifest = _Manifest(model=model, dim=matrix.shape[1], count=len(chunks), crc32=zlib.crc32(data), chunks=chunks)
    folder.mkdir(parents=True, exist_ok=True)
    targets = paths(folder, locale)
    drafts = [path.with_name(f".{path.name}.{os.getpid()}") for path in targets]
    try:
        drafts[0].write_text(manifest.model_dump_json(), encoding="utf-8")
        drafts[1].write_bytes(data)
        # The description goes first, since its checksum guards the pair. A rename leaves
        # the old file whole for the workers that have it mapped.
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
