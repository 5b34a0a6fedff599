"""Counts the terms of passages into arrays, and updates the arrays when only some documents have changed."""

import hashlib
import itertools
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from cloneapp.corpus.documents import Document
from cloneapp.retrieval.terms import tokenize

_TITLE_WEIGHT = 3
_MOST_COUNTED = 255  # of one term in one passage
_GONE = -1  # in place of a row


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


def term_key(term: str) -> int:
    """A 64-bit hash that is the same in every process. A vocabulary of strings would outweigh the index."""
    digest = hashlib.blake2b(term.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def updated_table(before: TermTable, documents: Sequence[Document]) -> TermTable:
    """The table of `documents`, and of nothing else. Only those that `before` lacks are tokenized."""
    old_first_rows = {_identity(document): row for row, document in _with_first_rows(before.documents)}
    new_rows = np.full(len(before.lengths), _GONE, np.int32)  # by old row
    uncounted = []
    for row, document in _with_first_rows(documents):
        old_row, size = old_first_rows.pop(_identity(document), None), len(document.sections)
        if old_row is None:
            uncounted.append((row, document))
        else:
            new_rows[old_row : old_row + size] = range(row, row + size)
    if not uncounted and np.array_equal(new_rows, np.arange(len(new_rows))):
        return replace(before, documents=documents)
    row_count = sum(len(document.sections) for document in documents)
    table = _merged(_renumbered(before, new_rows, row_count), _counted(uncounted, row_count))
    return replace(table, documents=documents)


def _identity(document: Document) -> tuple[int, str]:
    """A post that was not read again keeps the very same sections. Another post can change its translation key."""
    return id(document.sections), document.translation_key


def _with_first_rows(documents: Sequence[Document]) -> Iterator[tuple[int, Document]]:
    row = 0
    for document in documents:
        yield row, document
        row += len(document.sections)


def _terms_by_section(document: Document) -> Iterator[list[str]]:
    """Each section's terms, with those of the document's title, tags and file name."""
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


def _counted(documents: Sequence[tuple[int, Document]], row_count: int) -> TermTable:
    """A table of `row_count` rows that holds only these documents, each given with its first row."""
    numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)  # each term's, so that it is hashed once
    all_numbers, all_counts = array("i"), array("i")
    distinct_terms, lengths = np.zeros(row_count, np.int32), np.zeros(row_count, np.int32)
    for first_row, document in documents:
        for row, terms in enumerate(_terms_by_section(document), first_row):
            counted = Counter(terms)
            all_numbers.fromlist([numbers[term] for term in counted])
            all_counts.fromlist(list(counted.values()))
            distinct_terms[row], lengths[row] = len(counted), len(terms)
    keys, places = np.unique(np.fromiter(map(term_key, numbers), np.int64), return_inverse=True)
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


def _renumbered(table: TermTable, new_rows: NDArray[np.int32], row_count: int) -> TermTable:
    """The table with each row under its new number, and without the rows that are gone or their terms."""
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


def _merged(old: TermTable, new: TermTable) -> TermTable:
    """Two tables that fill different rows, as one."""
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
