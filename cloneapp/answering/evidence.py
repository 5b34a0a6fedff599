"""Picks the few sentences of a passage that answer a question, or finds that none does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cloneapp.corpus.documents import Passage
from cloneapp.corpus.locales import fold, unaccent
from cloneapp.corpus.prose import own_sentences, shorten
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.terms import SAME_WORD, tokenize

ENOUGH = 0.55  # of the question's subject, by rarity
_LONGEST = 420
_NOT_PROSE = re.compile(r"^\W*https?://\S+$|^\W*$")


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    text: str
    support: float  # how much of the question's subject the title and these sentences hold
    directness: float  # how much of it the sentences hold by themselves


@lru_cache(maxsize=256)
def _sentences(text: str, language: str) -> tuple[tuple[str, frozenset[str]], ...]:
    found = (sentence for sentence in own_sentences(text) if not _NOT_PROSE.match(sentence))
    return tuple((s, frozenset(tokenize(re.sub(r"https?://\S+", "", s), language))) for s in found)


def excerpt(passage: Passage, terms: Sequence[Term], index: Index) -> Excerpt | None:
    """The best run of sentences in the owner's voice."""
    document = passage.document
    weights = {term: term.weight * index.vocabulary.rarity(term) for term in terms if term.subject}
    sentences = _sentences(passage.text, document.locale)
    if not weights or not sentences:
        return None
    is_persona = document.kind == "persona"
    title = " ".join(
        ("" if is_persona else document.title, passage.section.heading, *document.tags, *document.categories)
    )
    titled = frozenset(tokenize(title, document.locale))
    size = 1 if is_persona else 3
    total = sum(weights.values())
    # A mended typo is a guess: `Scala` is one letter from `scalar`. It counts only in a title.
    weights = {t: weight for t, weight in weights.items() if not t.corrected or not t.spellings.isdisjoint(titled)}

    def share(words: frozenset[str]) -> float:
        return sum(weight for term, weight in weights.items() if not term.spellings.isdisjoint(words)) / total

    def share_of(start: int, count: int) -> float:
        return share(titled.union(*(words for _, words in sentences[start : start + count])))

    def merit(start: int) -> float:
        lead = sentences[start][1]
        wording = sum(not term.spellings.isdisjoint(lead) for term in terms) / len(terms)
        return share_of(start, size) + 0.2 * share(lead) + 0.1 * wording - 0.01 * min(start, 10)

    start = max(range(len(sentences)), key=merit)
    held, chosen = share_of(start, size), [sentence for sentence, _ in sentences[start : start + size]]
    while len(chosen) > 1 and (chosen[-1].endswith((":", "：")) or len("".join(chosen).encode()) > _LONGEST):
        if share_of(start, len(chosen) - 1) < held:
            break
        chosen.pop()
    text = "".join(s if s[-1] in "。！？" else f"{s} " for s in chosen).strip()
    # What a title names, the whole post is about. Any other name must be in the words that are quoted.
    elsewhere = f"{title} {document.work} {' '.join(s for s, _ in sentences) if share(titled) >= 0.3 else ''}"
    if not all(_is_named(term, text, elsewhere, titled) for term in terms if term.name and term.subject):
        return None
    if not is_persona and not share(titled) and not _dwells_on(list(weights), text, sentences, index):
        return None
    support = (held + share_of(0, len(sentences))) / 2
    support += 0.25 * share(titled) * (1 - support)
    return Excerpt(passage, shorten(text, _LONGEST * 2), support, share(frozenset(tokenize(text, document.locale))))


def _dwells_on(terms: Sequence[Term], text: str, sentences: Sequence[tuple[str, frozenset[str]]], index: Index) -> bool:
    """With nothing of the question in the title, a passing mention is not an answer."""
    words = frozenset().union(*(words for sentence, words in sentences if sentence in text))
    held = [term for term in terms if not term.spellings.isdisjoint(words)]
    if len({term.word for term in held}) >= 3 or (
        len({term.word for term in held}) == len({t.word for t in terms}) == 2
    ):
        return True
    phrases = index.corpus.profile.phrases
    rarest = max(held, key=index.vocabulary.rarity, default=None)
    mentions = [sentence for sentence, words in sentences if rarest and not rarest.spellings.isdisjoint(words)]
    is_name = bool(rarest and _is_named(rarest, text, "", frozenset()))
    return len(mentions) >= 3 or (is_name and any(phrases.found("first_person", sentence) for sentence in mentions))


def _is_named(term: Term, text: str, elsewhere: str, titled: frozenset[str]) -> bool:
    """A name must be there as a name: `Excel` shares a stem with `excellent`, and `Spring` is a season."""
    if term.corrected:
        return not term.spellings.isdisjoint(titled)
    if not term.word.isascii():
        return term.word.rstrip("ー") in fold(f"{text} {elsewhere}")
    word = re.escape(term.word.removesuffix("s") if len(term.word) > 3 else term.word)
    ending = "" if len(term.word) >= SAME_WORD else "s?(?![a-z+#])"
    name = re.compile(f"(?<![a-z0-9]){word}{ending}", re.I)
    if name.search(unaccent(elsewhere)):
        return True
    written = unaccent(text)
    return any(not found[0].islower() or written.count("`", 0, found.start()) % 2 for found in name.finditer(written))


def excerpts(hits: Sequence[Hit], terms: Sequence[Term], index: Index, enough: float = ENOUGH) -> list[Excerpt]:
    """Those that hold enough of the question, best first."""
    # A post's best section can be all code and links, while its opening says what it is about.
    openings = [Hit(Passage(h.passage.document, h.passage.document.sections[0]), h.score * 0.8) for h in hits[:2]]
    hits = list({hit.passage: hit for hit in [*openings, *hits]}.values())
    found = [
        (e.support + hit.score + 0.15 * e.directness, e) for hit in hits if (e := excerpt(hit.passage, terms, index))
    ]
    ranked = sorted((pair for pair in found if pair[1].support >= enough), key=lambda pair: -pair[0])
    return [e for merit, e in ranked if merit >= ranked[0][0] * 0.85]
