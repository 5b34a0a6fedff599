"""Finds the words of a passage or a persona that bear on a subject, and says how much of it they hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cloneapp.answering.quotes.persona_lines import Fact, read_facts
from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.prose import estimate_tokens, own_sentences, shorten
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold, unaccent
from cloneapp.retrieval.query import Term, held_words, words_of
from cloneapp.retrieval.terms import SAME_WORD, tokenize

_WHOLE_SECTION_TOKENS = 260  # a section up to this size is quoted whole
_SENTENCES_FROM_A_LONG_SECTION = 4
_MOST_CHARS = 1100
_MOST_LINES = 4
_LETTERS_COMPARED = 80  # of a sentence, whose end may have been cut
_NOT_PROSE = re.compile(r"^\W*https?://\S+$|^\W*$")


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    text: str
    held: frozenset[str]  # the subject's words that are in the text, or that the titles give it
    in_titles: frozenset[str]  # those in the post's title, its tags or the section's heading


def quotable(passage: Passage) -> list[str]:
    """A passage's sentences in the owner's voice. A persona's are its lines."""
    if passage.document.kind == "persona":
        facts = read_facts(passage.document)
        return [fact.text for fact in facts if fact.passage.section.anchor == passage.section.anchor]
    return list(_sentences(passage.text))


@lru_cache(maxsize=256)
def _sentences(text: str) -> tuple[str, ...]:
    return tuple(sentence for sentence in own_sentences(text) if not _NOT_PROSE.match(sentence))


def holds(text: str, subject: Sequence[Term], language: str) -> set[str]:
    """The subject's words that a text holds. A name must be there as a name."""
    if not subject:
        return set()
    text = re.sub(r"https?://\S+", "", text)
    absent = {term.word for term in subject if term.name and not _is_named(term, text)}
    return held_words(subject, _tokens(text, language)) - absent


@lru_cache(maxsize=1024)
def _tokens(text: str, language: str) -> frozenset[str]:
    return frozenset(tokenize(text, language))


def _is_named(term: Term, text: str) -> bool:
    """Whether a text writes the term as a name, with a capital or as code: `Spring` is not "spring"."""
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
        is_in_code = written.count("`", 0, found.start()) % 2 == 1
        if is_in_code or not found[0].islower():
            return True
    return False


def titles_hold(passage: Passage, subject: Sequence[Term]) -> set[str]:
    """The subject's words that are in a passage's heading, or in its post's title or tags."""
    document = passage.document
    titles = " ".join(("" if document.kind == "persona" else document.title, passage.section.heading))
    # A title's capitals tell nothing, so `htmx` is a name there. But "go to the top" is not about Go.
    return holds(_as_names(titles), subject, document.locale) | tags_hold(document, subject)


def tags_hold(document: Document, subject: Sequence[Term]) -> set[str]:
    """The subject's words that are among a post's tags or categories."""
    return holds(" ".join((*document.tags, *document.categories)).upper(), subject, document.locale)


def _as_names(text: str) -> str:
    """The text with its longer words in capitals, so that each may count as a name."""
    return re.sub(r"[a-z]{3,}", lambda word: word[0].upper(), text)


def lines_naming(subject: Sequence[Term], locale: str, corpus: Corpus) -> list[Fact]:
    """The lines that hold a subject, from the reader's persona, or else from the first other one that has any."""
    for persona in (corpus.persona(locale).document, *corpus.other_personas(locale)):
        if lines := _lines_of_one_persona(subject, persona):
            return lines
    return []


def _lines_of_one_persona(subject: Sequence[Term], persona: Document) -> list[Fact]:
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


def excerpt(passage: Passage, subject: Sequence[Term], *, already_shown: str = "") -> Excerpt | None:
    """A short section whole, or the run of sentences that holds most of a subject. None if nothing new is quotable."""
    sentences = [sentence for sentence in quotable(passage) if not is_within(sentence, already_shown)]
    if not sentences:
        return None
    language = passage.document.locale
    in_titles = titles_hold(passage, subject)
    # A mended typo is a guess: `Scala` is one letter from `scalar`. It counts only in a title.
    as_typed = [term for term in subject if not term.corrected]
    is_persona = passage.document.kind == "persona"
    if is_persona or estimate_tokens(" ".join(sentences)) > _WHOLE_SECTION_TOKENS:
        size = 1 if is_persona else _SENTENCES_FROM_A_LONG_SECTION
        start = _best_start([holds(sentence, as_typed, language) for sentence in sentences], in_titles, size)
        sentences = sentences[start : start + size]
    while len(sentences) > 1 and sentences[-1].endswith((":", "：")):  # it leads to code, which is not quoted
        sentences.pop()
    text = shorten(run_together(sentences), _MOST_CHARS)
    held = in_titles | holds(text, as_typed, language)
    return Excerpt(passage, text, held=frozenset(held), in_titles=frozenset(in_titles))


def _best_start(held_by_sentence: Sequence[set[str]], in_titles: set[str], size: int) -> int:
    """Where the run of `size` sentences starts that holds the most words. A tie goes to the best first sentence."""

    def merit(start: int) -> tuple[int, int]:
        held_by_run = in_titles.union(*held_by_sentence[start : start + size])
        return len(held_by_run), len(held_by_sentence[start])

    return max(range(len(held_by_sentence)), key=merit)


def run_together(sentences: Sequence[str]) -> str:
    """Joins sentences with a space, except after a Japanese full stop."""
    return "".join(sentence if sentence[-1] in "。！？" else f"{sentence} " for sentence in sentences).strip()


def is_within(sentence: str, shown: str) -> bool:
    """Whether a sentence was shown, however it was escaped or cut."""
    return bool(shown) and _letters(sentence)[:_LETTERS_COMPARED] in _letters(shown)


@lru_cache(maxsize=256)
def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text)
