"""Ranks one snapshot's passages, fusing keyword and vector scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.embedders import USUAL_MIN_SIMILARITY
from cloneapp.retrieval.keywords import Keywords, Scores
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.local.embedding_cache import EmbeddingCache
from cloneapp.retrieval.query import Term, Vocabulary
from cloneapp.retrieval.site_vectors import SiteVectors
from cloneapp.retrieval.vector_file import Matrix, VectorFile

_DOCUMENT_SHARE = 0.15  # of a keyword score: what the whole post holds, against the section alone
_VECTOR_SHARE = (0.3, 0.85)  # when a passage holds the whole question, and when none holds any of it
_FUSION_POWER = 3  # above 1, a passage that is first by one measure beats one that is middling by both
_LEAST_COVERAGE = 0.6  # of the subject, for a post to be about it
_LEAST_SCORE_SHARE = 0.1  # of the best score


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage that a search found, and how well it matches."""

    passage: Passage
    score: float  # from 0 to 1, and comparable only within one search
    coverage: float = 0.0  # how much of the question's subject the passage holds, from 0 to 1
    similarity: float | None = None  # the cosine with the question, when both have a vector


@dataclass(frozen=True)
class _VectorRows:
    """Pairs each passage that has a vector with its row in one file."""

    matrix: Matrix
    in_file: NDArray[np.intp]
    in_index: NDArray[np.intp]


