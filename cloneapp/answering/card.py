"""The reader's card: the few lines of the persona that are nearest to a question, each under its heading."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from cloneapp.answering import examples
from cloneapp.answering.lists import describe_goals
from cloneapp.answering.passages import weigh_terms
from cloneapp.answering.persona_lines import Fact, read_facts
from cloneapp.answering.reading import Reading
from cloneapp.answering.topics import find_facts
from cloneapp.answering.verbatim import escape_line
from cloneapp.corpus.documents import Passage, Section
from cloneapp.corpus.prose import estimate_tokens, shorten
from cloneapp.retrieval.search import Hit, Index

# A line's score is its cosine with the question, plus these for the question's words and for its likeliest topics.
_WORDS_WEIGHT = 0.2
_TOPIC_WEIGHT = 0.2
_BEHIND = 0.12  # how far a line may trail the best one
_LEAD = 0.05  # by how much the best line must beat the best section of a post to come first
_MOST_LINES = 6
_CARD_TOKENS = 200
_LONGEST_LINE = 800  # characters


@dataclass(frozen=True)
class Card:
    """Lines of the persona as Markdown. `passage` is the section of the best one."""

    passage: Passage
    text: str
    is_best: bool  # it is nearer to the question than any post


def make_card(reading: Reading, hits: Sequence[Hit], index: Index) -> Card | None:
    """Choose the persona's best lines by topic, meaning and words. Return None if no line is near at all."""
    facts = _list_lines(reading.locale, index)
    if not facts:
        return None
    texts = [f"{fact.entry.section.heading}: {fact.text}".lstrip(": ")[:_LONGEST_LINE] for fact in facts]
    subject = [term for term in reading.terms if term.subject]
    whole_subject = sum(term.weight * index.vocabulary.rarity(term) for term in subject) or 1
    held = [
        weigh_terms(text, fact.passage.document.locale, subject, index) for fact, text in zip(facts, texts, strict=True)
    ]
    on_topic = _weigh_topics(reading, index)
    evidence = _WORDS_WEIGHT * np.array(held) / whole_subject + _TOPIC_WEIGHT * np.array(
        [on_topic.get(f, 0) for f in facts]
    )
    cosines = np.zeros(len(facts))
    if index.meanings:
        cosines = index.meanings.fixed_vectors(texts) @ index.meanings.vectors([reading.query])[0]
    if not evidence.any() and (not index.meanings or cosines.max() < index.min_similarity):
        return None

    scores = cosines + evidence
    ranked = [facts[at] for at in np.argsort(-scores, kind="stable") if scores[at] > max(scores.max() - _BEHIND, 0)]
    chosen = _fill(ranked, facts)
    posts = [hit for hit in hits if hit.passage.document.kind in ("post", "opinion")]
    rival = max((_score_hit(hit, index) for hit in posts), default=0)
    return Card(
        chosen[0].entry, _write(chosen, facts), is_best=float(scores.max()) >= rival + _LEAD * bool(index.meanings)
    )


def _list_lines(locale: str, index: Index) -> list[Fact]:
    """Return the lines of the reader's persona, of those in other languages that say more, and the goals."""
    corpus = index.corpus
    personas = (corpus.persona(locale).document, *corpus.untranslated_personas(locale))
    goals = Passage(personas[0], Section(corpus.say(locale, "goals"), anchor="", text=""))
    return [
        *(fact for persona in personas for fact in read_facts(persona)),
        *(Fact(goal, label="", heading="", passage=goals, entry=goals) for goal in describe_goals(locale, corpus)),
    ]


def _weigh_topics(reading: Reading, index: Index) -> dict[Fact, float]:
    """Return how like the question is to the topic of each line, for the lines on its likeliest topics."""
    weights: dict[Fact, float] = {}
    for topic, likeness in examples.rank_topics(reading.query, index).items():
        for fact in find_facts(topic, reading.locale, index):
            weights.setdefault(fact, likeness)
    return weights


def _score_hit(hit: Hit, index: Index) -> float:
    """Return a section's score on the scale of the persona's lines."""
    cosine = (hit.similarity or index.min_similarity) if index.meanings else 0
    return cosine + _WORDS_WEIGHT * hit.coverage


def _fill(ranked: Sequence[Fact], facts: Sequence[Fact]) -> list[Fact]:
    """Take the best lines that fit on the card. If the first is in a job, the rest of that job comes too."""
    chosen = [ranked[0]]
    for fact in ranked[1:_MOST_LINES]:
        if estimate_tokens("".join(one.text for one in (*chosen, fact))) <= _CARD_TOKENS:
            chosen.append(fact)
    job = [fact for fact in facts if fact.entry == ranked[0].entry != fact.passage]
    return list(dict.fromkeys([*chosen, *job[: 2 * _MOST_LINES]]))


def _write(chosen: Sequence[Fact], facts: Sequence[Fact]) -> str:
    """Return the lines by section, the best section first. Its own heading is the card's."""
    entries = list(dict.fromkeys(fact.entry for fact in chosen))
    in_order = sorted(chosen, key=lambda fact: (entries.index(fact.entry), facts.index(fact)))
    blocks = []
    for entry, group in groupby(in_order, key=lambda fact: fact.entry):
        lines = [escape_line(shorten(fact.text, _LONGEST_LINE)) for fact in group if fact.text != entry.section.heading]
        if entry.section.heading and (entry != entries[0] or not lines):
            blocks.append(f"**{escape_line(entry.section.heading)}**")
        elif entry != entries[0]:
            blocks.append("---")
        blocks += lines
    return "\n\n".join(blocks)
