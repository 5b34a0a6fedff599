"""Finds the words of a passage or a persona that bear on a subject, and says how much of it they hold."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cloneapp.answering.persona_lines import read_facts
from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.prose import own_sentences
from cloneapp.languages.folding import fold, unaccent
from cloneapp.retrieval.query import Term, held_words
from cloneapp.retrieval.terms import SAME_WORD, tokenize

_NOT_PROSE = re.compile(r"^\W*https?://\S+$|^\W*$")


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
