"""Finds what to quote for a follow-up: more of the text that was just quoted, and never the same sentences."""

from collections.abc import Sequence

from cloneapp.answering.events import Turn
from cloneapp.answering.quotes.evidence import Excerpt, excerpt, holds, is_within, quotable
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.documents import Passage, passages_of
from cloneapp.retrieval.query import words_of
from cloneapp.retrieval.search import Hit, Index

_CLEAR_LEAD = 0.01  # of the best section over the next, as a cosine
_MOST_SECTIONS = 12


def next_excerpt(reading: Reading, hits: Sequence[Hit], history: Sequence[Turn], index: Index) -> Excerpt | None:
    """The part not yet shown that clearly suits the follow-up, or None."""
    if reading.manner == "has_used":  # "Have you used it?" is about the person, not the text
        return None
    shown = " ".join(turn.answer for turn in history)
    sections = _sections_followed_up(reading, hits, history)
    excerpts = [excerpt(section, reading.subject, already_shown=shown) for section in sections]
    candidates = [one for one in excerpts if one and one.held == words_of(reading.subject)][:_MOST_SECTIONS]
    if not candidates:
        return None
    if reading.form == "more":
        return candidates[0]
    if not reading.subject:  # the opening only sets the scene
        candidates = [one for one in candidates if one.passage.section.heading] or candidates
    scores = {one: _suitability(one, reading, index) for one in candidates}
    best = max(scores, key=lambda one: scores[one])
    runner_up = max((scores[one] for one in scores if one != best), default=0.0)
    is_clear = bool(reading.subject) or scores[best] - runner_up >= _CLEAR_LEAD
    return best if scores[best] > 0 and is_clear else None


def _sections_followed_up(reading: Reading, hits: Sequence[Hit], history: Sequence[Turn]) -> Sequence[Passage]:
    """The sections of the document that was quoted. A post is preferred to the persona."""
    quoted = [hit.passage for hit in hits if _was_quoted(hit, history)]
    if not quoted:
        return []
    source = next((passage for passage in quoted if passage.document.kind == "post"), quoted[0])
    if source.document.kind in ("persona", "answer"):  # its other sections are on other subjects
        return [source] if reading.subject else []
    return passages_of(source.document)


def _was_quoted(hit: Hit, history: Sequence[Turn]) -> bool:
    """Whether the last turn quoted it; or any turn, if it holds the whole subject that is being followed up."""
    turns = history if hit.coverage == 1 else history[-1:]
    shown = " ".join(turn.answer for turn in turns)
    return any(is_within(sentence, shown) for sentence in quotable(hit.passage))


def _suitability(found: Excerpt, reading: Reading, index: Index) -> float:
    """How well an excerpt suits a follow-up: by the asking words in its heading, then by meaning. 0 for not at all."""
    heading = found.passage.section.heading
    terms = index.vocabulary.terms(reading.text, reading.locale)
    words_in_heading = len(holds(heading, terms, found.passage.document.locale))
    if not index.meanings:
        return words_in_heading + len(found.held)
    question, title, body = index.meanings.vectors([reading.text, heading or found.text, found.text])
    return words_in_heading + float(question @ (title + body)) / 2
