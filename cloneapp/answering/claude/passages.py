"""Chooses the passages that Claude reads for one question, and fits them in a budget."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from cloneapp.answering.quotes import written
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.documents import Document, Passage, Section, passages_of
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.corpus.sections import split_sections, windows
from cloneapp.markup import open_fence
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.terms import tokenize

_KEPT_SHARE = 0.6  # of the first hit's score
_MOST_POSTS, _MOST_POSTS_AFTER_PROFILE = 5, 2
_MOST_UNPICKED = 2  # a title does not show all that a post holds, so search still adds to the router's picks
_MOST_NEIGHBOURS = 12
_NEAREST_ANSWERS = 4
_LARGEST_SHARE = 0.5  # of the budget: for one section while others wait, and for the leading post
_PICKED_SHARE = 0.7  # for the leading post when the router chose it
_SMALLEST_SHARE = 0.05
_COMPARED_CHARS = 100
_OMISSION = "[…]"


@dataclass(frozen=True)
class Excerpt:
    """A whole section, and as much of its text as Claude gets."""

    passage: Passage
    text: str


def worth_reading(hits: Sequence[Hit]) -> list[Hit]:
    """The hits that are close enough to the first to be worth reading, from a few posts at most."""
    close = [hit for hit in hits if hit.score >= hits[0].score * _KEPT_SHARE]
    posts = list(dict.fromkeys(hit.passage.document for hit in close if hit.passage.document.kind == "post"))
    led_by_profile = bool(close) and close[0].passage.document.kind in ("persona", "answer")
    left_out = posts[_MOST_POSTS_AFTER_PROFILE if led_by_profile else _MOST_POSTS :]
    return [hit for hit in close if hit.passage.document not in left_out]


@lru_cache(maxsize=64)
def whole_sections(document: Document) -> tuple[Passage, ...]:
    """The document's sections, without the windows that search cuts the long ones into."""
    places = {_place(section) for section in document.sections}
    if len(places) == len(document.sections):  # none was cut
        return tuple(passage for passage in passages_of(document) if passage.text)
    sections = split_sections(document.body, sys.maxsize, 0)
    # A synced page's heading has no anchor unless the page gave it an id.
    return tuple(Passage(document, one if _place(one) in places else replace(one, anchor="")) for one in sections)


def _place(section: Section) -> tuple[str, str]:
    return section.heading, section.anchor


def choose(reading: Reading, hits: Sequence[Hit], index: Index, already_sent: Collection[Passage]) -> list[Excerpt]:
    """Each relevant section once, best first, in `passage_tokens`. The best ones are the last to be shortened."""
    budget = index.corpus.settings.passage_tokens
    found: dict[Passage, str] = {}  # a whole section, and the window of it that search found
    for window in _relevant(reading, hits, index):
        found.setdefault(_section_of(window), window.text)
    leading = next(iter(found), None)
    for answer in _nearest_answers(reading, index, already_sent):
        found.setdefault(answer, answer.text)
    wanted = [passage for passage in found if passage not in already_sent]
    room = int(budget * (_PICKED_SHARE if reading.picks else _LARGEST_SHARE))
    neighbours = _neighbours(leading, wanted, room) if leading else []
    sizes = [estimate_tokens(passage.text) for passage in wanted]
    shares = _shares(sizes, budget - sum(estimate_tokens(passage.text) for passage in neighbours))
    excerpts = [
        Excerpt(passage, _shortened(passage, found[passage], share, reading.terms, index))
        for passage, share in zip(wanted, shares, strict=True)
    ]
    return [*excerpts, *(Excerpt(passage, passage.text) for passage in neighbours)]


def _relevant(reading: Reading, hits: Sequence[Hit], index: Index) -> list[Passage]:
    """The hits, with a section of each of the router's picks. Few other posts follow those."""
    passages = [hit.passage for hit in hits]
    if not reading.picks:
        return passages
    searched = {passage.document for passage in passages}
    readable = ("post", "opinion") if "opinion" in index.corpus.settings.routes else ("post",)
    for pick in reading.picks:
        if pick not in searched and pick.kind in readable:
            passages += whole_sections(pick)[:1]
    unpicked = [p for p in passages if p.document.kind == "post" and p.document not in reading.picks]
    return [passage for passage in passages if passage not in unpicked[_MOST_UNPICKED:]]


