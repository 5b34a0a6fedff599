"""Decides what may be quoted as an answer. When no rule is sure, nothing is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cloneapp.answering.events import Turn
from cloneapp.answering.quotes import written
from cloneapp.answering.quotes.evidence import Excerpt, excerpt, holds, is_within, lines_naming, quotable, tags_hold
from cloneapp.answering.quotes.facts import Fact, facts_on
from cloneapp.answering.triage.examples import synonyms
from cloneapp.answering.triage.reading import Reading
from cloneapp.answering.triage.wording import only_asking
from cloneapp.corpus.documents import Document, Passage, passages_of
from cloneapp.languages.locales import common_words
from cloneapp.retrieval.query import Term, words_of
from cloneapp.retrieval.search import Hit, Index

_AS_NEAR = 0.02  # a cosine this far under the best is still nearest in meaning
_ENOUGH_WORDS = 2  # to tell a subject without its common words
_CLEAR_LEAD = 0.01  # of the best section for a follow-up over the next, as a cosine
_MOST_SECTIONS = 12


@dataclass(frozen=True)
class Quote:
    passage: Passage
    text: str


@dataclass(frozen=True)
class _Search:
    reading: Reading
    hits: Sequence[Hit]
    history: Sequence[Turn]
    index: Index

    @property
    def persona(self) -> Document:
        return self.index.corpus.persona(self.reading.locale).document

    def lines_naming(self, subject: Sequence[Term]) -> list[Fact]:
        return lines_naming(subject, self.reading.locale, self.index.corpus)


def pick(reading: Reading, hits: Sequence[Hit], history: Sequence[Turn], index: Index) -> list[Quote]:
    """What the first rule that applies would quote. A rule gives None to pass, and no quotes to deflect."""
    search = _Search(reading, hits, history, index)
    for rule in (_usual_topic, _follow_up, _stated_view, _persona_lines, _passage_on_the_subject):
        if (quotes := rule(search)) is not None:
            return quotes
    return []


def known_passages(reading: Reading, index: Index) -> list[Passage]:
    """What answers without sharing a word with the question: the owner's own answer, or the persona's sections."""
    if answer := written.answer_to(reading, index):
        return [answer]
    persona = index.corpus.persona(reading.locale).document
    topics = reading.topics if reading.asks_only_topics or reading.follows_up else ()
    facts = [fact for topic in topics for fact in facts_on(topic, persona, index)]
    places = {(fact.passage.document, fact.passage.section.anchor) for fact in facts}
    personas = (persona, *index.corpus.other_personas(reading.locale))
    return [passage for one in personas for passage in passages_of(one) if (one, passage.section.anchor) in places]


def _usual_topic(search: _Search) -> list[Quote] | None:
    """A recruiter's topic with no other subject. Only the persona answers it, never a post."""
    if not search.reading.asks_only_topics:
        return None
    facts = [fact for topic in search.reading.topics for fact in facts_on(topic, search.persona, search.index)]
    own_words = [term for term in search.reading.terms if term.subject]  # which may be a label that we do not know
    return _quoted(facts or [fact for fact in search.lines_naming(own_words) if _is_labelled(fact, own_words)])


def _is_labelled(fact: Fact, words: Sequence[Term]) -> bool:
    return bool(holds(fact.label.upper(), words, fact.passage.document.locale))


def _follow_up(search: _Search) -> list[Quote] | None:
    """More from the text that was just quoted, and never the same sentences."""
    reading = search.reading
    if not reading.follows_up:
        return None
    shown = " ".join(turn.answer for turn in search.history)
    quoted = [hit.passage for hit in search.hits if _was_quoted(hit, search.history)]
    if not quoted or reading.manner == "has_used":  # "Have you used it?" is about the person, not the text
        return []
    source = next((passage for passage in quoted if passage.document.kind == "post"), quoted[0])
    if source.document.kind in ("persona", "answer"):  # its other sections are on other subjects
        sections = [source] if reading.subject else []
    else:
        sections = passages_of(source.document)
    found = [one for section in sections if (one := excerpt(section, reading.subject, but=shown))]
    found = [one for one in found if one.held == words_of(reading.subject)][:_MOST_SECTIONS]
    if reading.form == "more":
        return _quoted(found[:1])
    if not reading.subject:  # the opening only sets the scene
        found = [one for one in found if one.passage.section.heading] or found
    bearings = {one: _bearing(one, search) for one in found}
    best, second, *_ = [*sorted(bearings.values(), reverse=True), 0.0, 0.0]
    is_clear = best > 0 and (bool(reading.subject) or best - second >= _CLEAR_LEAD)
    return _quoted([one for one in found if is_clear and bearings[one] == best][:1])


def _was_quoted(hit: Hit, history: Sequence[Turn]) -> bool:
    """In the last turn; or before it, when the passage is on the subject that is being followed up."""
    shown = " ".join(turn.answer for turn in (history if hit.coverage == 1 else history[-1:]))
    return any(is_within(sentence, shown) for sentence in quotable(hit.passage))


def _bearing(found: Excerpt, search: _Search) -> float:
    """How well an excerpt suits a follow-up: by the asking words in its heading, then by meaning. 0 for not at all."""
    text, passage, meanings = search.reading.text, found.passage, search.index.meanings
    own = search.index.vocabulary.terms(text, search.reading.locale)
    in_heading = len(holds(passage.section.heading, own, passage.document.locale))
    if not meanings:
        return in_heading + len(found.held)
    question, heading, body = meanings.vectors([text, passage.section.heading or found.text, found.text])
    return in_heading + float(question @ (heading + body)) / 2


