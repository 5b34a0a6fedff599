"""The writer that needs no key: it quotes the lines that answer, or deflects."""

import re
from collections.abc import Sequence
from itertools import groupby

from cloneapp.answering.events import Draft, Question
from cloneapp.answering.quotes.picking import pick
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.digest import topic_counts
from cloneapp.corpus.documents import Document, whole
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold
from cloneapp.retrieval.search import Hit, Index

_MOST_POSTS, _LATEST = 30, 5


def write(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> Draft:
    corpus, locale = index.corpus, reading.locale
    if listed := _from_digest(question.text, reading, index):
        return listed
    quotes = pick(question.text, reading, hits, index)
    if not quotes:
        key = "deflect_opinion" if reading.route == "opinion" else "deflect"
        return Draft("quotes", [corpus.say(locale, key)], outcome="deflect")
    # Having written about a thing is not having used it.
    only_wrote = corpus.profile.phrases.found("have_you", question.text) and quotes[0][0].document.kind == "post"
    blocks, offered = [corpus.say(locale, "quoting_posts" if only_wrote else "quoting")], {}
    for number, (passage, lines) in enumerate(groupby(quotes, key=lambda quote: quote[0]), 1):
        offered[number] = passage
        texts = [_literal(line) for _, line in lines]
        if passage.document.kind == "answer" and passage.section.heading:  # "Yes." is true only of its own question
            texts.insert(0, f"**{_literal(passage.section.heading)}**")
        blocks.append("\n>\n".join(f"> {text}" for text in texts) + f" [{number}]")
    return Draft("quotes", ["\n\n".join(blocks)], offered)


def _from_digest(text: str, reading: Reading, index: Index) -> Draft | None:
    corpus, locale, phrases = index.corpus, reading.locale, index.corpus.profile.phrases
    kind = next((kind for kind in ("latest", "digest", "listing", "goals") if phrases.found(kind, text)), None)
    if not kind:
        return None
    rest = index.vocabulary.terms(phrases[kind].sub(" ", " ".join(fold(text).split())), locale)
    subjects = [term for term in rest if term.subject]
    if kind == "goals":
        goals = [
            f"> {_literal(g.text)}" + f" ({corpus.say(locale, 'goal_done')})" * g.done for g in corpus.goals(locale)
        ]
        lines = [corpus.say(locale, "quoting_goals"), "\n>\n".join(goals)]
        return Draft("quotes", ["\n\n".join(lines)]) if goals and not subjects else None
    posts = corpus.posts(locale)
    if subjects and kind != "digest":
        about = index.posts_about(locale, subjects)
        about = [post for post in posts if post in about][:_LATEST] if kind == "latest" else about
        return _listing(corpus.say(locale, "quoting_list"), about, locale, corpus)
    topics = ", ".join(_literal(topic) for topic, _ in topic_counts(posts)[:8])
    if kind != "latest" and topics:
        intro = corpus.say(locale, "quoting_topics", count=len(posts), topics=topics)
        return _listing(intro, posts[:3], locale, corpus)
    return _listing(corpus.say(locale, "quoting_latest"), posts[:_LATEST], locale, corpus)


def _listing(intro: str, posts: Sequence[Document], locale: str, corpus: Corpus) -> Draft | None:
    shown = dict(enumerate(posts[:_MOST_POSTS], 1))
    lines = [f"- {_literal(p.title)}{f' ({p.date})' if p.date else ''} [{number}]" for number, p in shown.items()]
    more = [corpus.say(locale, "quoting_more", count=len(posts) - len(shown))] * (len(posts) > len(shown))
    offered = {number: whole(post) for number, post in shown.items()}
    return Draft("quotes", ["\n\n".join([intro, "\n".join(lines), *more])], offered) if posts else None


def _literal(text: str) -> str:
    """Keep the owner's text from being read as a citation, a heading or a list."""
    escaped = re.sub(r"(`[^`]*`)|(?=\[\d)", lambda found: found[1] or "\\", text)
    return re.sub(r"^(\d+(?=[.)] )|(?=[#>+*-]))", r"\1\\", escaped)
