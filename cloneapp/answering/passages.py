"""Chooses the passages that Claude reads for one question, and fits them in a budget."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from cloneapp.answering import written
from cloneapp.answering.reading import Reading
from cloneapp.answering.retrieve import keep_close
from cloneapp.answering.verbatim import OMISSION
from cloneapp.corpus.documents import Document, Passage, Section, list_passages
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.corpus.sections import split_sections, split_windows
from cloneapp.markup import find_open_fence
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.terms import tokenize

_MOST_UNPICKED = 2  # a title does not show all that a post holds, so search still adds to the router's picks
_NEAREST_ANSWERS = 4
# Shares of the budget: a leading post that is too long to go whole, one section while others wait, and the least
# that is worth sending. What the last answer cited comes on top.
_LEADING_SHARE, _SECTION_SHARE, _SMALLEST_SHARE, _CITED_SHARE = 0.75, 0.5, 0.03, 1 / 3
_COMPARED_CHARS = 100


@dataclass(frozen=True)
class Excerpt:
    """A whole section, and as much of its text as Claude gets."""

    passage: Passage
    text: str


class _Selection:
    """The excerpts chosen so far, in order, and the tokens that are left."""

    def __init__(self, tokens: int, already_sent: Collection[Passage], terms: Sequence[Term], index: Index) -> None:
        self._already_sent, self._terms, self._index = already_sent, terms, index
        self._least = tokens * _SMALLEST_SHARE
        self.room = tokens
        self.texts: dict[Passage, str] = {}

    def lacks(self, section: Passage) -> bool:
        return section not in self.texts and section not in self._already_sent

    def add(self, window: Passage, most: float) -> None:
        """Add the window's section: whole if it fits in `most` tokens, else its best stretch if that is worth it."""
        section, tokens = whole_section(window), int(min(most, self.room))
        if self.lacks(section) and tokens >= min(self._least, estimate_tokens(section.text)):
            self.texts[section] = shorten_section(section, window.text, tokens, self._terms, self._index)
            self.room -= estimate_tokens(self.texts[section])

    def add_fairly(self, windows: Sequence[Passage]) -> None:
        """Add sections, best first. Each leaves a few lines for every one that is still waiting."""
        waiting = [window for window in one_for_each_section(windows) if self.lacks(whole_section(window))]
        for later, window in zip(reversed(range(len(waiting))), waiting, strict=True):
            sizes = (estimate_tokens(whole_section(one).text) for one in waiting[len(waiting) - later :])
            kept_back = sum(min(size, 2 * self._least) for size in sizes)
            self.add(window, max(self.room - kept_back, self.room / 2))


def choose_excerpts(
    reading: Reading, hits: Sequence[Hit], cited: Sequence[Passage], index: Index, already_sent: Collection[Passage]
) -> list[Excerpt]:
    """Return the leading post, whole where it fits, then each other relevant section once, in `passage_tokens`.

    `cited` are the passages behind the last answer: a follow-up needs them, since the conversation is no source.
    """
    budget = index.corpus.settings.passage_tokens
    relevant = _list_relevant(reading, keep_close(hits))
    selection = _Selection(budget, already_sent, reading.terms, index)
    if relevant and relevant[0].document.kind in ("post", "opinion"):
        _add_leading_post(relevant, selection)
    selection.add_fairly([*relevant[:1], *_find_nearest_answers(reading, index, already_sent), *relevant[1:]])
    selection.room += int(budget * _CITED_SHARE)
    selection.add_fairly(cited)
    return [Excerpt(passage, text) for passage, text in selection.texts.items()]


@lru_cache(maxsize=64)
def whole_sections(document: Document) -> tuple[Passage, ...]:
    """Return a document's sections, without the windows that search cuts the long ones into."""
    places = {_place(section) for section in document.sections}
    if len(places) == len(document.sections):  # none was cut
        return tuple(passage for passage in list_passages(document) if passage.text)
    sections = split_sections(document.body, sys.maxsize, 0)
    # A synced page's heading has no anchor unless the page gave it an id.
    return tuple(Passage(document, one if _place(one) in places else replace(one, anchor="")) for one in sections)