def _stated_view(search: _Search) -> list[Quote] | None:
    """An opinion comes from an opinion file, or from a passage that takes a stand."""
    if search.reading.route != "opinion":
        return None
    opinions = [hit for hit in search.hits if hit.passage.document.kind == "opinion"]
    phrases = search.index.corpus.profile.phrases
    stands = [found for found in _sure_excerpts(search) if phrases.found("stance", found.text)]
    return _quoted((_sure_excerpts(replace(search, hits=opinions)) or stands)[:1])


def _persona_lines(search: _Search) -> list[Quote] | None:
    """Lines of the persona that hold the whole subject: a skill, an employer, a label of its own."""
    subject = search.reading.subject
    lines = search.lines_naming(subject)
    others = words_of(term for term in subject if not term.name)
    if not lines and others and only_asking(others, search.reading.locale, search.index) == others:
        lines = search.lines_naming([term for term in subject if term.name])
    if not lines:
        return None
    phrases = search.index.corpus.profile.phrases
    if any(phrases.found("denial", line.text) or phrases.found("wish", line.text) for line in lines):
        return _quoted(lines)  # what the persona disowns, no post can claim
    if search.reading.manner in ("why", "how"):  # a list of skills gives no reasons
        return None
    return _quoted([*lines, *_sure_excerpts(search)[:1]])


def _passage_on_the_subject(search: _Search) -> list[Quote] | None:
    """A passage that holds the whole subject, is about it, and is nearest in meaning."""
    found = _sure_excerpts(search)
    if not found:
        return None
    chosen = found[:1]
    if search.reading.manner == "how":  # that is told over several sections, and the opening only sets out the problem
        chosen = sorted(found, key=lambda one: not one.passage.section.heading)[:2]
    order = chosen[0].passage.document.sections
    return _quoted(sorted(chosen, key=lambda one: order.index(one.passage.section)))


def _sure_excerpts(search: _Search) -> list[Excerpt]:
    """From the best document only, best first."""
    reading = search.reading
    hits = [hit for hit in search.hits if hit.passage.document.kind in ("post", "opinion")]
    if not hits or not reading.subject:
        return []
    document = hits[0].passage.document
    own = [hit for hit in hits if hit.passage.document is document]
    if _nearness(own) < _nearness(hits) - _AS_NEAR:
        return []
    # A post's best section can be all code, while its opening says what it is about.
    passages = dict.fromkeys((*(hit.passage for hit in own), passages_of(document)[0]))
    found = [one for passage in passages if (one := excerpt(passage, reading.subject))]
    sure = [one for one in found if _is_about(one, reading) and _holds_the_subject(one, search)]
    return sorted(sure, key=lambda one: _directness(one, search), reverse=True)


def _holds_the_subject(found: Excerpt, search: _Search) -> bool:
    """Every name must be there. Common words may be absent, and one that only asks or has a synonym in the titles."""
    reading, index = search.reading, search.index
    missing = words_of(reading.subject) - found.held
    if len(found.held) >= _ENOUGH_WORDS:
        missing -= common_words(reading.language) - words_of(term for term in reading.subject if term.name)
    if not missing:
        return True
    if len(missing) > 1 or not found.held or any(term.name for term in reading.subject if term.word in missing):
        return False
    titles = index.vocabulary.terms(found.passage.label, found.passage.document.locale, correct=False)
    in_titles = words_of(term for term in titles if term.subject)
    return bool(only_asking(missing, reading.locale, index) or synonyms(missing, in_titles, index.meanings))


def _directness(found: Excerpt, search: _Search) -> tuple[bool, bool]:
    """Whether its heading asks "why" as the question does, and with no vectors whether its text names the subject."""
    passage, reading = found.passage, search.reading
    phrases = search.index.corpus.profile.phrases
    gives_reasons = reading.manner == "why" and phrases.found("why", passage.section.heading)
    is_ranked_by_meaning = _nearness(search.hits) > 0
    return gives_reasons, is_ranked_by_meaning or bool(holds(found.text, reading.subject, passage.document.locale))


def _nearness(hits: Sequence[Hit]) -> float:
    return max(hit.similarity or 0.0 for hit in hits)


def _is_about(found: Excerpt, reading: Reading) -> bool:
    """A post that has "old" in it does not say how old its author is, nor one on a disease that they have it."""
    asked = len(words_of(reading.subject))
    if found.passage.document.kind == "opinion":
        return bool(found.titled)
    if asked == 1 and reading.route != "opinion" and reading.manner in ("has_used", "open", "yes_no"):
        is_a_name = reading.subject[0].name or tags_hold(found.passage.document, reading.subject)
        return bool(found.titled and is_a_name) and reading.manner != "yes_no"
    is_named = any(term.name for term in reading.subject if term.word in found.titled)
    if asked > 1 and (reading.manner == "yes_no" or (reading.manner == "has_used" and not is_named)):
        return len(found.titled) > asked / 2
    return bool(found.titled)


def _quoted(found: Sequence[Fact | Excerpt]) -> list[Quote]:
    return list(dict.fromkeys(Quote(one.passage, one.text) for one in found))
