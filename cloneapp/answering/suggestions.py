"""The questions that a page offers."""

from collections.abc import Iterable, Iterator
from itertools import islice

from cloneapp.answering.quotes.facts import facts_on
from cloneapp.languages.folding import fold
from cloneapp.retrieval.search import Index


def suggestions(index: Index, locale: str, count: int, but: Iterable[str] = ()) -> tuple[str, ...]:
    """Questions that this site can answer, with or without a key."""
    asked = {fold(question) for question in but}
    return tuple(islice((q for q in _answerable(index, locale) if fold(q) not in asked), count))


def _answerable(index: Index, locale: str) -> Iterator[str]:
    corpus = index.corpus
    strings, persona = corpus.locales[locale], corpus.persona(locale).document
    first = ("experience", "stack", "seeking", "availability")
    for name in dict.fromkeys((*first, *strings.topics)):
        if (topic := strings.topics.get(name)) and topic.question and facts_on(name, persona, index):
            yield topic.question
    if corpus.blog.posts:
        yield from (strings.say("ask_topics"), strings.say("ask_latest"))
    if "meta" in corpus.settings.routes:
        yield strings.say("ask_meta")


def examples(index: Index, locale: str) -> tuple[str, ...]:
    return tuple(index.corpus.locales[locale].examples) or suggestions(index, locale, 4)
