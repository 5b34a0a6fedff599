"""Tells, by meaning and so in any language, whether a text says "this post", and whether it asks for a summary."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from cloneapp.answering.triage import wording
from cloneapp.answering.triage.examples import words_in_examples
from cloneapp.retrieval.local.meanings import Meanings
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import UNSPACED
from cloneapp.retrieval.vector_file import Matrix

# What to compare with: a meaning, and its neighbours that the local model puts close to it.
_THIS_POST = ("this post", "this article", "this page")
_OTHER_THINGS = ("this site", "this job", "this position", "this is", "the post", "which post", "these posts")
_SUMMARY = ("What is this post about?", "Summarize this post", "Summarize", "What are the main points?")
_DETAILS = ("Who wrote this post?", "When was it written?", "Why write this post?", "How does this post end?")
_LIKE_THIS_POST = 0.89  # a cosine
_SEARCHED_CHARS = 160  # of a question, since each of its pieces costs a vector
_SEARCHED_UNSPACED_CHARS = 20  # fewer, since each character starts several pieces
_UNSPACED_SIZES = (3, 4, 5)  # characters


def without_mention(text: str, locale: str, index: Index) -> str | None:
    """The text without the words that say "this post". None if it has no such words."""
    for strings in index.corpus.profile.locales.values():
        label = re.escape(strings.say("this_post"))
        rest, count = re.subn(rf"(?<![a-z]){label}(?![a-z])", " ", text, flags=re.IGNORECASE)
        if count:
            return rest
    pieces = list(dict.fromkeys(_pieces(text[:_SEARCHED_CHARS])))
    if not index.meanings or not pieces:
        return None
    likeness = _likeness(pieces, _THIS_POST, _OTHER_THINGS, index.meanings)
    best = pieces[int(likeness.argmax())]
    if likeness.max() < _LIKE_THIS_POST or _is_a_job(best, locale, index):
        return None
    return text.replace(best, " ")


def likeness_to_summary(text: str, meanings: Meanings) -> float:
    """The cosine of a question with a request for a summary; 0 if it is more like a question on a detail."""
    return float(_likeness([text], _SUMMARY, _DETAILS, meanings)[0])


def _pieces(text: str) -> Iterator[str]:
    """Each two words in a row; and each few characters in a row, where there are no spaces."""
    for found in re.finditer(rf"\b(?=([^\W{UNSPACED}]+ [^\W{UNSPACED}]+))", text):
        yield found[1]
    for size in _UNSPACED_SIZES:
        for found in re.finditer(rf"(?=([{UNSPACED}]{{{size}}}))", text[:_SEARCHED_UNSPACED_CHARS]):
            yield found[1]


def _likeness(texts: Sequence[str], meant: Sequence[str], others: Sequence[str], meanings: Meanings) -> Matrix:
    """Each text's cosine with the nearest of `meant`, or 0 where one of `others` is nearer."""
    vectors = meanings.vectors(texts)
    to_meant = (vectors @ meanings.fixed_vectors(meant).T).max(axis=1)
    to_others = (vectors @ meanings.fixed_vectors(others).T).max(axis=1)
    return np.where(to_meant > to_others, to_meant, 0)


def _is_a_job(piece: str, locale: str, index: Index) -> bool:
    """Whether the piece names a job, as the French "ce poste" does, which the model takes for "this post"."""
    subject = [term for term in wording.terms_of(piece, locale, index) if term.subject]
    return bool(words_in_examples("seeking", subject, index))
