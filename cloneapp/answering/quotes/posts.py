"""Tells when a post or an opinion surely answers: it holds the subject, is about it, and is nearest in meaning."""

from collections.abc import Sequence

from cloneapp.answering.quotes.evidence import Excerpt, excerpt, holds, tags_hold
from cloneapp.answering.triage.examples import synonyms
from cloneapp.answering.triage.reading import Reading
from cloneapp.answering.triage.wording import only_asking
from cloneapp.corpus.documents import passages_of
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.languages.locales import common_words
from cloneapp.retrieval.query import words_of
from cloneapp.retrieval.search import Hit, Index

_AS_NEAR = 0.02  # a cosine this far under the best is still nearest in meaning
_SCRAP_TOKENS = 8
_ENOUGH_WORDS = 2  # to tell a subject without its common words


def sure_excerpts(reading: Reading, hits: Sequence[Hit], index: Index) -> list[Excerpt]:
    """The excerpts that surely answer, best first. All come from the first post or opinion among the hits."""
    writing = [hit for hit in hits if hit.passage.document.kind in ("post", "opinion")]
    if not writing or not reading.subject:
        return []
    document = writing[0].passage.document
    in_document = [hit for hit in writing if hit.passage.document is document]
    if _best_cosine(in_document) < _best_cosine(writing) - _AS_NEAR:
        return []
    # A post's best section can be all code, while its opening says what it is about.
    passages = dict.fromkeys([*(hit.passage for hit in in_document), passages_of(document)[0]])
    excerpts = [excerpt(passage, reading.subject) for passage in passages]
    telling = [one for one in excerpts if one and not _is_a_scrap(one.text)]
    sure = [one for one in telling if _is_about(one, reading) and _holds_the_subject(one, reading, index)]
    if _best_cosine(hits) <= 0:  # with no vectors, a text that names the subject beats one that only has the title
        sure.sort(key=lambda one: not holds(one.text, reading.subject, document.locale))
    if reading.manner == "why":
        sure.sort(key=lambda one: not index.corpus.profile.phrases.found("why", one.passage.section.heading))
    return sure


def _is_a_scrap(text: str) -> bool:
    """Whether it is a few words and no sentence, as when a section only introduces code or a quotation."""
    return estimate_tokens(text) < _SCRAP_TOKENS and not text.endswith(tuple(".!。！"))


def _best_cosine(hits: Sequence[Hit]) -> float:
    return max(hit.similarity or 0.0 for hit in hits)


def _is_about(found: Excerpt, reading: Reading) -> bool:
    """Whether enough of the subject is in the titles. A question about the person needs more than one about a thing.

    A post with "old" in its title does not give its author's age, nor does one on a disease say that they have it.
    """
    document = found.passage.document
    if not found.in_titles:
        return False
    if document.kind == "opinion" or reading.manner not in ("has_used", "open", "yes_no"):
        return True
    subject = words_of(reading.subject)
    if len(subject) == 1:
        is_a_name = reading.subject[0].name or bool(tags_hold(document, reading.subject))
        return reading.route == "opinion" or (is_a_name and reading.manner != "yes_no")
    has_name_in_titles = any(term.name for term in reading.subject if term.word in found.in_titles)
    if reading.manner == "open" or (reading.manner == "has_used" and has_name_in_titles):
        return True
    return len(found.in_titles) > len(subject) / 2


def _holds_the_subject(found: Excerpt, reading: Reading, index: Index) -> bool:
    """Whether every name is there. Common words may be absent, and one that only asks or has a synonym in a title."""
    names = words_of(term for term in reading.subject if term.name)
    missing = words_of(reading.subject) - found.held
    if len(found.held) >= _ENOUGH_WORDS:
        missing -= common_words(reading.language) - names
    if not missing:
        return True
    if len(missing) > 1 or not found.held or missing & names:
        return False
    titles = index.vocabulary.terms(found.passage.label, found.passage.document.locale, correct=False)
    title_words = words_of(term for term in titles if term.subject)
    return bool(only_asking(missing, reading.locale, index) or synonyms(missing, title_words, index.meanings))