class Index:
    """One snapshot of the writing, ready to search."""

    def __init__(self, corpus: Corpus, keywords: Keywords, site_vectors: SiteVectors) -> None:
        self.corpus, self.keywords, self.site_vectors = corpus, keywords, site_vectors
        self.vectors = site_vectors.files
        self.passages = keywords.passages
        documents = (*corpus.profile.quotable, *corpus.blog.posts)
        # In the order of `passages`, of which each document has `_sizes` from its place in `_starts`.
        self._documents = [document for document in documents if document.sections]
        self._sizes = np.array([len(document.sections) for document in self._documents], np.intp)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self.vocabulary = Vocabulary(corpus.locales, {document.locale for document in self._documents}, keywords)
        self._visible = {locale: self._mask_visible(locale) for locale in corpus.locales}
        self._vector_rows = [self._match_rows(locale, file) for locale, file in self.vectors.items()]

    @property
    def embedding_cache(self) -> EmbeddingCache | None:
        """Vectors for short texts. None unless the site's model is the local one, and is on this machine."""
        embedder = self.site_vectors.embedder
        return embedder.embedding_cache if isinstance(embedder, LocalEmbedder) else None

    @property
    def min_similarity(self) -> float:
        """The cosine under which meaning alone finds nothing: the owner's, or else the model's own."""
        if self.corpus.settings.min_similarity is not None:
            return self.corpus.settings.min_similarity
        return self.site_vectors.embedder.min_similarity if self.site_vectors.embedder else USUAL_MIN_SIMILARITY

    def _mask_visible(self, locale: str) -> NDArray[np.bool_]:
        """Return, for each passage, whether it is in the version of its text that a reader of `locale` gets."""
        shown = set(self.corpus.for_reader(self._documents, locale))
        return np.repeat(np.array([document in shown for document in self._documents], bool), self._sizes)

    def _match_rows(self, locale: str, file: VectorFile) -> _VectorRows:
        in_file, in_index = [], []
        for at, passage in enumerate(self.passages):
            if passage.document.locale == locale and (row := file.row(passage)) is not None:
                in_file.append(row)
                in_index.append(at)
        return _VectorRows(file.matrix, np.array(in_file, np.intp), np.array(in_index, np.intp))

    def rank(self, locale: str, terms: Sequence[Term], k: int, vector: Matrix | None = None) -> list[Hit]:
        """Return up to `k` passages, best first, from documents that hold a subject word or are near in meaning."""
        if not self.passages:
            return []
        visible = self._visible[locale]
        scores, coverage = self._score_keywords(terms, visible)
        on_subject = coverage if any(term.subject for term in terms) else scores
        relevant = np.repeat(np.maximum.reduceat(on_subject, self._starts) > 0, self._sizes)
        similarity = None if vector is None else self._score_vectors(vector, visible)
        if similarity is not None and not np.isnan(similarity).all():
            scores = _fuse(scores, similarity, best_coverage=float(coverage.max()))
            relevant |= similarity >= self.min_similarity
        scores = scores * relevant
        candidates = np.flatnonzero(scores > scores.max() * _LEAST_SCORE_SHARE)
        if len(candidates) > k:
            candidates = np.sort(candidates[np.argpartition(-scores[candidates], k)[:k]])
        return [
            Hit(
                passage=self.passages[at],
                score=float(scores[at]),
                coverage=float(coverage[at]),
                similarity=None if similarity is None or np.isnan(similarity[at]) else float(similarity[at]),
            )
            for at in candidates[np.argsort(-scores[candidates], kind="stable")]
        ]

    def find_matching_posts(self, locale: str, terms: Sequence[Term]) -> list[Document]:
        """Return every post that holds most of the question's subject, best first."""
        if not self.passages:
            return []
        scores, coverage = self._score_keywords([term for term in terms if term.subject], self._visible[locale])
        best = np.maximum.reduceat(scores * (coverage > _LEAST_COVERAGE), self._starts)
        ranked = (self._documents[at] for at in np.argsort(-best, kind="stable")[: np.count_nonzero(best)])
        return [document for document in ranked if document.kind == "post" and document not in self.corpus.blog.pages]

    def _score_keywords(self, terms: Sequence[Term], visible: NDArray[np.bool_]) -> tuple[Scores, Scores]:
        """Return each passage's keyword score as a share of the best, and how much of the subject it covers."""
        scores = np.zeros(len(self.passages), np.float32)
        covered = np.zeros_like(scores)
        by_document = np.zeros(len(self._documents), np.float32)
        subject_weight = 0.0
        for term in terms:
            strengths = self.keywords.strengths(term.spellings)
            held = strengths > 0
            weight = term.weight * self.keywords.rarity(int(np.count_nonzero(held)))
            scores += weight * strengths
            by_document += weight * np.maximum.reduceat(strengths, self._starts)
            if term.subject:
                covered += np.float32(weight) * held
                subject_weight += weight
        scores += _DOCUMENT_SHARE * (np.repeat(by_document, self._sizes) - scores)
        scores *= visible
        return scores / np.float32(scores.max() or 1), covered * visible / np.float32(subject_weight or 1)

    def _score_vectors(self, vector: Matrix, visible: NDArray[np.bool_]) -> Scores:
        """Return each passage's cosine with `vector`, or NaN for one that has no vector or is not visible."""
        similarity = np.full(len(self.passages), np.nan, np.float32)
        for rows in self._vector_rows:
            if rows.matrix.shape[1] == len(vector):
                similarity[rows.in_index] = (rows.matrix @ vector)[rows.in_file]
        similarity[~visible] = np.nan
        return similarity


def _fuse(keyword_scores: Scores, similarity: Scores, best_coverage: float) -> Scores:
    """Combine the two scores by a weighted power mean. A passage with no vector keeps its keyword score."""
    best, usual = float(np.nanmax(similarity)), float(np.nanmean(similarity))
    # Each model has its own range of cosines, so they are placed between the site's mean and its best.
    closeness = np.clip((similarity - usual) / (best - usual), 0, 1) if best > usual else np.ones_like(similarity)
    share = float(np.interp(1 - best_coverage, (0, 1), _VECTOR_SHARE))
    mean = ((1 - share) * keyword_scores**_FUSION_POWER + share * closeness**_FUSION_POWER) ** (1 / _FUSION_POWER)
    return np.where(np.isnan(similarity), keyword_scores, mean)
