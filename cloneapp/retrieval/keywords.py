"""BM25 over sets of documents that can be rebuilt apart and still score on one scale."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cloneapp.corpus.documents import Document, Passage, passages_of
from cloneapp.retrieval.terms import tokenize

Scores = NDArray[np.float32]
_K1, _B = 1.2, 0.6
_TITLE_WEIGHT = 3


@dataclass(frozen=True, slots=True)
class _Counted:
    """One document's terms, kept so that an edit to another document does not tokenize it again."""

    keys: NDArray[np.int64]  # hashes: a vocabulary of strings would outweigh the index
    counts: NDArray[np.uint8]
    sizes: tuple[int, ...]  # distinct terms in each section
    lengths: tuple[int, ...]


def _count(document: Document) -> _Counted:
    filed_as = re.sub(r"[\d_]|\bindex$", " ", " ".join(document.work.split("/")[-2:]))
    if document.kind != "post":
        filed_as = ""
    topics = " ".join((*document.tags, *document.categories, filed_as))
    shared = tokenize(document.title, document.locale) * _TITLE_WEIGHT + tokenize(topics, document.locale)
    keys: list[int] = []
    counts: list[int] = []
    sizes, lengths = [], []
    for index, section in enumerate(document.sections):
        summary = document.excerpt if not index and document.excerpt[:20] not in section.text else ""
        terms = shared + tokenize(f"{section.heading} {summary} {section.text}", document.locale)
        counted = Counter(terms)
        keys += map(hash, counted)
        counts += counted.values()
        sizes.append(len(counted))
        lengths.append(len(terms))
    capped = np.minimum(counts, 255).astype(np.uint8)
    return _Counted(np.array(keys, np.int64), capped, tuple(sizes), tuple(lengths))


class Postings:
    """For each term, the passages that hold it and how strongly."""

    _counted: Mapping[int, tuple[object, _Counted]]

    def __init__(self, documents: Sequence[Document], before: "Postings | None" = None) -> None:
        known = before._counted if before else {}
        # By the identity of its sections: a post that was not read again still has the same ones.
        self._counted = {id(d.sections): known.get(id(d.sections)) or (d.sections, _count(d)) for d in documents}
        counted = [self._counted[id(document.sections)][1] for document in documents]
        self.passages: list[Passage] = [passage for document in documents for passage in passages_of(document)]

        keys = np.concatenate([np.empty(0, np.int64), *(c.keys for c in counted)])
        order = np.argsort(keys)
        keys = keys[order]
        starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)])
        self._keys, self._starts = keys[starts], np.append(starts, len(keys))
        del keys
        sizes = np.array([size for c in counted for size in c.sizes], np.int64)
        self._rows = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[order]
        self._counts = np.concatenate([np.empty(0, np.uint8), *(c.counts for c in counted)])[order]
        lengths = np.array([length for c in counted for length in c.lengths], np.float32)
        self._damping = _K1 * (1 - _B + _B * lengths / max(float(lengths.sum()) / (len(lengths) or 1), 1))

    def frequencies(self, terms: Sequence[str]) -> NDArray[np.int64]:
        """How many passages hold each term."""
        if not len(self._keys):
            return np.zeros(len(terms), np.int64)
        keys = np.array([hash(term) for term in terms], np.int64)
        at = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[at] == keys, self._starts[at + 1] - self._starts[at], 0)

    def mark(self, term: str, strengths: Scores) -> None:
        """Raise `strengths` to the term's saturated frequency, between 0 and 1, in each passage."""
        at = int(self._keys.searchsorted(hash(term)))
        if at < len(self._keys) and self._keys[at] == hash(term):
            span = slice(self._starts[at], self._starts[at + 1])
            rows, counts = self._rows[span], self._counts[span]
            strengths[rows] = np.maximum(strengths[rows], counts / (counts + self._damping[rows]))


class Keywords:
    """Several sets of postings as one index: a persona edit does not wait for the posts' rebuild."""

    def __init__(self, *parts: Postings) -> None:
        self._parts = parts
        self.passages = [passage for part in parts for passage in part.passages]

    def frequencies(self, terms: Sequence[str]) -> NDArray[np.int64]:
        """How many passages hold each term."""
        return sum((part.frequencies(terms) for part in self._parts), np.zeros(len(terms), np.int64))

    def strengths(self, spellings: Iterable[str]) -> Scores:
        """For each passage, how strongly it holds any of a term's spellings, from 0 to 1."""
        strengths = np.zeros(len(self.passages), np.float32)
        for spelling in spellings:
            start = 0
            for part in self._parts:
                part.mark(spelling, strengths[start : start + len(part.passages)])
                start += len(part.passages)
        return strengths

    def rarity(self, frequency: int) -> float:
        """BM25's weight for a term that `frequency` passages hold."""
        return math.log(1 + (len(self.passages) - frequency + 0.5) / (frequency + 0.5))
