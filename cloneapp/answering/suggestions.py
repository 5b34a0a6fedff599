"""The questions that a page offers. The site can answer each of them, with or without a key."""

import random
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import TypeVar

from cloneapp.answering import approved
from cloneapp.answering.events import Done, Question
from cloneapp.answering.topics import find_facts, is_labelled_otherwise
from cloneapp.corpus.documents import Document, Passage, list_passages
from cloneapp.corpus.prose import estimate_tokens, iter_own_sentences, shorten
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import Locale
from cloneapp.retrieval.search import Index

_Item = TypeVar("_Item")
_Seen = Collection[tuple[str, str]]  # the path and heading of each section that the conversation has shown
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
_LONGEST_TITLE, _LONGEST_HEADING = 70, 50  # characters, so that a question fits on a button
_FEWEST_TOKENS = 30  # of prose, under which a section only leads to its code or its pictures
_FILE_NAME = re.compile(
    r"(?<![\w.])(?:[a-z0-9][\w-]*|[A-Z_]{2,})?\.[a-z]{1,5}\b|\w_\w|\w/\w+/|^[a-z0-9]+(?:-\w+)+$", re.A
)
_NUMBERING = re.compile(r"^\d+(?:\.\d+)*[.)]? +")


def list_examples(index: Index, locale: str) -> tuple[str, ...]:
    """Return the opening questions: approved ones first, then the owner's own list, or else the usual ones."""
    own = index.corpus.locales[locale].examples
    leading = islice(approved.list_suggestions(locale, index), _ON_AN_EMPTY_PAGE)
    others = _keep_allowed(own or _list_usual_examples(index, locale), index.corpus, locale)
    return _take_new(chain(leading, others), max(len(own), _ON_AN_EMPTY_PAGE), but=())


def _list_usual_examples(index: Index, locale: str) -> tuple[str, ...]:
    """Return some questions about the person and, with posts, about the blog."""
    about_the_blog = []
    if posts := index.corpus.posts(locale):
        about_the_blog.append(index.corpus.say(locale, "ask_topics"))
        readable = [post for post in posts if post.locale == locale] or posts
        about_the_blog += islice(_ask_about_posts(readable[:_NEWEST_POSTS], index.corpus, locale), 1)
    others = _take_new(_ask_in_general(index, locale), _ON_AN_EMPTY_PAGE - len(about_the_blog), but=about_the_blog)
    return (*others[:2], *about_the_blog, *others[2:])


def list_post_questions(post: Document, corpus: Corpus, locale: str) -> dict[str, Passage]:
    """Return the questions that are offered while a post is open, each with the passage that answers it."""
    return dict(islice(_ask_about_post(post, corpus, locale), _ON_A_POST))


def find_suggested_passage(question: Question, corpus: Corpus) -> tuple[Passage, str] | None:
    """Return the passage that a suggested question asks for, word for word, and the locale that it is worded in."""
    posts = [post for post in corpus.blog.posts if post.title and shorten(post.title, _LONGEST_TITLE) in question.text]
    posts.sort(key=lambda post: (post is not question.post, post.locale != question.locale))
    for locale in dict.fromkeys((question.locale, *corpus.profile.locales)):
        for post in posts:
            if passage := dict(_ask_about_post(post, corpus, locale)).get(question.text):
                return passage, locale
    return None


def is_suggested(question: Question, corpus: Corpus) -> bool:
    """Tell whether a question is, word for word, one that a page offers about the person or about a post."""
    for locale in corpus.profile.locales.values():
        if question.text in (*_list_topic_questions(locale).values(), locale.text["ask_this_post"]):
            return True
    return find_suggested_passage(question, corpus) is not None


def find_opening_passage(post: Document) -> Passage | None:
    """Return the first section that has enough prose to stand for the post, or else its first."""
    return next(iter(_list_telling_passages(post) or list_passages(post)), None)


def suggest_next_questions(question: Question, done: Done, index: Index) -> tuple[str, ...]:
    """Return what to offer after a reply. Those that follow an answer are drawn from its sources, and vary."""
    corpus, locale = index.corpus, done.locale
    asked = [question.text, *(turn.question for turn in question.history)]
    if done.outcome in ("deflect", "redirect", "refuse") or done.route == "greeting":
        return _take_new(_keep_allowed(_ask_in_general(index, locale), corpus, locale), _AFTER_A_REPLY, but=asked)
    if done.outcome != "answer" or done.cut_short or not done.sources:
        return ()

    chance = random.Random(question.id)
    seen = {(source.path, source.heading) for source in done.sources}
    cited = [post for post in corpus.blog.posts if post.path in {path for path, _ in seen}]
    seen.update(section for turn in question.history for section in turn.sections)
    shown = fold(" ".join([done.text, *(turn.answer for turn in question.history), *(s.text for s in done.sources)]))
    near = _ask_about_posts(_shuffle(_find_near_posts(cited, done, index), chance), corpus, locale, seen)
    if cited:
        sections = _ask_about_sections(_shuffle(cited, chance)[:_FROM_CITED_POSTS], corpus, locale, seen)
        leading = _take_new(_shuffle(sections, chance), _FROM_CITED_POSTS, but=asked)
    else:
        leading = _take_new(_shuffle(_ask_about_person(index, locale, shown), chance), _AFTER_A_REPLY - 1, but=asked)
    offered = chain(leading, near, _ask_in_general(index, locale, shown))
    return _take_new(_keep_allowed(offered, corpus, locale), _AFTER_A_REPLY, but=asked)


