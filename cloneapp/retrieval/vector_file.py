"""The index on disk: `{locale}.json` describes the rows of `{locale}.bin`."""

import hashlib
import json
import operator
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from cloneapp.corpus.documents import Passage
from cloneapp.retrieval.files import replacing

Matrix = NDArray[np.float32]
Runtime = Literal["service", "local", "fastembed"]
Content = tuple[str, str, str]  # all that a row is made from: a title, a heading and a text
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
    # In place of a text that is no longer published: its hash, and whether the last build kept it for its return.
    hash: str = Field(default="", exclude_if=operator.not_)
    kept: bool = Field(default=False, exclude_if=operator.not_)

    @property
    def content(self) -> Content:
        return self.title, self.heading or "", self.text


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
    by_hash: dict[str, int]  # the rows whose text has been removed, by `content_hash`
    kept: frozenset[int]  # those of them that the last build kept
    edited: frozenset[int]  # those of them whose section is still published, with another text

    @property
    def slugs(self) -> set[str]:
        return {slug for slug, _ in self.by_place}

    def exact_row(self, passage: Passage) -> int | None:
        """The row that was made from this very text."""
        row = self.by_text.get(hash(content_of(passage)))
        if row is None and self.by_hash:
            return self.by_hash.get(content_hash(content_of(passage)))
        return row

    def row(self, passage: Passage) -> int | None:
        """The passage's row, or else that of its section before an edit. It only ranks: the live text is shown."""
        exact = self.exact_row(passage)
        return exact if exact is not None else self.by_place.get((passage.document.slug, passage.section.heading))


def content_of(passage: Passage) -> Content:
    """Return all that a passage's vector is made from."""
    return passage.document.title, passage.section.heading, passage.text


def content_hash(content: Content) -> str:
    """Return the name under which a vector is kept without its text."""
    return hashlib.sha256("\0".join(content).encode(errors="replace")).hexdigest()[:32]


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
    by_hash: dict[str, int] = {}
    for row, chunk in enumerate(manifest.chunks):
        if chunk.hash:
            by_hash[chunk.hash] = row
        else:
            by_text[hash(chunk.content)] = row
        by_place.setdefault((chunk.slug, chunk.heading or ""), row)
    return VectorFile(
        model=model,
        posts=manifest.posts,
        matrix=matrix.reshape(manifest.count, manifest.dim),
        by_text=by_text,
        by_place=by_place,
        by_hash=by_hash,
        kept=frozenset(row for row in by_hash.values() if manifest.chunks[row].kept),
        edited=frozenset(row for row in by_hash.values() if manifest.chunks[row].slug),
    )


def write_vectors(
    folder: Path,
    locale: str,
    model: str,
    passages: Sequence[Passage],
    matrix: Matrix,
    runtime: Runtime | None = None,
    kept_hashes: Sequence[str] = (),
) -> None:
    """Replace a locale's index with one row for each passage, and then one for each of `kept_hashes`."""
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
    chunks += [_Chunk(slug="", title="", date=None, heading="", text="", hash=name, kept=True) for name in kept_hashes]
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
        _write_manifest(described, manifest)


def remove_unpublished_text(described: Path, published: Collection[Passage]) -> None:
    """Replace with a hash each text in an index's description that is not among `published`. Raises OSError.

    The vectors stay, so a text that returns needs no embedding, and an edited section still ranks by its old one.
    """
    try:
        manifest = _Manifest.model_validate_json(described.read_bytes())
    except (ValidationError, FileNotFoundError):
        return
    contents = set(map(content_of, published))
    places = {(passage.document.slug, passage.section.heading) for passage in published}

    def without_text(chunk: _Chunk) -> _Chunk:
        if not chunk.hash and chunk.content in contents:
            return chunk
        place = (chunk.slug, chunk.heading or "")
        slug, heading = place if place in places else ("", "")
        name = chunk.hash or content_hash(chunk.content)
        return _Chunk(slug=slug, title="", date=None, heading=heading, text="", hash=name, kept=chunk.kept)

    chunks = list(map(without_text, manifest.chunks))
    if chunks != manifest.chunks:
        _write_manifest(described, manifest.model_copy(update={"chunks": chunks}))


def _write_manifest(described: Path, manifest: _Manifest) -> None:
    with replacing(described) as file:
        # In pieces: `model_dump_json` would hold three more copies of the site's text, and keep one of them.
        for piece in json.JSONEncoder(ensure_ascii=False).iterencode(manifest.model_dump()):
            file.write(piece.encode())
