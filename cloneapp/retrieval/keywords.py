"""The keyword index: an inverted index held in arrays, updated one document at a time, and scored with BM25."""

import hashlib
import itertools
import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from cloneapp.corpus.documents import Document, Passage, list_passages
from cloneapp.retrieval.terms import tokenize

_TITLE_WEIGHT = 3
_MOST_COUNTED = 255  # of one term in one passage
_GONE = -1  # in place of a row
Scores = NDArray[np.float32]
_K1, _B = 1.2, 0.6  # BM25's saturation of a term's frequency, and its normalisation by length


@dataclass(frozen=True, eq=False)
class TermTable:
    """An inverted index. The sections of `documents` are its rows, numbered in order.

    The term `keys[n]` is in the passages `rows[starts[n]:starts[n + 1]]`, as often as that stretch of `counts` says.
    """

    documents: Sequence[Document] = ()
    keys: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))  # sorted
    starts: NDArray[np.int64] = field(default_factory=lambda: np.zeros(1, np.int64))
    rows: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    counts: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))
    lengths: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))  # of each row, in terms


def hash_term(term: str) -> int:
    """Return a 64-bit hash that is the same in every process. The terms as strings would outweigh the index."""
    digest = hashlib.blake2b(term.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def update_table(before: TermTable, documents: Sequence[Document]) -> TermTable:
    """Return a table of exactly `documents`. Only those that `before` lacks are tokenized."""
    old_first_rows = {_identify(document): row for row, document in _enumerate_first_rows(before.documents)}
    new_rows = np.full(len(before.lengths), _GONE, np.int32)  # by old row
    uncounted = []
    for row, document in _enumerate_first_rows(documents):
        old_row, size = old_first_rows.pop(_identify(document), None), len(document.sections)
        if old_row is None:
            uncounted.append((row, document))
        else:
            new_rows[old_row : old_row + size] = range(row, row + size)
    if not uncounted and np.array_equal(new_rows, np.arange(len(new_rows))):
        return replace(before, documents=documents)
    row_count = sum(len(document.sections) for document in documents)
    table = _merge_tables(_renumber_rows(before, new_rows, row_count), _count_terms(uncounted, row_count))
    return replace(table, documents=documents)


def _identify(document: Document) -> tuple[int, str]:
    """Return a key that stays the same for as long as a document's terms do.

    A post that was not read again keeps the same `sections` object, but another post can change its translation key.
    """
    return id(document.sections), document.translation_key


def _enumerate_first_rows(documents: Sequence[Document]) -> Iterator[tuple[int, Document]]:
    row = 0
    for document in documents:
        yield row, document
        row += len(document.sections)


def _tokenize_sections(document: Document) -> Iterator[list[str]]:
    """Yield each section's terms, with those of the document's title, tags and file name."""
    filed_as = ""
    if document.kind == "post":
        folder_and_name = " ".join(document.translation_key.split("/")[-2:])
        filed_as = re.sub(r"[\d_]|\bindex$", " ", folder_and_name)
    topics = " ".join((*document.tags, *document.categories, filed_as))
    shared = tokenize(document.title, document.locale) * _TITLE_WEIGHT + tokenize(topics, document.locale)
    for number, section in enumerate(document.sections):
        excerpt_adds_words = number == 0 and document.excerpt[:20] not in section.text
        summary = document.excerpt if excerpt_adds_words else ""
        yield shared + tokenize(f"{section.heading} {summary} {section.text}", document.locale)


def _count_terms(documents: Sequence[tuple[int, Document]], row_count: int) -> TermTable:
    """Return a table of `row_count` rows that holds only these documents, each given with its first row."""
    numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)  # each term's, so that it is hashed once
    all_numbers, all_counts = array("i"), array("i")
    distinct_terms, lengths = np.zeros(row_count, np.int32), np.zeros(row_count, np.int32)
    for first_row, document in documents:
        for row, terms in enumerate(_tokenize_sections(document), first_row):
            counted = Counter(terms)
            all_numbers.fromlist([numbers[term] for term in counted])
            all_counts.fromlist(list(counted.values()))
            distinct_terms[row], lengths[row] = len(counted), len(terms)
    keys, places = np.unique(np.fromiter(map(hash_term, numbers), np.int64), return_inverse=True)
    all_places = places.astype(np.int32)[np.frombuffer(all_numbers, np.intc)]  # of each entry's term, in `keys`
    counts = np.minimum(all_counts, _MOST_COUNTED).astype(np.uint8)
    del numbers, all_numbers, all_counts  # the sorting is the peak of a start's memory
    starts = np.append(0, np.cumsum(np.bincount(all_places)))
    order = np.argsort(all_places)
    return TermTable(
        keys=keys,
        starts=starts,
        rows=np.repeat(np.arange(row_count, dtype=np.int32), distinct_terms)[order],
        counts=counts[order],
        lengths=lengths,
    )


