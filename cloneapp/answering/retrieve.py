"""Finds the passages for a question that has been read."""

from collections.abc import Sequence
from dataclasses import replace

from cloneapp.answering import examples
from cloneapp.answering.events import Question
from cloneapp.answering.reading import Reading
from cloneapp.answering.topics import find_facts
from cloneapp.corpus.documents import Document, Passage, list_passages
from cloneapp.retrieval.catalogue import build_catalogue
from cloneapp.retrieval.embedders import Meter
from cloneapp.retrieval.library import Library
from cloneapp.retrieval.search import Hit, Index

_DEEP = 300  # passages ranked, to find among them those of a given post
_MORE_OF_FIRST_PICK = 2
_MOST_MATCHES = 40
_OPEN_POST_FACTOR = 1.4
_CLOSE_SHARE = 0.6  # of the first hit's score
_MOST_POSTS, _MOST_POSTS_AFTER_PROFILE = 5, 2
_CONFIDENT_COVERAGE = 0.4  # of the question's subject, in one of the passages


def find_passages(
    question: Question, reading: Reading, library: Library, index: Index, meter: Meter | None
) -> list[Hit]:
    """Return the section that was asked for, the best sections of the picks, then what search finds."""
    settings, post = index.corpus.settings, question.post
    depth = _DEEP if reading.picks or post else settings.top_k
    found = library.search(index, reading.locale, reading.query, reading.terms, depth, meter)
    # Sharing a word with an answer is not asking for it.
    found = [hit for hit in found if hit.passage.document.kind != "unlisted" or hit.passage.document in reading.picks]
    if post and not reading.is_routed:
        found = _favour(post, found)
    leading = dict.fromkeys([*filter(None, [reading.passage]), *_best_sections(reading.picks, found)])
    by_passage = {hit.passage: hit for hit in found}
    hits = [replace(by_passage.get(passage) or Hit(passage, 0), score=1.0) for passage in leading]
    hits += [hit for hit in found[: settings.top_k] if hit.passage not in leading]
    hits = _add_persona_section(reading, hits[: settings.top_k], len(leading), index)
    if "opinion" not in settings.routes:
        hits = [hit for hit in hits if hit.passage.document.kind != "opinion"]
    return hits[: settings.top_k]


def find_uncatalogued(reading: Reading, library: Library, index: Index, meter: Meter | None) -> list[Document]:
    """Return the documents that best match the question, if the router's catalogue has no room for every title."""
    if not build_catalogue(index.corpus).left_out:
        return []
    found = library.search(index, reading.locale, reading.query, reading.terms, _DEEP, meter)
    return list(dict.fromkeys(hit.passage.document for hit in found))[:_MOST_MATCHES]


def keep_close(hits: Sequence[Hit]) -> list[Hit]:
    """Return the hits that are close enough to the first to be worth reading, from a few posts at most."""
    close = [hit for hit in hits if hit.score >= hits[0].score * _CLOSE_SHARE]
    posts = list(dict.fromkeys(hit.passage.document for hit in close if hit.passage.document.kind == "post"))
    is_led_by_profile = bool(close) and close[0].passage.document.kind in ("persona", "answer", "unlisted")
    left_out = posts[_MOST_POSTS_AFTER_PROFILE if is_led_by_profile else _MOST_POSTS :]
    return [hit for hit in close if hit.passage.document not in left_out]


def is_confident(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> bool:
    """Tell whether local search has probably found what the router will ask for."""
    if reading.picks or any(hit.coverage >= _CONFIDENT_COVERAGE for hit in keep_close(hits)):
        return True
    # The persona and the list of posts are in every prompt.
    usual = {*index.corpus.profile.phrases.topics, "latest", "digest", "goals", "cv"}
    return examples.find_likeliest(question.text, index) in usual


def describe(hits: Sequence[Hit]) -> list[dict[str, object]]:
    """Return the hits as `ask --explain` and the owner's pages show them."""
    close = keep_close(hits)
    return [
        {
            "path": hit.passage.document.path,
            "heading": hit.passage.section.heading,
            "score": round(hit.score, 3),
            "kept": hit in close,
        }
        for hit in hits
    ]


def _add_persona_section(reading: Reading, hits: list[Hit], picked: int, index: Index) -> list[Hit]:
    """Add the persona's section on the question's likeliest topic, which may share no word with it.

    It comes right after the `picked` hits if the question is one of the topic's examples, or else last.
    """
    topic = examples.find_likeliest(reading.query, index) if reading.query else ""
    facts = find_facts(topic, reading.locale, index) if topic in index.corpus.profile.phrases.topics else ()
    for fact in facts[:1]:
        for passage in list_passages(fact.passage.document):
            if passage.section.anchor == fact.passage.section.anchor:
                others = [hit for hit in hits if hit.passage != passage]
                if examples.find_same_topic(reading.query, index):
                    return [*others[:picked], Hit(passage, score=1.0), *others[picked:]]
                if len(others) == len(hits):
                    return [*hits[: max(index.corpus.settings.top_k - 1, 1)], Hit(passage, score=0.0)]
    return hits


def _favour(post: Document, hits: Sequence[Hit]) -> list[Hit]:
    """Move up the sections of the post that the visitor has open."""
    favoured = [
        replace(hit, score=hit.score * _OPEN_POST_FACTOR) if hit.passage.document.is_version_of(post) else hit
        for hit in hits
    ]
    if not any(hit.coverage for hit in hits):  # nothing holds its words, which may say "this post" in another language
        return [*(Hit(passage, score=1.0, coverage=1.0) for passage in list_passages(post)[:1]), *favoured]
    return sorted(favoured, key=lambda hit: -hit.score)


def _best_sections(picks: Sequence[Document], found: Sequence[Hit]) -> list[Passage]:
    """Return each pick's best section, then more of the first. Where search prefers none, the opening leads."""
    rankings = [
        list(dict.fromkeys([*(hit.passage for hit in found if hit.passage.document is pick), *list_passages(pick)]))
        for pick in picks
        if pick.sections
    ]
    if not rankings:
        return []
    return [*(ranking[0] for ranking in rankings), *rankings[0][1 : 1 + _MORE_OF_FIRST_PICK]]
