"""BM25 over sets of documents that can be rebuilt apart and still score on one scale."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from cloneapp.corpus.documents import Document, Passage, passages_of
from cloneapp.retrieval.term_table import TermTable, term_key, updated_table

Scores = NDArray[np.float32]
_K1, _B = 1.2, 0.6


class Postings:
    """For each term, the passages that hold it and how strongly."""

    def __init__(self, documents: Sequence[Document], before: TermTable | None = None) -> None:
        """A document that `before` has counted is not tokenized again."""
        self.table = updated_table(before or TermTable(), documents)
        self.passages: list[Passage] = [passage for document in documents for passage in passages_of(document)]
        lengths = self.table.lengths.astype(np.float32)
        mean_length = float(lengths.sum()) / (len(lengths) or 1)
        self._damping = _K1 * (1 - _B + _B * lengths / max(mean_length, 1))

    def frequencies(self, terms: Sequence[str]) -> NDArray[np.int64]:
        """How many passages hold each term."""
        table = self.table
        if not len(table.keys):
            return np.zeros(len(terms), np.int64)
        keys = np.array([term_key(term) for term in terms], np.int64)
        at = np.minimum(np.searchsorted(table.keys, keys), len(table.keys) - 1)
        return np.where(table.keys[at] == keys, table.starts[at + 1] - table.starts[at], 0)

    def raise_strengths(self, term: str, strengths: Scores) -> None:
        """Raise `strengths` to the term's saturated frequency, between 0 and 1, in each passage."""
        table, key = self.table, term_key(term)
        at = int(table.keys.searchsorted(key))
        if at < len(table.keys) and table.keys[at] == key:
            span = slice(table.starts[at], table.starts[at + 1])
            rows, counts = table.rows[span], table.counts[span]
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
                part.raise_strengths(spelling, strengths[start : start + len(part.passages)])
                start += len(part.passages)
        return strengths

    def rarity(self, frequency: int) -> float:
        """BM25's weight for a term that `frequency` passages hold."""
        return math.log(1 + (len(self.passages) - frequency + 0.5) / (frequency + 0.5))