def _section_of(window: Passage) -> Passage:
    """The whole section that a window was cut from."""
    same_place = [one for one in whole_sections(window.document) if _place(one.section) == _place(window.section)]
    # Headings with no anchor may repeat. A window's end is always the section's own text.
    holding = [one for one in same_place if window.text[-_COMPARED_CHARS:] in one.text]
    return next(iter(holding or same_place), window)


def _nearest_answers(reading: Reading, index: Index, already_sent: Collection[Passage]) -> list[Passage]:
    """The owner's answers nearest in meaning, then in words, among those that the cached block had no room for."""
    by_meaning = [_section_of(near.passage) for near in written.answers_near(reading, index)[:_NEAREST_ANSWERS]]
    subjects = [term for term in reading.terms if term.subject]
    documents = (note for note in index.corpus.profile.notes if note.kind == "answer")
    weights = {
        answer: _weight(f"{answer.section.heading} {answer.text}", document.locale, subjects, index)
        for document in documents
        for answer in whole_sections(document)
        if answer not in already_sent
    }
    by_words = sorted((answer for answer in weights if weights[answer] > 0), key=lambda answer: -weights[answer])
    return [answer for answer in dict.fromkeys([*by_meaning, *by_words]) if answer in weights][:_NEAREST_ANSWERS]


def _neighbours(leading: Passage, chosen: Sequence[Passage], room: int) -> list[Passage]:
    """More of the leading post, as the fact is often under another heading: its opening, then the nearest parts."""
    sections = whole_sections(leading.document)
    if leading.document.kind not in ("post", "opinion") or leading not in sections:
        return []
    room -= sum(estimate_tokens(passage.text) for passage in sections if passage in chosen)
    start = sections.index(leading)
    added: list[Passage] = []
    nearest_first = sorted(range(1, len(sections)), key=lambda at: (abs(at - start), at < start))
    for at in (0, *nearest_first):
        size = estimate_tokens(sections[at].text)
        if sections[at] not in chosen and size <= room and len(added) < _MOST_NEIGHBOURS:
            added.append(sections[at])
            room -= size
    return added


def _shares(sizes: Sequence[int], budget: int) -> list[int]:
    """How many tokens each section may take. `sizes` are those of the whole sections, best first."""
    few_lines = max(min(int(budget * _SMALLEST_SHARE), budget // (2 * len(sizes) or 1)), 1)
    shares = [min(size, few_lines) for size in sizes]

    # Sections go whole where they fit. The two best grow even if they do not, and leave room for the rest.
    for rank, size in enumerate(sizes):
        spare = budget - sum(shares)
        if rank == 0:
            shares[rank] = min(size, shares[rank] + spare, int(budget * _LARGEST_SHARE))
        elif size <= shares[rank] + spare:
            shares[rank] = size
        elif rank == 1:
            shares[rank] += spare // 2

    # What is still spare goes to the sections that were cut, best first.
    for rank, size in enumerate(sizes):
        spare = max(budget - sum(shares), 0)
        shares[rank] = min(size, shares[rank] + spare)
    return shares


def _shortened(passage: Passage, window: str, tokens: int, terms: Sequence[Term], index: Index) -> str:
    """The section if it fits in `tokens`, or else the one stretch of it that best matches the question."""
    text, language = passage.text, passage.document.locale
    size = estimate_tokens(text)
    if size <= tokens:
        return text
    chars = max(len(text) * tokens // size, 100)
    parts = list(windows(text, chars, chars // 2))

    def merit(part: str) -> tuple[float, bool]:
        # A fact follows the words that announce it, so a match in the first half counts twice.
        middle = len(part) // 2
        weight = _weight(part, language, terms, index) + _weight(part[:middle], language, terms, index)
        return weight, part[middle : middle + 40] in window

    best = max(parts, key=merit)
    before = _OMISSION if best != parts[0] else ""
    after = _OMISSION if best != parts[-1] else ""
    return "\n".join(filter(None, (before, best, open_fence(best), after)))


def _weight(text: str, language: str, terms: Sequence[Term], index: Index) -> float:
    """How much of the question a text holds, with rare terms counting more."""
    words = set(tokenize(text, language))
    return sum(term.weight * index.vocabulary.rarity(term) for term in terms if not term.spellings.isdisjoint(words))
