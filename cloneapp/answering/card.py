"""The reader's card: the few lines of the persona that are nearest to a question, each under its heading."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from cloneapp.answering import examples
from cloneapp.answering.lists import describe_goals
from cloneapp.answering.passages import weigh_terms
from cloneapp.answering.persona_lines import Fact, read_facts
from cloneapp.answering.reading import Reading
from cloneapp.answering.topics import find_facts
from cloneapp.answering.verbatim import escape_line
from cloneapp.corpus.documents import Passage, Section
from cloneapp.corpus.prose import shorten
from cloneapp.retrieval.search import Hit, Index

# A line's score is its cosine with the question, plus these for the question's words and for its likeliest topics.
_WORDS_WEIGHT = 0.15
_TOPIC_WEIGHT = 0.2
_BEHIND = 0.22  # how far a line may trail the best one
_SHORT_LINE_ALLOWANCE = 0.02  # a line's cosine may be this far under what a section needs to be found
_LEAD = 0.03  # by how much a line must beat a post's section to come before it
_LONGEST_LINE = 800  # characters


@dataclass(frozen=True)
class Card:
    """The persona's lines that are near to a question."""

    ranked: Sequence[Fact]  # best first
    in_order: Sequence[Fact]  # all the lines, as they were written
    score: float  # of the best line, on the scale of `score_section`

    @property
    def passage(self) -> Passage:
        """The section of the best line."""
        return self.ranked[0].entry

    def write(self, chars: int) -> str:
        """Return as Markdown the best lines that fit, by section. If the first is in a job, all of that job is."""
        best = self.ranked[0]
        job = [fact for fact in self.in_order if fact.entry == best.entry != fact.passage]
        chosen = [best]
        for fact in (*self.ranked[1:3], *job, *self.ranked[3:]):
            if fact not in chosen and sum(len(one.text) for one in (*chosen, fact)) <= chars:
                chosen.append(fact)

        entries = list(dict.fromkeys(fact.entry for fact in chosen))
        chosen.sort(key=lambda fact: (entries.index(fact.entry), self.in_order.index(fact)))
        blocks = []
        for entry, facts in groupby(chosen, key=lambda fact: fact.entry):
            heading = entry.section.heading
            lines = [escape_line(shorten(fact.text, _LONGEST_LINE)) for fact in facts if fact.text != heading]
            if entry != best.entry or not lines:  # the first section's heading is the card's own
                blocks.append(f"**{escape_line(heading)}**" if heading else "---")
            blocks += lines
        return "\n\n".join(blocks)


def make_card(reading: Reading, index: Index) -> Card | None:
    """Rank the persona's lines by topic, meaning and words. Return None if no line is near at all."""
    facts = _list_lines(reading.locale, index)
    if not facts:
        return None
    texts = [f"{fact.entry.section.heading}: {fact.text}".lstrip(": ")[:_LONGEST_LINE] for fact in facts]
    scores = _WORDS_WEIGHT * _share_words(facts, texts, reading, index) + _TOPIC_WEIGHT * _match_topics(
        facts, reading, index
    )
    is_near = bool(scores.any())
    if index.embedding_cache:
        cosines = index.embedding_cache.embed_and_persist(texts) @ index.embedding_cache.embed([reading.query])[0]
        is_near = is_near or cosines.max() >= index.min_similarity - _SHORT_LINE_ALLOWANCE
        scores += cosines
    if not is_near:
        return None
    best = float(scores.max())
    ranked = [facts[at] for at in np.argsort(-scores, kind="stable") if scores[at] > max(best - _BEHIND, 0)]
    return Card(ranked, facts, best)


def score_section(hit: Hit, index: Index) -> float:
    """Return the score that a line of the persona needs to come before a post's section."""
    by_meaning = (hit.similarity or index.min_similarity) + _LEAD if index.embedding_cache else 0
    return by_meaning + _WORDS_WEIGHT * hit.coverage


def _list_lines(locale: str, index: Index) -> list[Fact]:
    """Return the lines of the reader's persona, of those in other languages that say more, and the goals."""
    corpus = index.corpus
    personas = (corpus.persona(locale).document, *corpus.untranslated_personas(locale))
    goals = Passage(personas[0], Section(corpus.say(locale, "goals"), anchor="", text=""))
    return [
        *(fact for persona in personas for fact in read_facts(persona)),
        *(Fact(goal, label="", heading="", passage=goals, entry=goals) for goal in describe_goals(locale, corpus)),
    ]


def _share_words(facts: Sequence[Fact], texts: Sequence[str], reading: Reading, index: Index) -> NDArray[np.float64]:
    """Return how much of the question's subject each line holds, from 0 to 1."""
    subject = [term for term in reading.terms if term.subject]
    whole = sum(term.weight * index.vocabulary.rarity(term) for term in subject) or 1
    languages = (fact.passage.document.locale for fact in facts)
    return np.array([weigh_terms(*line, subject, index) / whole for line in zip(texts, languages, strict=True)])


def _match_topics(facts: Sequence[Fact], reading: Reading, index: Index) -> NDArray[np.float64]:
    """Return for each line how like the question is to the examples of that line's topic."""
    likeness: dict[Fact, float] = {}
    for topic, score in examples.rank_topics(reading.query, index).items():
        for fact in find_facts(topic, reading.locale, index):
            likeness.setdefault(fact, score)
    return np.array([likeness.get(fact, 0.0) for fact in facts])
