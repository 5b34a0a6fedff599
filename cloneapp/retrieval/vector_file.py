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
from cloneapp.files import open_atomic

Matrix = NDArray[np.float32]
Runtime = Literal["service", "local", "fastembed"]
Content = tuple[str, str, str]  # all that a row is made from: a title, a heading and a text
_ROW_TYPE = "<f4"


@dataclass(frozen=True)
class EmbeddingModel:
    """A model's name and what runs it. An index file need not record the runtime."""

    name: str
    runtime: Runtime | None = None

    @property
    def is_retired(self) -> bool:
        """Whether only earlier releases could run it. Its index still opens, and is then built again."""
        return self.runtime == "fastembed"


class BadIndex(Exception):
    """A locale's index files are missing, damaged or not a pair."""

    def __init__(self, message: str, model: EmbeddingModel | None = None) -> None:
        super().__init__(message)
        self.model = model  # when the manifest can still be read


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
    by_hash: dict[str, int]  # the rows whose text has been removed, by `hash_content`
    kept: frozenset[int]  # those of them that the last build kept
    edited: frozenset[int]  # those of them whose section is still published, with another text

    @property
    def slugs(self) -> set[str]:
        return {slug for slug, _ in self.by_place}

    def find_exact_row(self, passage: Passage) -> int | None:
        """Return the row that was made from exactly this text, if any."""
        row = self.by_text.get(hash(get_content(passage)))
        if row is None and self.by_hash:
            return self.by_hash.get(hash_content(get_content(passage)))
        return row

    def row(self, passage: Passage) -> int | None:
        """Return the passage's row, or else that of its section before an edit.

        The old vector only ranks the passage; the text that is shown is always the current one.
        """
        exact = self.find_exact_row(passage)
        return exact if exact is not None else self.by_place.get((passage.document.slug, passage.section.heading))


def get_content(passage: Passage) -> Content:
    """Return all that a passage's vector is made from."""
    return passage.document.title, passage.section.heading, passage.text


def hash_content(content: Content) -> str:
    """Return the name under which a vector is kept without its text."""
    return hashlib.sha256("\0".join(content).encode(errors="replace")).hexdigest()[:32]


def locate_files(folder: Path, locale: str) -> tuple[Path, Path]:
    """Return the paths of a locale's manifest and of its matrix."""
    return folder / f"{locale}.json", folder / f"{locale}.bin"


def read_vectors(folder: Path, locale: str) -> VectorFile:
    """Map a locale's index. Raises BadIndex."""
    manifest_file, matrix_file = locate_files(folder, locale)
    model = None
    try:
        manifest = _Manifest.model_validate_json(manifest_file.read_bytes())
        model = EmbeddingModel(manifest.model, manifest.runtime)
        matrix = np.asarray(np.memmap(matrix_file, _ROW_TYPE, "r")) if manifest.count else np.empty(0, _ROW_TYPE)
    except ValidationError:
        raise BadIndex(f"{manifest_file.name} is not an index") from None
    except (OSError, ValueError) as error:
        message = f"{matrix_file.name} or {manifest_file.name} is missing or cut ({type(error).__name__})"
        raise BadIndex(message, model) from None
    is_whole = (
        manifest.dim > 0 and len(matrix) == manifest.count * manifest.dim and len(manifest.chunks) == manifest.count
    )
    if not is_whole or manifest.crc32 not in (None, zlib.crc32(matrix.data)):
        raise BadIndex(f"{matrix_file.name} does not match {manifest_file.name}", model)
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
    manifest_file, matrix_file = locate_files(folder, locale)
    # The manifest is replaced first, since its checksum guards the pair. A rename leaves
    # the old file whole for the workers that have it mapped.
    with open_atomic(matrix_file) as output:
        output.write(data)
        output.flush()
        _write_manifest(manifest_file, manifest)


def remove_unpublished_text(manifest_file: Path, published: Collection[Passage]) -> None:
    """Replace with a hash each text in an index's manifest that is not among `published`. Raises OSError.

    The vectors stay, so a text that returns needs no embedding, and an edited section still ranks by its old one.
    """
    try:
        manifest = _Manifest.model_validate_json(manifest_file.read_bytes())
    except (ValidationError, FileNotFoundError):
        return
    contents = set(map(get_content, published))
    places = {(passage.document.slug, passage.section.heading) for passage in published}

    def redact(chunk: _Chunk) -> _Chunk:
        if not chunk.hash and chunk.content in contents:
            return chunk
        place = (chunk.slug, chunk.heading or "")
        slug, heading = place if place in places else ("", "")
        name = chunk.hash or hash_content(chunk.content)
        return _Chunk(slug=slug, title="", date=None, heading=heading, text="", hash=name, kept=chunk.kept)

    chunks = list(map(redact, manifest.chunks))
    if chunks != manifest.chunks:
        _write_manifest(manifest_file, manifest.model_copy(update={"chunks": chunks}))


def _write_manifest(manifest_file: Path, manifest: _Manifest) -> None:
    with open_atomic(manifest_file) as file:
        # In pieces: `model_dump_json` would hold three more copies of the site's text, and keep one of them.
        for piece in json.JSONEncoder(ensure_ascii=False).iterencode(manifest.model_dump()):
            file.write(piece.encode())
