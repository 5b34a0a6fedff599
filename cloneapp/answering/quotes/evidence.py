"""Picks the few sentences of a passage that answer a question, or finds that none does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cloneapp.answering.quotes.facts import Fact, read_facts, topics_asked
from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.prose import own_sentences, shorten
from cloneapp.languages.folding import fold, unaccent
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.terms import SAME_WORD, WORD, stemmer, tokenize

ENOUGH = 0.55  # of the question's subject, by rarity
_LONGEST = 420
_MOST_LINES = 4
_FEW_WORDS = 2
_NOT_PROSE = re.compile(r"^\W*https?://\S+$|^\W*$")


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    text: str
    support: float  # how much of the question's subject the title and these sentences hold
    directness: float  # how much of it the sentences hold by themselves


@lru_cache(maxsize=256)
def _sentences(text: str, language: str) -> tuple[tuple[str, frozenset[str]], ...]:
    return tuple((s, _words(s, language)) for s in own_sentences(text) if not _NOT_PROSE.match(s))


@lru_cache(maxsize=1024)
def _words(sentence: str, language: str) -> frozenset[str]:
    return frozenset(tokenize(re.sub(r"https?://\S+", "", sentence), language))


def lines_naming(question: str, terms: Sequence[Term], persona: Document, index: Index) -> list[Fact]:
    """The persona's lines that hold the names in a question, or else its whole subject."""
    phrases = index.corpus.profile.phrases
    rest = topics_asked(question, phrases)[1]
    subjects = [t for t in terms if t.subject and not t.corrected and (t.word in rest or t.word not in fold(question))]
    wanted = [term for term in subjects if term.name] or subjects

    def holds(fact: Fact, term: Term) -> bool:
        if term.name:
            return _is_named(term, fact.text, f"{fact.heading} {fact.text}", frozenset())
        return not term.spellings.isdisjoint(_words(f"{fact.heading} {fact.text}", persona.locale))

    found = [[fact for fact in read_facts(persona) if holds(fact, term)] for term in wanted]
    if not any(found) or not (all(found) or phrases.found("either", question)):
        return []
    held = [[fact in facts for facts in found] for fact in read_facts(persona)]
    enough = any if wanted[0].name else all
    return [fact for fact, marks in zip(read_facts(persona), held, strict=True) if enough(marks)][:_MOST_LINES]


def excerpt(passage: Passage, terms: Sequence[Term], index: Index, *, in_passing: bool = False) -> Excerpt | None:
    """The best run of sentences in the owner's voice."""
    document = passage.document
    weights = {term: term.weight * index.vocabulary.rarity(term) for term in terms if term.subject}
    is_persona = document.kind == "persona"
    lines = (f.text for f in read_facts(document) if f.passage.section.anchor == passage.section.anchor)
    sentences = (
        tuple((line, _words(line, document.locale)) for line in lines)
        if is_persona
        else _sentences(passage.text, document.locale)
    )
    if not weights or not sentences:
        return None
    filed_as = " ".join((*document.tags, *document.categories)).title()
    title = " ".join(("" if is_persona else document.title, passage.section.heading, filed_as))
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
    if not in_passing:
        if document.kind == "post" and not share(titled) and not _dwells_on(list(weights), text, sentences, index):
            return None
        if not _is_the_same_subject([term for term in terms if term.subject], document, title, text):
            return None
    support = (held + share_of(0, len(sentences))) / 2
    support += 0.25 * share(titled) * (1 - support)
    return Excerpt(passage, shorten(text, _LONGEST * 2), support, share(frozenset(tokenize(text, document.locale))))


def _is_the_same_subject(terms: Sequence[Term], document: Document, title: str, text: str) -> bool:
    """A large blog has any one or two common words somewhere: they must all be there, and belong together."""
    if not _is_slight(terms):
        return True
    stem, asked = stemmer(document.locale), {term.word for term in terms}

    def places(word: str, within: str) -> list[int]:
        if not word.isascii():
            return [found.start() for found in re.finditer(re.escape(word), within)]
        starts = {s.rstrip("*") for term in terms if term.word == word and term.corrected for s in term.spellings}
        starts |= {word[:SAME_WORD]} if len(word) > 3 else set()
        words = WORD.finditer(within)
        return [found.start() for found in words if stem(found[0]) == stem(word) or found[0].startswith((*starts,))]

    about = fold(" ".join((document.title, document.work, *document.tags, *document.categories)))
    found = [places(word, fold(f"{title} {text}")) for word in asked]
    in_about = [bool(places(word, about)) for word in asked]
    if not all(here or there for here, there in zip(found, in_about, strict=True)):
        return False
    if any(in_about) or document.kind != "post":
        return True
    if len(asked) == 1:
        return not terms[0].word.isascii() or _is_named(terms[0], text, "", frozenset())
    return any(abs(one - other) <= max(map(len, asked)) + 8 for one in found[0] for other in found[1])


def _is_slight(subjects: Sequence[Term]) -> bool:
    return len({term.word for term in subjects}) <= _FEW_WORDS and not any(term.name for term in subjects)


def holds_as_asked(excerpt: Excerpt, terms: Sequence[Term]) -> bool:
    """A claim of experience needs the very words: a machine to learn on is not machine learning."""
    subjects = [term for term in terms if term.subject]
    if not _is_slight(subjects) or any(term.corrected or not term.word.isascii() for term in subjects):
        return True
    document = excerpt.passage.document
    written = fold(" ".join((excerpt.passage.label, excerpt.text, *document.tags, *document.categories)))
    return all(re.search(rf"(?<![a-z]){re.escape(term.word.removesuffix('s'))}", written) for term in subjects)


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
    ending += r"(?![\d-])" if len(term.word) == 1 else ""  # English at C1 is not the C language
    name = re.compile(f"(?<![a-z0-9]){word}{ending}", re.I)
    if len(term.word) > 2 and name.search(unaccent(elsewhere)):  # but "go to the top" is not about Go
        return True
    written = unaccent(f"{text} {elsewhere}")
    return any(not found[0].islower() or written.count("`", 0, found.start()) % 2 for found in name.finditer(written))


def excerpts(
    hits: Sequence[Hit], terms: Sequence[Term], index: Index, enough: float = ENOUGH, *, in_passing: bool = False
) -> list[Excerpt]:
    """Those that hold enough of the question, best first."""
    # A post's best section can be all code and links, while its opening says what it is about.
    openings = [Hit(Passage(h.passage.document, h.passage.document.sections[0]), h.score * 0.8) for h in hits[:2]]
    hits = list({hit.passage: hit for hit in [*openings, *hits]}.values())
    found = [
        (e.support + hit.score + 0.15 * e.directness, e)
        for hit in hits
        if (e := excerpt(hit.passage, terms, index, in_passing=in_passing))
    ]
    ranked = sorted((pair for pair in found if pair[1].support >= enough), key=lambda pair: -pair[0])
    return [e for merit, e in ranked if merit >= ranked[0][0] * 0.85]
