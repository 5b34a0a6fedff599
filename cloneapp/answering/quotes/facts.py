"""Finds the facts of a persona that answer each of the usual recruiter topics."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from cloneapp.answering.quotes.persona_lines import Fact, read_facts
from cloneapp.corpus.documents import Document, Passage, Section
from cloneapp.corpus.persona import AFTER_NAME, is_much_shorter
from cloneapp.corpus.profile import Profile
from cloneapp.languages.folding import fold
from cloneapp.languages.headings import kind_of
from cloneapp.languages.locales import Phrases, built_in
from cloneapp.retrieval.local.meanings import Meanings
from cloneapp.retrieval.search import Index

BROAD_TOPICS = frozenset(("experience", "stack", "who", "seeking"))  # "experience with Go" is not the whole career
_FOUND_IN_JOBS = ("experience", "stack", "leadership")
_FOUND_IN_A_LIFE_STORY = ("education", "certifications")  # in its prose; a bullet may be a job at a university
_OFTEN_IN_PROSE = ("experience", "seeking")  # as often as under their own heading
_SPREAD_OVER_A_SECTION = ("experience", "seeking", "stack")  # one labelled line is not all there is to say
_MOST_FACTS = 3
_MOST_FACTS_BY_TOPIC = {"experience": 5, "stack": 5, "who": 2}
_LABEL_SHARE = 0.6  # of a fact's cosine with an example line
_SAME_TOPIC_COSINE = 0.76


class _Match(IntEnum):
    """What ties a fact to a topic, from the weakest to the strongest."""

    NONE = 0
    WORDS = 1
    HEADING = 2
    HEADING_AND_WORDS = 3
    LABEL = 4
    LABEL_AND_WORDS = 5


def facts_on(topic: str, persona: Document, index: Index) -> Sequence[Fact]:
    """A persona's facts on one topic, then those of another language's persona if that says more."""
    phrases = index.corpus.profile.phrases
    own = own_facts_on(topic, persona, index)
    for other in index.corpus.other_personas(persona.locale):
        others = own_facts_on(topic, other, index)
        if others and not own:
            return others
        if not others or not is_much_shorter(persona, other):
            continue
        if topic in BROAD_TOPICS:
            kept = [fact for fact in own if fact.in_prose or _is_filed_under(topic, fact, phrases)]
            return [*kept, *others]
        if not any(_is_filed_under(topic, fact, phrases) for fact in own):
            return [*own, *(fact for fact in others if _is_filed_under(topic, fact, phrases))]
    return own


def own_facts_on(topic: str, persona: Document, index: Index) -> Sequence[Fact]:
    """This one persona's facts on a topic: by their labels, or by meaning in a language whose labels are unknown."""
    profile = index.corpus.profile
    by_label = _by_label(topic, persona, profile.phrases)
    if not index.meanings or not persona.path:
        return by_label
    locale_has_labels = any(known.label for known in profile.locales[persona.locale].topics.values())
    if locale_has_labels or any(topic in _cv_topics(fact) for fact in by_label):
        return by_label
    by_meaning = _by_meaning(persona, profile, index.meanings).get(topic, [])
    return by_meaning[: _most_facts(topic)] or by_label


def _most_facts(topic: str) -> int:
    return _MOST_FACTS_BY_TOPIC.get(topic, _MOST_FACTS)


def _cv_topics(fact: Fact) -> set[str]:
    """What a CV usually means by the fact's label and heading."""
    return {_cv_topic(name, fact) for name in (fact.label, fact.topic_heading)} - {""}


def _cv_topic(name: str, fact: Fact) -> str:
    """What a CV usually means by `name`. Empty in a built-in language, whose locale file has its own labels."""
    language = fact.passage.document.locale
    if language in built_in():
        return ""
    kind = kind_of(name, language) or ""
    return "contact" if kind == "email" else kind


def _stands_for(topic: str, name: str, fact: Fact, phrases: Phrases) -> bool:
    """Whether `name`, the fact's label or heading, is one of the topic's."""
    return bool(phrases.topics[topic].label.search(name)) or _cv_topic(name, fact) == topic


def _is_filed_under(topic: str, fact: Fact, phrases: Phrases) -> bool:
    return any(_stands_for(topic, name, fact, phrases) for name in (fact.label, fact.topic_heading))


