"""The questions that a page offers. The site can answer each of them, with or without a key."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TypeVar

from cloneapp.answering.events import Done, Question
from cloneapp.answering.quotes.evidence import is_within, quotable
from cloneapp.answering.quotes.facts import facts_on
from cloneapp.answering.triage import wording
from cloneapp.answering.triage.offered import questions_on
from cloneapp.corpus.documents import Document
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import Locale
from cloneapp.retrieval.search import Index

_Item = TypeVar("_Item")
# How many questions are offered.
_ON_AN_EMPTY_PAGE = 4
_AFTER_A_REPLY = 3
_ON_A_POST = 3
_FROM_CITED_POSTS = 2

_FIRST_TOPICS = ("experience", "stack", "seeking", "availability")
_PASSAGES_SEARCHED = 30
_NEAR_POSTS = 4
_NEWEST_POSTS = 5
_SEARCHED_CHARS = 600  # of an answer


def examples(index: Index, locale: str) -> tuple[str, ...]:
    """The opening questions: the owner's own, or else some about the person and, with posts, half about the blog."""
    if own := index.corpus.locales[locale].examples:
        return tuple(own)
    about_the_blog = []
    if posts := index.corpus.posts(locale):
        about_the_blog.append(index.corpus.say(locale, "ask_topics"))
        readable = [post for post in posts if post.locale == locale] or posts
        about_the_blog += islice(_on_whole_posts(readable[:_NEWEST_POSTS], index, locale), 1)
    others = suggestions(index, locale, _ON_AN_EMPTY_PAGE - len(about_the_blog), but=about_the_blog)
    return (*others[:2], *about_the_blog, *others[2:])


def suggestions(index: Index, locale: str, count: int, but: Iterable[str] = ()) -> tuple[str, ...]:
    """Up to `count` questions about the person, then about the blog, apart from those in `but`."""
    return _first_new(_general(index, locale), count, but)


def questions_about(post: Document, index: Index, locale: str, count: int = _ON_A_POST) -> tuple[str, ...]:
    """Up to `count` questions about one post, always the same ones. None if it has no prose to quote."""
    return tuple(text for text, _ in islice(questions_on(post, locale, index.corpus), count))


def next_questions(question: Question, done: Done, index: Index) -> tuple[str, ...]:
    """What to offer after a reply. Those that follow an answer are drawn from its sources, and vary."""
    asked = [question.text, *(turn.question for turn in question.history)]
    if done.outcome in ("deflect", "redirect", "refuse") or done.route == "greeting":
        return suggestions(index, done.locale, _AFTER_A_REPLY, but=asked)
    if done.outcome != "answer" or done.cut_short or not done.sources:
        return ()

    locale = done.locale
    chance = random.Random(question.id)
    shown = " ".join([done.text, *(turn.answer for turn in question.history)])
    paths = {source.path for source in done.sources}
    cited = [post for post in index.corpus.blog.posts if post.path in paths]
    near = _on_whole_posts(_shuffled(_posts_near(cited, done, index), chance), index, locale, shown)
    if cited:
        sections = _on_sections(_shuffled(cited, chance)[:_FROM_CITED_POSTS], index, locale, shown)
        leading = _first_new(_shuffled(sections, chance), _FROM_CITED_POSTS, but=asked)
    else:
        topics = _on_the_person(index, locale, shown)
        leading = _first_new(_shuffled(topics, chance), _AFTER_A_REPLY - 1, but=asked)
    return _first_new(chain(leading, near, _general(index, locale, shown)), _AFTER_A_REPLY, but=asked)


def _general(index: Index, locale: str, shown: str = "") -> Iterator[str]:
    """The questions that follow from no answer: on the person, the blog as a whole, and the clone."""
    corpus = index.corpus
    yield from _on_the_person(index, locale, shown)
    if corpus.blog.posts:
        yield corpus.say(locale, "ask_topics")
        yield corpus.say(locale, "ask_latest")
    if "meta" in corpus.settings.routes:
        yield corpus.say(locale, "ask_meta")


def _on_the_person(index: Index, locale: str, shown: str) -> Iterator[str]:
    """The usual recruiter questions on which the persona has a line that is not in `shown`."""
    wordings = _topic_questions(index.corpus.locales[locale]) or _topic_questions(index.corpus.locales["en"])
    persona = index.corpus.persona(locale).document
    for topic in dict.fromkeys((*_FIRST_TOPICS, *wordings)):
        if topic in wordings and any(not is_within(fact.text, shown) for fact in facts_on(topic, persona, index)):
            yield wordings[topic]


def _topic_questions(locale: Locale) -> dict[str, str]:
    """How a locale asks about each topic. Empty for a language that is not built in, until its owner words some."""
    return {name: topic.question for name, topic in locale.topics.items() if topic.question}


def _on_whole_posts(posts: Iterable[Document], index: Index, locale: str, shown: str = "") -> Iterator[str]:
    """One question for each post whose opening is not in `shown`."""
    for post in posts:
        for text, opening in islice(questions_on(post, locale, index.corpus), 1):
            if not is_within(quotable(opening)[0], shown):
                yield text


def _on_sections(posts: Iterable[Document], index: Index, locale: str, shown: str) -> Iterator[str]:
    """The questions about these posts whose passage has no sentence in `shown`."""
    for post in posts:
        for text, passage in questions_on(post, locale, index.corpus):
            if not any(is_within(sentence, shown) for sentence in quotable(passage)):
                yield text


def _posts_near(cited: Sequence[Document], done: Done, index: Index) -> list[Document]:
    """Other posts in the visitor's language that share words with the cited titles and tags, or with the answer."""
    about = " ".join(" ".join((post.title, *post.tags)) for post in cited) or done.text
    language = cited[0].locale if cited else done.locale
    terms = wording.terms_of(about[:_SEARCHED_CHARS], language, index)
    hits = index.rank(done.locale, [term for term in terms if term.subject], _PASSAGES_SEARCHED)
    cited_keys = {post.translation_key for post in cited}
    documents = dict.fromkeys(hit.passage.document for hit in hits)
    posts = [one for one in documents if one.kind == "post" and one not in index.corpus.blog.pages]
    readable = [post for post in posts if post.locale in (done.locale, language)]
    return [post for post in readable if post.translation_key not in cited_keys][:_NEAR_POSTS]


def _shuffled(items: Iterable[_Item], chance: random.Random) -> list[_Item]:
    shuffled = list(items)
    chance.shuffle(shuffled)
    return shuffled


def _first_new(questions: Iterable[str], count: int, but: Iterable[str]) -> tuple[str, ...]:
    """The first `count` questions that are neither in `but` nor repeated."""
    seen = {fold(question) for question in but}
    chosen = []
    for question in questions:
        if fold(question) not in seen:
            seen.add(fold(question))
            chosen.append(question)
        if len(chosen) == count:
            break
    return tuple(chosen)
