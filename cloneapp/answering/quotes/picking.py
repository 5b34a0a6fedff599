"""Decides what may be quoted as an answer. When no rule is sure, nothing is."""

from collections.abc import Sequence
from dataclasses import dataclass

from cloneapp.answering.events import Turn
from cloneapp.answering.quotes import written
from cloneapp.answering.quotes.evidence import Excerpt, holds, lines_naming
from cloneapp.answering.quotes.facts import facts_on
from cloneapp.answering.quotes.follow_ups import next_excerpt
from cloneapp.answering.quotes.persona_lines import Fact
from cloneapp.answering.quotes.posts import sure_excerpts
from cloneapp.answering.triage.reading import Reading
from cloneapp.answering.triage.wording import only_asking
from cloneapp.corpus.documents import Passage, passages_of
from cloneapp.retrieval.query import words_of
from cloneapp.retrieval.search import Hit, Index

_SECTIONS_FOR_HOW = 2


@dataclass(frozen=True)
class Quote:
    passage: Passage
    text: str


def pick(reading: Reading, hits: Sequence[Hit], history: Sequence[Turn], index: Index) -> list[Quote]:
    """What the first rule that applies would quote. No quotes means that the question is deflected."""
    found: Sequence[Fact | Excerpt]
    if reading.asks_only_topics:
        found = _usual_topic(reading, index)
    elif reading.follows_up:
        following = next_excerpt(reading, hits, history, index)
        found = [following] if following else []
    elif reading.route == "opinion":
        found = _stated_view(reading, hits, index)
    else:
        found = _persona_lines(reading, hits, index) or _post_on_the_subject(reading, hits, index)
    return list(dict.fromkeys(Quote(one.passage, one.text) for one in found))


def known_passages(reading: Reading, index: Index) -> list[Passage]:
    """What answers without sharing a word with the question: the owner's own answer, or the persona's sections."""
    if answer := written.answer_to(reading, index):
        return [answer]
    if not reading.asks_only_topics and not reading.follows_up:
        return []
    places = {(fact.passage.document, fact.passage.section.anchor) for fact in _facts_on_topics(reading, index)}
    personas = (index.corpus.persona(reading.locale).document, *index.corpus.other_personas(reading.locale))
    passages = (passage for persona in personas for passage in passages_of(persona))
    return [passage for passage in passages if (passage.document, passage.section.anchor) in places]


def _facts_on_topics(reading: Reading, index: Index) -> list[Fact]:
    persona = index.corpus.persona(reading.locale).document
    return [fact for topic in reading.topics for fact in facts_on(topic, persona, index)]


def _usual_topic(reading: Reading, index: Index) -> list[Fact]:
    """The persona's facts on a recruiter's topic, or else those labelled with the question's own words."""
    if facts := _facts_on_topics(reading, index):
        return facts
    words = [term for term in reading.terms if term.subject]
    facts = lines_naming(words, reading.locale, index.corpus)
    return [fact for fact in facts if holds(fact.label.upper(), words, fact.passage.document.locale)]


def _stated_view(reading: Reading, hits: Sequence[Hit], index: Index) -> list[Excerpt]:
    """One excerpt of an opinion file, or else of a post that takes a stand."""
    opinions = [hit for hit in hits if hit.passage.document.kind == "opinion"]
    if found := sure_excerpts(reading, opinions, index):
        return found[:1]
    phrases = index.corpus.profile.phrases
    return [one for one in sure_excerpts(reading, hits, index) if phrases.found("stance", one.text)][:1]


def _persona_lines(reading: Reading, hits: Sequence[Hit], index: Index) -> Sequence[Fact | Excerpt]:
    """The persona's lines that hold the whole subject, such as a skill or an employer, and a post that backs them."""
    lines = lines_naming(reading.subject, reading.locale, index.corpus)
    not_names = words_of(term for term in reading.subject if not term.name)
    if not lines and not_names and only_asking(not_names, reading.locale, index) == not_names:
        names = [term for term in reading.subject if term.name]
        lines = lines_naming(names, reading.locale, index.corpus)
    phrases = index.corpus.profile.phrases
    if any(phrases.found("denial", line.text) or phrases.found("wish", line.text) for line in lines):
        return lines  # what the persona disowns, no post can claim
    if not lines or reading.manner in ("why", "how"):  # a list of skills gives no reasons
        return []
    return [*lines, *sure_excerpts(reading, hits, index)[:1]]


def _post_on_the_subject(reading: Reading, hits: Sequence[Hit], index: Index) -> list[Excerpt]:
    """The best excerpt of the post that surely answers. A "how" gets two, in the post's order."""
    found = sure_excerpts(reading, hits, index)
    if reading.manner != "how":
        return found[:1]
    if main_part := [one for one in found if _is_main_part(one, reading)]:
        return main_part
    opening_last = sorted(found, key=lambda one: not one.passage.section.heading)  # it only sets out the problem
    chosen = opening_last[:_SECTIONS_FOR_HOW]
    return sorted(chosen, key=lambda one: one.passage.document.sections.index(one.passage.section))


def _is_main_part(found: Excerpt, reading: Reading) -> bool:
    """Whether it is from a note that answers its own title at once, and keeps headings for shorter asides."""
    passage = found.passage
    longest = max(passage.document.sections, key=lambda section: len(section.text))
    return passage.section == longest and not longest.heading and found.in_titles == words_of(reading.subject)