def _keep_allowed(questions: Iterable[str], corpus: Corpus, locale: str) -> Iterator[str]:
    return (text for text in questions if approved.may_suggest(text, locale, corpus))


def _ask_in_general(index: Index, locale: str, shown: str = "") -> Iterator[str]:
    """Yield the questions that follow from no answer: on the person, the blog as a whole, and the clone."""
    corpus = index.corpus
    yield from _ask_about_person(index, locale, shown)
    if corpus.posts(locale):
        yield corpus.say(locale, "ask_topics")
        yield corpus.say(locale, "ask_latest")
    if "meta" in corpus.settings.routes:
        yield corpus.say(locale, "ask_meta")


def _ask_about_person(index: Index, locale: str, shown: str) -> Iterator[str]:
    """Yield the approved questions, then the usual ones on which the persona has a line that is not in `shown`."""
    yield from approved.list_suggestions(locale, index)
    wordings = _list_topic_questions(index.corpus.locales[locale]) or _list_topic_questions(index.corpus.locales["en"])
    letters = re.sub(r"\W", "", shown)
    for topic in dict.fromkeys((*_FIRST_TOPICS, *wordings)):
        facts = find_facts(topic, locale, index) if topic in wordings else ()
        if topic == "seeking":  # its section also holds notice and place, which do not say what role is wanted
            facts = [fact for fact in facts if not is_labelled_otherwise(topic, fact, index)]
        is_new = any(re.sub(r"\W", "", fold(fact.text)) not in letters for fact in facts)
        if is_new and approved.may_suggest(wordings[topic], locale, index.corpus):
            yield wordings[topic]


def _list_topic_questions(locale: Locale) -> dict[str, str]:
    """Return how a locale asks about each topic. One that is not built in has none until its owner words some."""
    return {name: topic.question for name, topic in locale.topics.items() if topic.question}


def _ask_about_post(post: Document, corpus: Corpus, locale: str) -> Iterator[tuple[str, Passage]]:
    """Yield each question with the passage that answers it: one on the whole post, then one on each later section."""
    passages, title = _list_telling_passages(post), shorten(post.title, _LONGEST_TITLE)
    if not title or not passages:
        return
    yield corpus.say(locale, "ask_post", title=title), passages[0]
    headings = {"", post.title, passages[0].section.heading}
    for passage in passages[1:]:
        heading = passage.section.heading
        if heading not in headings and len(heading) <= _LONGEST_HEADING and not _FILE_NAME.search(heading):
            headings.add(heading)
            yield corpus.say(locale, "ask_section", title=title, heading=plain_heading(passage)), passage


def plain_heading(passage: Passage) -> str:
    """Return a section's heading as a question would name it: without its number or its closing colon."""
    return _NUMBERING.sub("", passage.section.heading).rstrip(" :：")


@lru_cache(maxsize=64)
def _list_telling_passages(post: Document) -> tuple[Passage, ...]:
    """Return the passages that have a few sentences of the owner's own."""
    return tuple(
        passage
        for passage in list_passages(post)
        if estimate_tokens(" ".join(islice(iter_own_sentences(passage.text), 8))) >= _FEWEST_TOKENS
    )


def _ask_about_posts(posts: Iterable[Document], corpus: Corpus, locale: str, seen: _Seen = ()) -> Iterator[str]:
    """Yield one question for each post whose opening has not been shown, and whose title reads as one."""
    for post in posts:
        for text, opening in islice(_ask_about_post(post, corpus, locale), 1):
            if (post.path, opening.section.heading) not in seen and not _FILE_NAME.search(post.title):
                yield text


def _ask_about_sections(posts: Iterable[Document], corpus: Corpus, locale: str, seen: _Seen) -> Iterator[str]:
    for post in posts:
        for text, passage in _ask_about_post(post, corpus, locale):
            if (post.path, passage.section.heading) not in seen and not _FILE_NAME.search(post.title):
                yield text


def _find_near_posts(cited: Sequence[Document], done: Done, index: Index) -> list[Document]:
    """Return other posts in the visitor's language that share words with the cited titles and tags, or the answer."""
    about = " ".join(" ".join((post.title, *post.tags)) for post in cited) or done.text
    language = cited[0].locale if cited else done.locale
    terms = index.vocabulary.terms(about[:_SEARCHED_CHARS], language, correct=False)
    hits = index.rank(done.locale, [term for term in terms if term.subject], _PASSAGES_SEARCHED)
    cited_keys = {post.translation_key for post in cited}
    documents = dict.fromkeys(hit.passage.document for hit in hits)
    posts = [one for one in documents if one.kind == "post" and one not in index.corpus.blog.pages]
    readable = [post for post in posts if post.locale in (done.locale, language)]
    return [post for post in readable if post.translation_key not in cited_keys][:_NEAR_POSTS]


def _shuffle(items: Iterable[_Item], chance: random.Random) -> list[_Item]:
    shuffled = list(items)
    chance.shuffle(shuffled)
    return shuffled


def _take_new(questions: Iterable[str], count: int, but: Iterable[str]) -> tuple[str, ...]:
    """Return the first `count` questions that are neither in `but` nor repeated."""
    seen = {fold(question) for question in but}
    chosen = []
    for question in questions:
        if fold(question) not in seen:
            seen.add(fold(question))
            chosen.append(question)
        if len(chosen) == count:
            break
    return tuple(chosen)