def whole_section(window: Passage) -> Passage:
    """Return the whole section that a window was cut from."""
    same_place = [one for one in whole_sections(window.document) if _place(one.section) == _place(window.section)]
    # Headings with no anchor may repeat. A window's end is always the section's own text.
    holding = [one for one in same_place if window.text[-_COMPARED_CHARS:] in one.text]
    return next(iter(holding or same_place), window)


def shorten_section(section: Passage, window: str, tokens: int, terms: Sequence[Term], index: Index) -> str:
    """Return a section if it fits in `tokens`, or else the one stretch of it that best matches the question."""
    text, language = section.text, section.document.locale
    size = estimate_tokens(text)
    if size <= tokens:
        return text
    chars = max(len(text) * tokens // size, 100)
    parts = list(split_windows(text, chars, chars // 2))

    def merit(part: str) -> tuple[float, bool]:
        # A fact follows the words that announce it, so a match in the first half counts twice.
        middle = len(part) // 2
        weight = weigh_terms(part, language, terms, index) + weigh_terms(part[:middle], language, terms, index)
        return weight, part[middle : middle + 40] in window

    best = max(parts, key=merit)
    before = f"{OMISSION}\n" if best != parts[0] else ""
    after = f"\n{OMISSION}" if best != parts[-1] else ""
    return "\n".join(filter(None, (before, best, find_open_fence(best), after)))


def weigh_terms(text: str, language: str, terms: Sequence[Term], index: Index) -> float:
    """Return how much of the question a text holds, with rare terms counting more."""
    words = _tokenize(text, language)
    return sum(term.weight * index.vocabulary.rarity(term) for term in terms if not term.spellings.isdisjoint(words))


@lru_cache(maxsize=512)
def _tokenize(text: str, language: str) -> frozenset[str]:
    return frozenset(tokenize(text, language))


def _place(section: Section) -> tuple[str, str]:
    return section.heading, section.anchor


def one_for_each_section(windows: Sequence[Passage]) -> list[Passage]:
    """Return the first window of each section, in order."""
    first: dict[Passage, Passage] = {}
    for window in windows:
        first.setdefault(whole_section(window), window)
    return list(first.values())


def _list_relevant(reading: Reading, hits: Sequence[Hit]) -> list[Passage]:
    """Return the hits' passages. Few posts that merely share a word follow the picks."""
    passages = [hit.passage for hit in hits]
    unpicked = [one for one in passages if one.document.kind == "post" and one.document not in reading.picks]
    return [one for one in passages if not reading.picks or one not in unpicked[_MOST_UNPICKED:]]


def _add_leading_post(relevant: Sequence[Passage], selection: _Selection) -> None:
    """Add the first passage's post whole or, of a longer one, what search found, its opening and the nearest parts."""
    post, budget = relevant[0].document, selection.room
    sections = whole_sections(post)
    found = [passage for passage in relevant if passage.document is post]
    if sum(estimate_tokens(section.text) for section in sections) <= budget:
        for passage in (*found, *sections):
            selection.add(passage, budget)
        return
    left_for_others = budget * (1 - _LEADING_SHARE)
    for passage in found:
        selection.add(passage, min(budget * _SECTION_SHARE, selection.room - left_for_others))
    best = whole_section(found[0])
    start = sections.index(best) if best in sections else 0
    for at in sorted(range(len(sections)), key=lambda at: (at > 0, abs(at - start), at < start)):
        if estimate_tokens(sections[at].text) <= selection.room - left_for_others:
            selection.add(sections[at], budget)


def _find_nearest_answers(reading: Reading, index: Index, already_sent: Collection[Passage]) -> list[Passage]:
    """Return the owner's answers nearest in meaning, then in words, among those that the cached block lacks."""
    unsent = [whole_section(answer.passage) for answer in written.list_answers(reading.locale, index)]
    subject = [term for term in reading.terms if term.subject]
    weights = {
        answer: weigh_terms(f"{answer.section.heading} {answer.text}", answer.document.locale, subject, index)
        for answer in unsent
        if answer not in already_sent
    }
    if not weights:
        return []
    by_meaning = [whole_section(near.passage) for near in written.find_near(reading, index)[:_NEAREST_ANSWERS]]
    listed = (answer for answer in weights if answer.document.kind == "answer")
    by_words = sorted((answer for answer in listed if weights[answer] > 0), key=lambda answer: -weights[answer])
    return [answer for answer in dict.fromkeys([*by_meaning, *by_words]) if answer in weights][:_NEAREST_ANSWERS]