def _renumber_rows(table: TermTable, new_rows: NDArray[np.int32], row_count: int) -> TermTable:
    """Return the table with each row under its new number, less the removed rows and the terms only they held."""
    lengths = np.zeros(row_count, np.int32)
    lengths[new_rows[new_rows != _GONE]] = table.lengths[new_rows != _GONE]
    rows = new_rows[table.rows]
    is_kept = rows != _GONE
    starts = table.starts - np.searchsorted(np.flatnonzero(~is_kept), table.starts)
    is_still_held = np.diff(starts) > 0
    return TermTable(
        keys=table.keys[is_still_held],
        starts=np.append(starts[:-1][is_still_held], starts[-1]),
        rows=rows[is_kept],
        counts=table.counts[is_kept],
        lengths=lengths,
    )


def _merge_tables(old: TermTable, new: TermTable) -> TermTable:
    """Merge two tables that fill different rows."""
    if not len(old.keys):
        return new
    keys = np.union1d(old.keys, new.keys)
    places = np.repeat(old.starts[np.searchsorted(old.keys, new.keys)], np.diff(new.starts))
    starts = old.starts[np.searchsorted(old.keys, keys)] + new.starts[np.searchsorted(new.keys, keys)]
    return TermTable(
        keys=keys,
        starts=np.append(starts, len(old.rows) + len(new.rows)),
        rows=np.insert(old.rows, places, new.rows),
        counts=np.insert(old.counts, places, new.counts),
        lengths=old.lengths + new.lengths,
    )


class Postings:
    """For each term, the passages that hold it and how strongly."""

    def __init__(self, documents: Sequence[Document], before: TermTable | None = None) -> None:
        """Index the documents. One that `before` has counted is not tokenized again."""
        self.table = update_table(before or TermTable(), documents)
        self.passages: list[Passage] = [passage for document in documents for passage in list_passages(document)]
        lengths = self.table.lengths.astype(np.float32)
        mean_length = float(lengths.sum()) / (len(lengths) or 1)
        self._damping = _K1 * (1 - _B + _B * lengths / max(mean_length, 1))

    def frequencies(self, terms: Sequence[str]) -> NDArray[np.int64]:
        """Return how many passages hold each term."""
        table = self.table
        if not len(table.keys):
            return np.zeros(len(terms), np.int64)
        keys = np.array([hash_term(term) for term in terms], np.int64)
        at = np.minimum(np.searchsorted(table.keys, keys), len(table.keys) - 1)
        return np.where(table.keys[at] == keys, table.starts[at + 1] - table.starts[at], 0)

    def merge_strengths(self, term: str, strengths: Scores) -> None:
        """Raise each passage's value in `strengths` to the term's saturated frequency there, from 0 to 1."""
        table, key = self.table, hash_term(term)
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
        """Return how many passages hold each term."""
        return sum((part.frequencies(terms) for part in self._parts), np.zeros(len(terms), np.int64))

    def strengths(self, spellings: Iterable[str]) -> Scores:
        """Return how strongly each passage holds any of a term's spellings, from 0 to 1."""
        strengths = np.zeros(len(self.passages), np.float32)
        for spelling in spellings:
            start = 0
            for part in self._parts:
                part.merge_strengths(spelling, strengths[start : start + len(part.passages)])
                start += len(part.passages)
        return strengths

    def rarity(self, frequency: int) -> float:
        """Return BM25's inverse document frequency for a term that `frequency` passages hold."""
        return math.log(1 + (len(self.passages) - frequency + 0.5) / (frequency + 0.5))
