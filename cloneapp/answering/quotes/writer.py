"""The writer that needs no key: it quotes the lines that answer, or deflects."""

import re
from collections.abc import Sequence
from itertools import groupby

from cloneapp.answering.events import Draft, Question
from cloneapp.answering.quotes import verbatim, written
from cloneapp.answering.quotes.evidence import excerpt
from cloneapp.answering.quotes.picking import Quote, pick
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.digest import topic_counts
from cloneapp.corpus.documents import Document, Passage, whole
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.search import Hit, Index

_MOST_POSTS, _LATEST = 30, 5


def write(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> Draft:
    """Gives the owner's own answer, a list that was asked for, or what surely answers. Otherwise deflects."""
    corpus, locale = index.corpus, reading.locale
    if answer := written.answer_to(reading, index):
        return _written_answer(answer, locale, corpus)
    if listed := _list(reading, index):
        return listed
    quotes = _asked_for(reading)
    if not quotes and not reading.is_about_open_post:  # another post's words would pass for this one's
        quotes = pick(reading, hits, question.history, index)
    if not quotes:
        key = "deflect_opinion" if reading.route == "opinion" else "deflect"
        return Draft("quotes", [corpus.say(locale, key)], outcome="deflect")
    # Having written about a thing is not having used it.
    only_wrote = reading.manner == "has_used" and quotes[0].passage.document.kind == "post"
    blocks, offered = [corpus.say(locale, "quoting_posts" if only_wrote else "quoting")], {}
    for number, (passage, lines) in enumerate(groupby(quotes, key=lambda quote: quote.passage), 1):
        offered[number] = passage
        texts = [_literal(line.text) for line in lines]
        if passage.document.kind == "answer" and passage.section.heading:  # "Yes." is true only of its own question
            texts.insert(0, f"**{_literal(passage.section.heading)}**")
        if passage.document.locale != locale:
            blocks.append(language_note(passage.document.locale, locale, corpus))
        blocks.append("\n>\n".join(f"> {text}" for text in texts) + f" [{number}]")
    return Draft("quotes", ["\n\n".join(blocks)], offered)


def _written_answer(answer: Passage, locale: str, corpus: Corpus) -> Draft:
    blocks = [corpus.say(locale, "quoting")]
    if answer.document.locale != locale:
        blocks.append(language_note(answer.document.locale, locale, corpus))
    blocks.append(verbatim.quotation(answer, citation="[1]"))
    return Draft("quotes", ["\n\n".join(blocks)], {1: answer})


def _asked_for(reading: Reading) -> list[Quote]:
    """The passage that the question names, if it names one."""
    found = excerpt(reading.named, reading.subject) if reading.named else None
    return [Quote(found.passage, found.text)] if found else []


def language_note(language: str, locale: str, corpus: Corpus) -> str:
    """Tells a reader that a quotation is in another language."""
    own_name = corpus.locales[language].name if language in corpus.locales else language
    known = corpus.locales[locale].text.get(f"written_in_{language}")
    return known or corpus.say(locale, "written_in", language=own_name)


def _list(reading: Reading, index: Index) -> Draft | None:
    corpus, locale = index.corpus, reading.locale
    if reading.form == "goals":
        return _goals(locale, corpus)
    if reading.form not in ("latest", "digest", "listing"):
        return None
    posts = corpus.posts(locale)
    if reading.subject:
        about = index.posts_about(locale, reading.subject)
        if reading.form == "latest":
            about = [post for post in posts if post in about][:_LATEST]
        return _listing(corpus.say(locale, "quoting_list"), about, locale, corpus)
    topics = ", ".join(_literal(topic) for topic, _ in topic_counts(posts)[:8])
    if reading.form != "latest" and topics:
        intro = corpus.say(locale, "quoting_topics", count=len(posts), topics=topics)
        return _listing(intro, posts[:3], locale, corpus)
    return _listing(corpus.say(locale, "quoting_latest"), posts[:_LATEST], locale, corpus)


def _goals(locale: str, corpus: Corpus) -> Draft | None:
    done = f" ({corpus.say(locale, 'goal_done')})"
    goals = [f"> {_literal(goal.text)}{done if goal.done else ''}" for goal in corpus.goals(locale)]
    text = "\n\n".join([corpus.say(locale, "quoting_goals"), "\n>\n".join(goals)])
    return Draft("quotes", [text]) if goals else None


def _listing(intro: str, posts: Sequence[Document], locale: str, corpus: Corpus) -> Draft | None:
    shown = dict(enumerate(posts[:_MOST_POSTS], 1))
    lines = [f"- {_literal(p.title)}{f' ({p.date})' if p.date else ''} [{number}]" for number, p in shown.items()]
    more = [corpus.say(locale, "quoting_more", count=len(posts) - len(shown))] if len(posts) > len(shown) else []
    offered = {number: whole(post) for number, post in shown.items()}
    return Draft("quotes", ["\n\n".join([intro, "\n".join(lines), *more])], offered) if posts else None


def _literal(text: str) -> str:
    """Keep the owner's text from being read as a citation, a heading or a list."""
    escaped = re.sub(r"(`[^`]*`)|(?=\[\d)", lambda found: found[1] or "\\", text)
    return re.sub(r"^(\d+(?=[.)] )|(?=[#>+*-]))", r"\1\\", escaped)
