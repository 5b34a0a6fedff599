"""Picks the few sentences of a passage that answer a question, or finds that none does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import own_sentences, shorten
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.terms import tokenize

ENOUGH = 0.55  # of the question's subject, by rarity
_LONGEST = 420


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    text: str
    support: float  # how much of the question's subject the title and these sentences hold


@lru_cache(maxsize=256)
def _sentences(text: str, language: str) -> tuple[tuple[str, frozenset[str]], ...]:
    return tuple((sentence, frozenset(tokenize(sentence, language))) for sentence in own_sentences(text))


def excerpt(passage: Passage, terms: Sequence[Term], index: Index) -> Excerpt | None:
    """The best run of sentences in the owner's voice. Every name in the question must be among them."""
    document = passage.document
    weights = {term: term.weight * index.vocabulary.rarity(term) for term in terms if term.subject}
    sentences = _sentences(passage.text, document.locale)
    if not weights or not sentences:
        return None
    title = "" if document.kind == "persona" else document.title
    framing = frozenset(tokenize(" ".join((title, passage.section.heading, *document.tags)), document.locale))

    def share(words: frozenset[str]) -> float:
        return sum(w for term, w in weights.items() if not term.spellings.isdisjoint(words)) / sum(weights.values())

    def words_of(start: int, size: int) -> frozenset[str]:
        return frozenset().union(*(words for _, words in sentences[start : start + size]))

    size = 1 if document.kind == "persona" else 3
    fillers = [term for term in terms if not term.subject]

    def merit(start: int) -> float:
        lead = sentences[start][1]
        asked = sum(not term.spellings.isdisjoint(lead) for term in fillers) / (len(fillers) or 1)
        return share(words_of(start, size) | framing) + 0.3 * share(lead) + 0.05 * asked - 0.01 * min(start, 10)

    start = max(range(len(sentences)), key=merit)
    held = words_of(start, size) | framing
    if any(term.name and term.spellings.isdisjoint(held) for term in weights):
        return None
    chosen = [sentence for sentence, _ in sentences[start : start + size]]
    while len(chosen) > 1 and (chosen[-1].endswith((":", "：")) or len(" ".join(chosen)) > _LONGEST):
        if share(words_of(start, len(chosen) - 1) | framing) < share(held):
            break
        chosen.pop()
    text = "".join(s if s[-1] in "。！？" else f"{s} " for s in chosen).strip()
    elsewhere = share(words_of(0, len(sentences)) | framing)
    return Excerpt(passage, shorten(text, _LONGEST * 2), (share(held) + elsewhere) / 2)


def excerpts(hits: Sequence[Hit], terms: Sequence[Term], index: Index, enough: float = ENOUGH) -> list[Excerpt]:
    """Those that hold enough of the question, best first."""
    found = [(e.support + 0.6 * hit.score, e) for hit in hits if (e := excerpt(hit.passage, terms, index))]
    ranked = sorted((pair for pair in found if pair[1].support >= enough), key=lambda pair: -pair[0])
    return [e for merit, e in ranked if merit >= ranked[0][0] * 0.8]
