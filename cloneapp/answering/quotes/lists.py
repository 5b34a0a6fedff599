"""Answers the questions that ask for a list: the latest posts, those on a subject, the blog's topics, or the goals."""

from collections.abc import Sequence

from cloneapp.answering.events import Draft
from cloneapp.answering.quotes.verbatim import literal
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.digest import topic_counts
from cloneapp.corpus.documents import Document, whole
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.search import Index

_MOST_POSTS = 30
_LATEST_POSTS = 5
_POSTS_AFTER_TOPICS = 3
_MOST_TOPICS = 8


def list_asked_for(reading: Reading, index: Index) -> Draft | None:
    """The list that the question asks for. None if it asks for none, or if the list would be empty."""
    corpus, locale = index.corpus, reading.locale
    if reading.form == "goals":
        return _goals(locale, corpus)
    if reading.form not in ("latest", "digest", "listing"):
        return None
    posts = corpus.posts(locale)
    if reading.subject:
        on_subject = index.posts_about(locale, reading.subject)
        if reading.form == "latest":
            on_subject = [post for post in posts if post in on_subject][:_LATEST_POSTS]
        return _posts(corpus.say(locale, "quoting_list"), on_subject, locale, corpus)
    topics = ", ".join(literal(topic) for topic, _ in topic_counts(posts)[:_MOST_TOPICS])
    if reading.form != "latest" and topics:
        introduction = corpus.say(locale, "quoting_topics", count=len(posts), topics=topics)
        return _posts(introduction, posts[:_POSTS_AFTER_TOPICS], locale, corpus)
    return _posts(corpus.say(locale, "quoting_latest"), posts[:_LATEST_POSTS], locale, corpus)


def _goals(locale: str, corpus: Corpus) -> Draft | None:
    lines = []
    for goal in corpus.goals(locale):
        done = f" ({corpus.say(locale, 'goal_done')})" if goal.done else ""
        lines.append(f"> {literal(goal.text)}{done}")
    if not lines:
        return None
    blocks = [corpus.say(locale, "quoting_goals"), "\n>\n".join(lines)]
    return Draft("quotes", ["\n\n".join(blocks)])


def _posts(introduction: str, posts: Sequence[Document], locale: str, corpus: Corpus) -> Draft | None:
    if not posts:
        return None
    lines, offered = [], {}
    for number, post in enumerate(posts[:_MOST_POSTS], 1):
        date = f" ({post.date})" if post.date else ""
        lines.append(f"- {literal(post.title)}{date} [{number}]")
        offered[number] = whole(post)
    blocks = [introduction, "\n".join(lines)]
    if len(posts) > _MOST_POSTS:
        blocks.append(corpus.say(locale, "quoting_more", count=len(posts) - _MOST_POSTS))
    return Draft("quotes", ["\n\n".join(blocks)], offered=offered)
