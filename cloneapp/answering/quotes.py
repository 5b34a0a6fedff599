"""The writer that needs no key: it quotes the lines that answer, or deflects."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from cloneapp.answering.events import Draft, Question
from cloneapp.answering.evidence import excerpts
from cloneapp.answering.facts import facts_on, topics_asked
from cloneapp.answering.triage import Triage
from cloneapp.corpus.digest import topic_counts
from cloneapp.corpus.documents import Document, Passage, whole
from cloneapp.corpus.locales import fold
from cloneapp.corpus.prose import own_paragraphs, own_sentences
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.terms import WORD

Quote = tuple[Passage, str]
_BROAD = ("experience", "stack", "who", "seeking")  # "experience with Kafka" is not about the whole career
_MOST_QUOTES, _MOST_POSTS, _LATEST = 2, 30, 5


def write(question: Question, triage: Triage, hits: Sequence[Hit], index: Index) -> Draft:
    corpus, locale = index.corpus, triage.locale
    if listed := _from_digest(question.text, triage, index):
        return listed
    quotes = _owners_answer(question.text, locale, index) or _find(question.text, triage, hits, index)
    if not quotes:
        key = "deflect_opinion" if triage.route == "opinion" else "deflect"
        return Draft("quotes", [corpus.say(locale, key)], outcome="deflect")
    blocks, offered = [corpus.say(locale, "quoting")], {}
    for number, (passage, lines) in enumerate(groupby(quotes, key=lambda quote: quote[0]), 1):
        offered[number] = passage
        texts = [_literal(line) for _, line in lines]
        if passage.document.kind == "answer" and passage.section.heading:  # "Yes." is true only of its own question
            texts.insert(0, f"**{_literal(passage.section.heading)}**")
        blocks.append("\n>\n".join(f"> {text}" for text in texts) + f" [{number}]")
    return Draft("quotes", ["\n\n".join(blocks)], offered)


def _find(text: str, triage: Triage, hits: Sequence[Hit], index: Index) -> list[Quote]:
    phrases, persona = index.corpus.profile.phrases, index.corpus.persona(triage.locale).document
    topics, rest = topics_asked(text, phrases)
    name = set(fold(index.corpus.name(triage.locale)).split())
    besides = {t.word for t in index.vocabulary.terms(rest, triage.locale) if t.subject} - name
    names = {term.word for term in triage.terms if term.name} & besides
    narrow = [topic for topic in topics if topic not in _BROAD]
    facts = list(dict.fromkeys((f.passage, f.text) for t in narrow or topics for f in facts_on(t, persona, phrases)))
    if topics and not besides and (narrow or triage.query == text):
        return facts
    if triage.route == "opinion":
        hits = stating_a_view(hits, index.corpus)
    found = excerpts(hits, triage.terms, index, *([0.8] if narrow or (topics and not names) else []))
    if not found and not topics and phrases.found("either", text):  # "React or Vue?"
        found = [e for term in triage.terms if term.name for e in excerpts(hits, [term], index)[:1]]
    in_posts = [e for e in found if e.passage.document.kind != "persona"]
    if narrow and len(besides) <= 6 and not (in_posts and len(besides) > 1):
        return facts
    if found:
        best = {excerpt.passage.document: excerpt for excerpt in reversed(found)}  # one from each document
        return [(excerpt.passage, excerpt.text) for excerpt in found if excerpt in best.values()][:_MOST_QUOTES]
    is_general = not names and len(besides) <= 2 and not phrases.found("with_a_subject", text)
    return facts if is_general else []


def stating_a_view(hits: Sequence[Hit], corpus: Corpus) -> list[Hit]:
    """Opinions that the owner approved, else posts that take a stand."""
    phrases = corpus.profile.phrases
    approved = [hit for hit in hits if hit.passage.document.kind in ("opinion", "answer") and hit.coverage > 0.5]
    return approved or [h for h in hits if phrases.found("stance", " ".join(own_sentences(h.passage.text)))]


def known_passages(text: str, locale: str, index: Index) -> list[Passage]:
    """What answers without sharing a word with the question: the owner's own answer, or the persona's lines."""
    if written := _written_answer(text, locale, index):
        return [written]
    phrases, persona = index.corpus.profile.phrases, index.corpus.persona(locale).document
    topics, rest = topics_asked(text, phrases)
    if any(term.subject for term in index.vocabulary.terms(rest, locale, correct=False)):
        topics = [topic for topic in topics if topic not in _BROAD]
    anchors = {fact.passage.section.anchor for topic in topics for fact in facts_on(topic, persona, phrases)}
    return [Passage(persona, section) for section in persona.sections if section.anchor in anchors]


def _written_answer(text: str, locale: str, index: Index) -> Passage | None:
    """The answer that the owner wrote to this very question, give or take a word."""

    def subjects(question: str) -> set[frozenset[str]]:
        return {term.spellings for term in index.vocabulary.terms(question, locale) if term.subject}

    answers = [Passage(d, s) for d in index.corpus.profile.notes if d.kind == "answer" for s in d.sections]
    answers.reverse()  # a later answer corrects an earlier one
    asked = subjects(text) if answers else set()
    for passage in sorted(answers, key=lambda passage: passage.document.locale != locale):
        heading = subjects(passage.section.heading)
        same = WORD.findall(fold(text)) == WORD.findall(fold(passage.section.heading))
        if same or len(asked & heading) > 0.7 * len(asked | heading):
            return passage
    return None


def _owners_answer(text: str, locale: str, index: Index) -> list[Quote]:
    passage = _written_answer(text, locale, index)
    return [(passage, paragraph) for paragraph in own_paragraphs(passage.text)] if passage else []


def _from_digest(text: str, triage: Triage, index: Index) -> Draft | None:
    corpus, locale, phrases = index.corpus, triage.locale, index.corpus.profile.phrases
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


def suggestions(index: Index, locale: str, count: int, but: Iterable[str] = ()) -> tuple[str, ...]:
    """Questions that this site can answer, with or without a key."""
    asked = {fold(question) for question in but}
    return tuple(islice((q for q in _answerable(index, locale) if fold(q) not in asked), count))


def _answerable(index: Index, locale: str) -> Iterator[str]:
    corpus = index.corpus
    strings, persona = corpus.locales[locale], corpus.persona(locale).document
    first = ("experience", "stack", "seeking", "availability")
    for name in dict.fromkeys((*first, *strings.topics)):
        if (topic := strings.topics.get(name)) and topic.question and facts_on(name, persona, corpus.profile.phrases):
            yield topic.question
    if corpus.blog.posts:
        yield from (strings.say("ask_topics"), strings.say("ask_latest"))
    if "meta" in corpus.settings.routes:
        yield strings.say("ask_meta")


def examples(index: Index, locale: str) -> tuple[str, ...]:
    return tuple(index.corpus.locales[locale].examples) or suggestions(index, locale, 4)
