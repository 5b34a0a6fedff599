"""Finds the words of a passage or a persona that bear on a subject, and says how much of it they hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cloneapp.answering.quotes.facts import Fact, read_facts
from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.prose import estimate_tokens, own_sentences, shorten
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold, unaccent
from cloneapp.retrieval.query import Term, held_words, words_of
from cloneapp.retrieval.terms import SAME_WORD, tokenize

_WHOLE_SECTION_TOKENS = 260  # a section up to this size is quoted whole
_WINDOW = 4  # sentences, from a longer one
_LONGEST = 1100  # characters
_MOST_LINES = 4
_NOT_PROSE = re.compile(r"^\W*https?://\S+$|^\W*$")


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    text: str
    held: frozenset[str]  # the subject's words that are in the text, or that the titles give it
    titled: frozenset[str]  # those in the post's title, its tags or the section's heading


def quotable(passage: Passage) -> list[str]:
    """A passage's sentences in the owner's voice. A persona's are its lines."""
    if passage.document.kind == "persona":
        return [f.text for f in read_facts(passage.document) if f.passage.section.anchor == passage.section.anchor]
    return list(_sentences(passage.text))


@lru_cache(maxsize=256)
def _sentences(text: str) -> tuple[str, ...]:
    return tuple(sentence for sentence in own_sentences(text) if not _NOT_PROSE.match(sentence))


def holds(text: str, subject: Sequence[Term], language: str) -> set[str]:
    """The subject's words that a text holds. A name must be there as a name."""
    text = re.sub(r"https?://\S+", "", text)
    absent = {term.word for term in subject if term.name and not _is_named(term, text)}
    return held_words(subject, _tokens(text, language)) - absent


@lru_cache(maxsize=1024)
def _tokens(text: str, language: str) -> frozenset[str]:
    return frozenset(tokenize(text, language))


def _is_named(term: Term, text: str) -> bool:
    """`Excel` shares a stem with `excellent`, and `Spring` is a season."""
    if term.corrected:
        return True
    if not term.word.isascii():
        return term.word.rstrip("ー") in fold(text)
    word = re.escape(term.word.removesuffix("s") if len(term.word) > 3 else term.word)
    ending = "" if len(term.word) >= SAME_WORD else "s?(?![a-z+#])"
    if len(term.word) == 1:
        ending += r"(?![\d-])"  # English at C1 is not the C language
    written = unaccent(text)
    for found in re.finditer(f"(?<![a-z0-9]){word}{ending}", written, re.IGNORECASE):
        is_an_ordinary_word = found[0].islower() and written.count("`", 0, found.start()) % 2 == 0
        if not is_an_ordinary_word:
            return True
    return False


def titles_hold(passage: Passage, subject: Sequence[Term]) -> set[str]:
    """The subject's words that say what a passage is about."""
    document = passage.document
    titles = " ".join(("" if document.kind == "persona" else document.title, passage.section.heading))
    # A title's capitals tell nothing, so `htmx` is a name there. But "go to the top" is not about Go.
    return holds(_as_names(titles), subject, document.locale) | tags_hold(document, subject)


def tags_hold(document: Document, subject: Sequence[Term]) -> set[str]:
    return holds(" ".join((*document.tags, *document.categories)).upper(), subject, document.locale)


def _as_names(text: str) -> str:
    return re.sub(r"[a-z]{3,}", lambda word: word[0].upper(), text)


def lines_naming(subject: Sequence[Term], locale: str, corpus: Corpus) -> list[Fact]:
    """The lines that hold a subject, from the reader's persona, or else from the first other one that has any."""
    personas = (corpus.persona(locale).document, *corpus.other_personas(locale))
    return next(filter(None, (_lines_naming(subject, persona) for persona in personas)), [])


def _lines_naming(subject: Sequence[Term], persona: Document) -> list[Fact]:
    """The persona's lines that hold a whole subject; or, for a list of names that are all there, any of them."""
    if any(term.corrected and len(term.word) < SAME_WORD for term in subject):
        return []  # a short word is one letter away from too many others
    held = {fact: _line_holds(fact, subject, persona.locale) for fact in read_facts(persona)}
    asked = words_of(subject)
    lines = [fact for fact, words in held.items() if asked and words == asked]
    if not lines and all(term.name for term in subject) and set().union(*held.values()) == asked:
        lines = [fact for fact, words in held.items() if words]
    return lines[:_MOST_LINES]


def _line_holds(fact: Fact, subject: Sequence[Term], language: str) -> set[str]:
    text = fact.text if fact.in_prose else _as_names(fact.text)  # a list of skills holds `htmx` and `pytest`
    return holds(f"{_as_names(fact.heading)} {text}", subject, language)


def excerpt(passage: Passage, subject: Sequence[Term], *, but: str = "") -> Excerpt | None:
    """A short section whole, or the run of sentences that holds most of a subject. Leaves out what `but` holds."""
    sentences = [sentence for sentence in quotable(passage) if not is_within(sentence, but)]
    if not sentences:
        return None
    language, titled = passage.document.locale, titles_hold(passage, subject)
    # A mended typo is a guess: `Scala` is one letter from `scalar`. It counts only in a title.
    as_typed = [term for term in subject if not term.corrected]
    if passage.document.kind == "persona" or estimate_tokens(" ".join(sentences)) > _WHOLE_SECTION_TOKENS:
        held = [holds(sentence, as_typed, language) for sentence in sentences]
        size = 1 if passage.document.kind == "persona" else _WINDOW
        start = max(range(len(held)), key=lambda at: (len(titled.union(*held[at : at + size])), len(held[at])))
        sentences = sentences[start : start + size]
    while len(sentences) > 1 and sentences[-1].endswith((":", "：")):  # it leads to code, which is not quoted
        sentences.pop()
    text = shorten(run_together(sentences), _LONGEST)
    return Excerpt(passage, text, frozenset(titled | holds(text, as_typed, language)), frozenset(titled))


def run_together(sentences: Sequence[str]) -> str:
    return "".join(sentence if sentence[-1] in "。！？" else f"{sentence} " for sentence in sentences).strip()


def is_within(sentence: str, shown: str) -> bool:
    """Whether a sentence was shown, however it was escaped or cut."""
    return bool(shown) and _letters(sentence)[:80] in _letters(shown)


@lru_cache(maxsize=256)
def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text)
