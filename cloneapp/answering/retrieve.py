"""Finds the passages for a question that has been read."""

from collections.abc import Sequence

from cloneapp.answering.quotes.picking import known_passages
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.documents import Document, Passage, passages_of
from cloneapp.retrieval.catalogue import catalogue_of
from cloneapp.retrieval.embedders import Meter
from cloneapp.retrieval.library import Library
from cloneapp.retrieval.search import Hit, Index

_DEEP = 300  # passages ranked, to find among them those of a given post
_MORE_OF_FIRST_PICK = 2
_MOST_MATCHES = 40


def passages(reading: Reading, library: Library, index: Index, meter: Meter | None) -> list[Hit]:
    """The passage asked for, the best sections of the router's picks, those known to answer, then what search finds."""
    settings = index.corpus.settings
    depth = _DEEP if reading.picks else settings.top_k
    found = library.search(index, reading.locale, reading.query, reading.terms, depth, meter)
    named = [reading.named] if reading.named else []
    leading = dict.fromkeys([*named, *_best_sections(reading.picks, found), *known_passages(reading, index)])
    hits = [Hit(passage, score=1.0, coverage=1.0) for passage in leading]
    hits += [hit for hit in found[: settings.top_k] if hit.passage not in leading]
    if "opinion" not in settings.routes:
        hits = [hit for hit in hits if hit.passage.document.kind != "opinion"]
    return hits[: settings.top_k]


def matches_for_router(reading: Reading, library: Library, index: Index, meter: Meter | None) -> list[Document]:
    """The documents that best match the question, if the catalogue has no room for every title."""
    if not catalogue_of(index.corpus).left_out:
        return []
    found = library.search(index, reading.locale, reading.query, reading.terms, _DEEP, meter)
    return list(dict.fromkeys(hit.passage.document for hit in found))[:_MOST_MATCHES]


def describe(hits: Sequence[Hit], kept: Sequence[Hit]) -> list[dict[str, object]]:
    """The hits as `ask --explain` and the owner's pages show them."""
    return [
        {
            "path": hit.passage.document.path,
            "heading": hit.passage.section.heading,
            "score": round(hit.score, 3),
            "kept": hit in kept,
        }
        for hit in hits
    ]


def _best_sections(picks: Sequence[Document], found: Sequence[Hit]) -> list[Passage]:
    """Each pick's best section, then more of the first. Where search prefers none, a post's opening stands for it."""
    rankings = [
        [hit.passage for hit in found if hit.passage.document is pick] or passages_of(pick)
        for pick in picks
        if pick.sections
    ]
    if not rankings:
        return []
    return [*(ranking[0] for ranking in rankings), *rankings[0][1 : 1 + _MORE_OF_FIRST_PICK]]
