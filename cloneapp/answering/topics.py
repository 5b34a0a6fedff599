"""Finds the lines of a persona on each of the usual recruiter topics, by the `[topics]` tables of the locale files."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cloneapp.answering.examples import load_examples
from cloneapp.answering.persona_lines import Fact, read_facts
from cloneapp.corpus.documents import Document, Passage, Section
from cloneapp.corpus.persona import AFTER_NAME, is_much_shorter
from cloneapp.corpus.profile import Profile
from cloneapp.languages.folding import fold
from cloneapp.retrieval.local.embedding_cache import EmbeddingCache
from cloneapp.retrieval.search import Index

_WHOLE_SECTIONS = ("experience", "stack", "seeking")  # one labelled line is not all there is to say
_FOUND_IN_JOBS = ("experience", "stack", "leadership")  # "Led a remote team" does not say that remote work is wanted
_MOST_FACTS, _MOST_OF_A_SECTION = 3, 8
_LABEL_SHARE = 0.6  # of a fact's cosine with an example line
_SAME_TOPIC_COSINE = 0.76


def find_facts(topic: str, locale: str, index: Index) -> Sequence[Fact]:
    """Return the reader's persona's lines on a topic, with those of another language's persona if that says more."""
    persona = index.corpus.persona(locale).document
    own = find_own_facts(topic, persona, index)
    for other in index.corpus.other_personas(locale):
        if (not own or is_much_shorter(persona, other)) and (others := find_own_facts(topic, other, index)):
            is_enough = topic not in _WHOLE_SECTIONS and is_labelled(topic, own, index)
            return own if is_enough else [*own, *others]
    return own


def find_own_facts(topic: str, persona: Document, index: Index) -> Sequence[Fact]:
    """Return one persona's lines on a topic: by their labels, or by meaning in a language whose labels are unknown."""
    profile = index.corpus.profile
    by_label = _find_by_label(topic, persona, profile)
    if (
        not index.embedding_cache
        or not persona.path
        or any(one.label for one in profile.locales[persona.locale].topics.values())
    ):
        return by_label
    return _sort_by_meaning(persona, profile, index.embedding_cache).get(topic, [])[:_MOST_FACTS] or by_label


def is_labelled(topic: str, facts: Sequence[Fact], index: Index) -> bool:
    """Tell whether the persona itself files one of these lines under the topic. Its opening says who the owner is."""
    label = index.corpus.profile.phrases.topics[topic].label
    return any(topic == "who" or label.search(fact.label) or label.search(fact.topic_heading) for fact in facts)


def is_labelled_otherwise(topic: str, fact: Fact, index: Index) -> bool:
    """Tell whether a line's own label names other topics and not this one."""
    named = [name for name, one in index.corpus.profile.phrases.topics.items() if one.label.search(fact.label)]
    return bool(named) and topic not in named


@lru_cache(maxsize=256)
def _find_by_label(topic: str, persona: Document, profile: Profile) -> Sequence[Fact]:
    """Return the lines under the topic's label or heading, or else those that hold its words."""
    if topic == "who":
        return _find_introduction(persona, profile)
    topics, facts = profile.phrases.topics, read_facts(persona)
    own = topics[topic]
    if topic not in _FOUND_IN_JOBS:
        facts = tuple(fact for fact in facts if not fact.in_entry or own.label.search(fact.topic_heading))
    labelled = [fact for fact in facts if own.label.search(fact.label)]
    headed = [fact for fact in facts if own.label.search(fact.topic_heading)]
    saying = [fact for fact in facts if own.says.search(fold(fact.text))]
    if topic in _WHOLE_SECTIONS:
        section = headed if len(headed) <= _MOST_OF_A_SECTION else [f for f in headed if f.is_title or not f.in_entry]
        summary = [fact for fact in saying if fact.in_prose][: topic != "stack"]
        chosen = {*(section or labelled or saying)[:_MOST_OF_A_SECTION], *summary}
        return [fact for fact in facts if fact in chosen]

    def is_free(fact: Fact) -> bool:
        return not any(other.label.search(fact.label) for other in topics.values())

    # A heading can have another sense: "Packages" is not pay. It needs a word of the topic's examples or of its lines.
    examples = load_examples(profile)
    is_borne_out = not set(headed).isdisjoint(saying) or any(examples.uses(topic, f.topic_heading) for f in headed[:1])
    headed = sorted(filter(is_free, headed), key=lambda fact: fact not in saying) if is_borne_out else []
    if topic not in _FOUND_IN_JOBS:
        saying = [fact for fact in saying if fact.in_prose or not topics["experience"].label.search(fact.heading)]
    return (labelled or headed or saying)[:_MOST_FACTS]


def _find_introduction(persona: Document, profile: Profile) -> list[Fact]:
    """Return who the owner is: the lines labelled so and the persona's first sentences, or else the latest job."""
    topics = profile.phrases.topics
    facts = [fact for fact in read_facts(persona) if re.search(r"[^\W\d]", fact.text)]  # not a PDF's stray dates
    labelled = [fact for fact in facts if topics["who"].label.search(fact.label)]
    if AFTER_NAME.search(persona.title):  # "Ada Example, data engineer"
        top = Passage(persona, Section(heading="", anchor="", text=""))
        labelled.insert(0, Fact(persona.title, label="", heading="", passage=top, entry=top, in_prose=True))
    opening = [fact for fact in facts[:3] if fact.heading == facts[0].heading and not fact.label]
    jobs = [fact for fact in facts if fact.is_title and topics["experience"].label.search(fact.topic_heading)]
    return [*labelled, *opening[:2]][:_MOST_FACTS] or jobs[:1] or [fact for fact in facts if not fact.label][:2]


@lru_cache(maxsize=8)
def _sort_by_meaning(persona: Document, profile: Profile, embedding_cache: EmbeddingCache) -> dict[str, list[Fact]]:
    """Give each line to the topic whose example lines it is nearest to, when it is near enough."""
    examples = [(name, line) for name, topic in profile.locales["en"].topics.items() for line in topic.lines]
    if not examples:
        return {}
    example_labels = embedding_cache.embed_and_persist([line.partition(":")[0].lower() for _, line in examples])
    example_lines = embedding_cache.embed_and_persist([line for _, line in examples])
    by_topic: dict[str, list[Fact]] = {}
    for fact in read_facts(persona):
        label, line = embedding_cache.embed_and_persist([fact.label or fact.heading or fact.text, fact.text])
        cosines = _LABEL_SHARE * example_labels @ label + (1 - _LABEL_SHARE) * example_lines @ line
        if not fact.label:  # a sentence can speak for itself, whatever its heading
            cosines = cosines.clip(min=example_lines @ line)
        if cosines.max() >= _SAME_TOPIC_COSINE:
            topic, _ = examples[cosines.argmax()]
            by_topic.setdefault(topic, []).append(fact)
    return by_topic
