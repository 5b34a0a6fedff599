"""The reader's lists: the latest posts, those on a subject, the blog's topics, and the goals."""

from collections.abc import Sequence
from dataclasses import replace

from cloneapp.answering import examples
from cloneapp.answering.events import Done, cite
from cloneapp.answering.reading import Reading
from cloneapp.answering.verbatim import escape_line
from cloneapp.corpus.documents import Document, make_whole_passage
from cloneapp.corpus.snapshot import Corpus, count_topics
from cloneapp.retrieval.search import Index

_MOST_POSTS = 30
_LATEST_POSTS = 5
_POSTS_AFTER_TOPICS = 3
_MOST_TOPICS = 8


def answer_with_list(reading: Reading, index: Index) -> Done | None:
    """Return the list that a question asks for. None if it asks for none, or if the list would be empty."""
    corpus, locale = index.corpus, reading.locale
    intent = examples.find_intent(reading.query, reading.terms, index)
    if intent == "goals":
        return _list_goals(reading, corpus)
    if intent == "latest":
        return _list_latest(reading, corpus)
    is_listing = index.corpus.profile.phrases.found("listing", reading.query)
    subject = [term for term in reading.terms if term.subject]
    if intent == "digest" or (is_listing and not subject):
        return _list_topics(reading, corpus) or _list_latest(reading, corpus)
    if is_listing:
        return _list_posts(
            corpus.say(locale, "quoting_list"), index.find_matching_posts(locale, subject), reading, corpus
        )
    return (
        _list_latest_on_subject(reading, index) if examples.find_likeliest(reading.query, index) == "latest" else None
    )


def describe_goals(locale: str, corpus: Corpus) -> list[str]:
    """Return each goal as a line of plain text."""
    done = f" ({corpus.say(locale, 'goal_done')})"
    return [goal.text + (done if goal.done else "") for goal in corpus.goals(locale)]


def _list_latest(reading: Reading, corpus: Corpus) -> Done | None:
    introduction = corpus.say(reading.locale, "quoting_latest")
    return _list_posts(introduction, corpus.posts(reading.locale)[:_LATEST_POSTS], reading, corpus)


def _list_topics(reading: Reading, corpus: Corpus) -> Done | None:
    posts = corpus.posts(reading.locale)
    topics = ", ".join(escape_line(topic) for topic, _ in count_topics(posts)[:_MOST_TOPICS])
    introduction = corpus.say(reading.locale, "quoting_topics", count=len(posts), topics=topics)
    return _list_posts(introduction, posts[:_POSTS_AFTER_TOPICS], reading, corpus) if topics else None


def _list_latest_on_subject(reading: Reading, index: Index) -> Done | None:
    """Answer "Your latest posts on Docker?", which has a word like "latest" and a subject."""
    corpus, subject = index.corpus, [term for term in reading.terms if term.subject]
    asking = examples.find_words_in_examples("latest", subject, index)
    if not asking:
        return None
    on_subject = index.find_matching_posts(reading.locale, [term for term in subject if term.word not in asking])
    posts = [post for post in corpus.posts(reading.locale) if post in on_subject][:_LATEST_POSTS]
    return _list_posts(corpus.say(reading.locale, "quoting_list"), posts, reading, corpus)


def _list_goals(reading: Reading, corpus: Corpus) -> Done | None:
    lines = "\n>\n".join(f"> {escape_line(goal)}" for goal in describe_goals(reading.locale, corpus))
    text = f"{corpus.say(reading.locale, 'quoting_goals')}\n\n{lines}"
    return reading.reply("answer", text, writer="quotes") if lines else None


def _list_posts(introduction: str, posts: Sequence[Document], reading: Reading, corpus: Corpus) -> Done | None:
    if not posts:
        return None
    listed = posts[:_MOST_POSTS]
    lines = [
        f"- {escape_line(post.title)}{f' ({post.date})' if post.date else ''} [{number}]"
        for number, post in enumerate(listed, 1)
    ]
    blocks = [introduction, "\n".join(lines)]
    if len(posts) > _MOST_POSTS:
        blocks.append(corpus.say(reading.locale, "quoting_more", count=len(posts) - _MOST_POSTS))
    sources = tuple(
        cite(make_whole_passage(post), corpus, reading.locale, escape_line(post.excerpt)) for post in listed
    )
    return replace(reading.reply("answer", "\n\n".join(blocks), writer="quotes"), sources=sources)
