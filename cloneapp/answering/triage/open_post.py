"""Amends the local reading of a question that is asked while one of the owner's posts is open."""

from collections.abc import Sequence
from dataclasses import replace

from cloneapp.answering.events import Question
from cloneapp.answering.quotes import written
from cloneapp.answering.quotes.evidence import excerpt
from cloneapp.answering.triage import this_post, wording
from cloneapp.answering.triage.offered import questions_on
from cloneapp.answering.triage.reading import Reading
from cloneapp.answering.triage.topics import last_clause
from cloneapp.corpus.documents import Document, Passage, passages_of
from cloneapp.corpus.own_pages import translations_of
from cloneapp.languages.locales import common_words
from cloneapp.retrieval.query import Term, words_of
from cloneapp.retrieval.search import Index

# How like a request for a summary a question must be, as a cosine. A mention is "this post", in any wording.
_SUMMARY_WITH_MENTION = 0.8
_SUMMARY_WITHOUT_MENTION = 0.85
_SUMMARY_WITH_NO_SUBJECT = 0.72


def amend(reading: Reading, question: Question, index: Index) -> Reading:
    """The reading as a question about the open post, if it is one. Any other is left as it is."""
    is_already_settled = not reading.text or reading.named or reading.safety != "ok"
    if not question.post or is_already_settled:
        return reading
    if _has_another_subject(reading, index) and not _ends_on_the_post(reading, index):
        return reading
    post = index.corpus.for_reader(translations_of(question.post, index.corpus).values(), reading.locale)[0]
    rest = this_post.without_mention(reading.text, reading.locale, index)
    if rest is None:
        return _amend_without_mention(reading, post, index)
    about_it = _about(post, rest, reading, index)
    if not about_it.named and _asks_for_summary(about_it, _SUMMARY_WITH_MENTION, index):
        return _summary(about_it, post, index)
    return about_it


def _amend_without_mention(reading: Reading, post: Document, index: Index) -> Reading:
    """The reading of a question that does not say "this post", but may still leave its subject to the page."""
    about_it = _about(post, reading.text, reading, index)
    is_summary = reading.form != "more" and _asks_for_summary(about_it, _SUMMARY_WITHOUT_MENTION, index)
    if is_summary and not _is_addressed(reading, index) and (index.meanings or not reading.follows_up):
        return _summary(about_it, post, index)
    if reading.follows_up:  # its subject is in an earlier question, unless that left it to the page too
        if reading.topics or any(term.subject for term in reading.terms):
            return reading
        return replace(reading, picks=(post,))
    return about_it if _has_nowhere_else_to_go(reading, about_it.subject, index) else reading


def _about(post: Document, text: str, reading: Reading, index: Index) -> Reading:
    """The reading of `text` as a question about `post` alone."""
    terms = _terms(text, reading, index)
    subject = tuple(term for term in terms if term.subject)
    return replace(
        reading,
        route="experience",
        query=f"{post.title} {text}",
        terms=terms,
        subject=subject,
        form="plain",
        topics=(),
        asks_only_topics=False,
        follows_up=False,
        picks=(post,),
        named=_passage_on(subject, post),
        is_about_open_post=True,
    )


def _summary(reading: Reading, post: Document, index: Index) -> Reading:
    """The reading that names the post's first section with prose enough to quote, which stands for a summary."""
    offered = (passage for _, passage in questions_on(post, post.locale, index.corpus))
    quotable = (passage for passage in passages_of(post) if excerpt(passage, subject=()))
    return replace(reading, subject=(), named=next(offered, None) or next(quotable, None))


def _terms(text: str, reading: Reading, index: Index) -> tuple[Term, ...]:
    """The text's terms. In a language that the site has no word lists for, its commonest words are left out."""
    common = common_words(reading.language) if reading.language != reading.locale else frozenset()
    return tuple(term for term in wording.terms_of(text, reading.locale, index) if term.word not in common)


def _has_another_subject(reading: Reading, index: Index) -> bool:
    """Whether the question is surely about the person, the blog as a whole, or the clone."""
    if reading.asks_only_topics or reading.form not in ("plain", "more") or reading.route in ("meta", "fit"):
        return True
    return written.answer_to(reading, index) is not None


def _ends_on_the_post(reading: Reading, index: Index) -> bool:
    """False for "I liked this post. When could you start?", where the post only sets the scene."""
    return this_post.without_mention(last_clause(reading.text), reading.locale, index) is not None


def _is_addressed(reading: Reading, index: Index) -> bool:
    """Whether the question speaks to the author, as with "you"."""
    return index.corpus.profile.phrases.found("addressed", reading.text)


def _has_nowhere_else_to_go(reading: Reading, subject: Sequence[Term], index: Index) -> bool:
    """Whether a question leaves its subject to the page, as "How long did it take?" and "Key takeaways?" do."""
    if _is_addressed(reading, index):
        return not subject and index.corpus.profile.phrases.found("refers_back", reading.text)
    if any(term.name for term in subject):
        return False
    return not subject or (not reading.topics and not index.posts_about(reading.locale, subject))


def _asks_for_summary(reading: Reading, least_cosine: float, index: Index) -> bool:
    """Whether the question asks what the post says as a whole. With no local model, any with no subject does."""
    if any(term.name for term in reading.subject) or reading.manner in ("why", "how", "has_used"):
        return False
    if not index.meanings:
        return not reading.subject
    if not reading.subject:
        least_cosine = _SUMMARY_WITH_NO_SUBJECT
    return this_post.likeness_to_summary(reading.text, index.meanings) >= least_cosine


def _passage_on(subject: Sequence[Term], post: Document) -> Passage | None:
    """The section that holds the whole subject; by preference one whose heading does."""
    if not subject:
        return None
    excerpts = (excerpt(passage, subject) for passage in passages_of(post))
    holding = [found for found in excerpts if found and found.held == words_of(subject)]
    return max(holding, key=lambda found: len(found.in_titles)).passage if holding else None