@lru_cache(maxsize=8)
def _by_meaning(persona: Document, profile: Profile, meanings: Meanings) -> dict[str, list[Fact]]:
    """Gives each fact to the topic whose example lines it is nearest to, when it is near enough."""
    examples = [(name, line) for name, topic in profile.locales["en"].topics.items() for line in topic.lines]
    if not examples:
        return {}
    example_labels = meanings.fixed_vectors([line.partition(":")[0].lower() for _, line in examples])
    example_lines = meanings.fixed_vectors([line for _, line in examples])
    by_topic: dict[str, list[Fact]] = {}
    for fact in read_facts(persona):
        if _cv_topics(fact) & profile.phrases.topics.keys():  # its topic is known
            continue
        label, line = meanings.fixed_vectors([fact.label or fact.heading or fact.text, fact.text])
        cosines = _LABEL_SHARE * example_labels @ label + (1 - _LABEL_SHARE) * example_lines @ line
        if not fact.label:  # a sentence can speak for itself, whatever its heading
            cosines = cosines.clip(min=example_lines @ line)
        if cosines.max() >= _SAME_TOPIC_COSINE:
            topic, _ = examples[cosines.argmax()]
            by_topic.setdefault(topic, []).append(fact)
    return by_topic


@lru_cache(maxsize=256)
def _by_label(topic: str, persona: Document, phrases: Phrases) -> Sequence[Fact]:
    """The few facts that are most strongly tied to a topic, in the persona's order."""
    if topic == "who":
        return _introduction(persona, phrases)
    facts = read_facts(persona)
    matches = [_match(fact, topic, phrases) for fact in facts]
    always_enough = _Match.HEADING if topic in _SPREAD_OVER_A_SECTION else _Match.LABEL
    enough = min(max(matches, default=_Match.NONE), always_enough)
    positions = [at for at, match in enumerate(matches) if match is not _Match.NONE and match >= enough]
    if topic != "experience":
        positions.sort(key=lambda at: matches[at], reverse=True)
    elif sum(facts[at].is_title for at in positions) > 1 and len(positions) > _most_facts(topic):
        # Name every job, rather than tell all about the first.
        positions = [at for at in positions if facts[at].is_title or not facts[at].in_entry]
    chosen = positions[: _most_facts(topic)]
    if topic in _OFTEN_IN_PROSE:
        in_prose = [at for at, match in enumerate(matches) if match is _Match.WORDS and facts[at].in_prose]
        chosen += [at for at in in_prose if at not in chosen][:1]
    return [facts[at] for at in sorted(chosen)]


def _introduction(persona: Document, phrases: Phrases) -> list[Fact]:
    """Who the owner is: the lines labelled so and the persona's first sentences, or else the latest job."""
    facts = [fact for fact in read_facts(persona) if re.search(r"[^\W\d]", fact.text)]  # not a PDF's stray dates
    labelled = [fact for fact in facts if _stands_for("who", fact.label, fact, phrases)]
    if AFTER_NAME.search(persona.title):  # "Ada Example, data engineer"
        top = Passage(persona, Section(heading="", anchor="", text=""))
        labelled.insert(0, Fact(text=persona.title, label="", heading="", passage=top, in_prose=True))
    opening = [fact for fact in facts[:3] if fact.heading == facts[0].heading and not fact.label]
    most = _most_facts("who")
    if labelled:
        return [*labelled, *opening][: most + 1]
    jobs = [fact for fact in facts if fact.is_title and _is_filed_under("experience", fact, phrases)]
    return opening[:most] or jobs[:1] or facts[:most]


def _match(fact: Fact, topic: str, phrases: Phrases) -> _Match:
    has_words = bool(phrases.topics[topic].says.search(fold(fact.text)))
    describes_a_job = fact.in_entry and topic not in _FOUND_IN_JOBS  # as "Location: Berlin" under a job does
    if _stands_for(topic, fact.label, fact, phrases) and not describes_a_job:
        return _Match.LABEL_AND_WORDS if has_words else _Match.LABEL
    has_other_label = any(_stands_for(other, fact.label, fact, phrases) for other in phrases.topics if other != topic)
    if _stands_for(topic, fact.topic_heading, fact, phrases) and not has_other_label:
        return _Match.HEADING_AND_WORDS if has_words else _Match.HEADING
    if has_other_label and topic in _SPREAD_OVER_A_SECTION:
        return _Match.NONE
    if has_words and not _is_only_work_history(fact, topic, phrases):
        return _Match.WORDS
    return _Match.NONE


def _is_only_work_history(fact: Fact, topic: str, phrases: Phrases) -> bool:
    """Whether it tells of a job and not of the topic: "Led a remote team" does not say that remote work is wanted."""
    if topic in _FOUND_IN_JOBS:
        return False
    if topic in _FOUND_IN_A_LIFE_STORY and fact.in_prose and not fact.in_entry:
        return False
    return fact.in_entry or _stands_for("experience", fact.heading, fact, phrases)
