"""The questions that the site offers about a post: how each is worded, and the way back from it to its passage."""

from collections.abc import Iterator

from cloneapp.answering.events import Question
from cloneapp.answering.quotes.evidence import excerpt
from cloneapp.answering.triage import wording
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.documents import Document, Passage, passages_of
from cloneapp.corpus.prose import estimate_tokens, shorten
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.search import Index

_LONGEST_TITLE, _LONGEST_HEADING = 70, 50  # characters, so that a question fits on a button
_FEWEST_TOKENS = 30  # of prose, under which a section only leads to its code or its pictures


def questions_on(post: Document, locale: str, corpus: Corpus) -> Iterator[tuple[str, Passage]]:
    """Each question with the passage that answers it: one on the whole post, then one on each later section."""
    if not post.title:
        return
    title = _title(post)
    passages = (passage for passage in passages_of(post) if _says_enough(passage))
    opening = next(passages, None)
    if not opening:
        return
    yield corpus.say(locale, "ask_post", title=title), opening
    headings = {"", post.title, opening.section.heading}
    for passage in passages:
        heading = passage.section.heading
        if heading not in headings and len(heading) <= _LONGEST_HEADING:
            headings.add(heading)
            yield corpus.say(locale, "ask_section", title=title, heading=heading), passage


def read(question: Question, index: Index) -> Reading | None:
    """The reading of a question that is, word for word, one of those offered. None for any other."""
    corpus = index.corpus
    posts = [post for post in corpus.blog.posts if post.title and _title(post) in question.text]
    posts.sort(key=lambda post: post.locale != question.locale)
    for locale in dict.fromkeys((question.locale, *corpus.profile.locales)):
        for post in posts:
            if passage := dict(questions_on(post, locale, corpus)).get(question.text):
                return _reading_of(passage, question, locale, index)
    return None


def _reading_of(passage: Passage, question: Question, locale: str, index: Index) -> Reading:
    if index.corpus.settings.pin_language:
        locale = question.locale
    terms = wording.terms_of(passage.label, passage.document.locale, index)
    return Reading(
        safety="ok",
        route="experience",
        language=locale,
        locale=locale,
        query=passage.label,
        terms=tuple(terms),
        text=question.text,
        picks=(passage.document,),
        named=passage,
    )


def _title(post: Document) -> str:
    return shorten(post.title, _LONGEST_TITLE)


def _says_enough(passage: Passage) -> bool:
    found = excerpt(passage, subject=())
    return found is not None and estimate_tokens(found.text) >= _FEWEST_TOKENS
