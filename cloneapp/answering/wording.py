"""What a question's wording tells: its language, whom it speaks to, its search terms, and how like another it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold, unaccent
from cloneapp.languages.identify import LANGUAGES, score_languages
from cloneapp.languages.locales import common_words
from cloneapp.retrieval.query import Term, collect_words, find_held_words
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import KATAKANA, WORD

# How much likelier a language is taken to be before the question is read. So a few words leave the page's language.
_PAGE_ODDS = 100
_SITE_ODDS = 10
_MOST_KEYWORDS = 3
_NAME_WEIGHT = 0.3

_WORDS_WORTH = 0.1  # what sharing every word adds to a cosine


def detect_language(text: str, page: str, corpus: Corpus) -> str:
    """Return the question's own language, or the page's when it is too short to tell."""
    if page not in LANGUAGES:  # the identifier would name one of its neighbours
        return page
    odds = dict.fromkeys(corpus.locales, _SITE_ODDS) | {page: _PAGE_ODDS}
    likelihoods = score_languages(text)
    language = max(likelihoods, key=lambda code: likelihoods[code] * odds.get(code, 1))
    words = re.findall(r"\w+", fold(text))
    are_bare_keywords = text.isascii() and len(words) <= _MOST_KEYWORDS and common_words(language).isdisjoint(words)
    return page if are_bare_keywords else language


def to_second_person(text: str, locale: str, corpus: Corpus) -> str:
    """Turn "Where does Ada live?" into "Where does you live?", so that the name is not taken for a subject.

    Only the first mention is the owner, and none is in a question that already says "you": a name can be a word too.
    """
    name = corpus.settings.name or corpus.persona(locale).name
    parts = [part for part in dict.fromkeys((name, *name.split(), *unaccent(name).split())) if len(part) > 1]
    if text.islower():  # otherwise "will" and "mark" are only words
        parts += [part.lower() for part in parts if part.lower() not in corpus.locales[locale].stop_words.split()]
    names = "|".join(map(re.escape, parts)) or "(?!)"
    pattern = rf"(?<![A-Za-z])(?:{names})(?:['’]s|さん|様)?(?![A-Za-z])|^[{KATAKANA}・]{{2,20}}さん"
    if corpus.profile.phrases.found("addressed", text):  # then only a name that is called out is the owner's
        pattern = (
            rf"(?<![A-Za-z])(?:(?:{names})(?=[,、]|さん|様)(?:さん|様)?|{re.escape(name) if ' ' in name else '(?!)'})"
        )
        pattern += rf"|^[{KATAKANA}・]{{2,20}}さん"
    return re.sub(pattern, lambda _: corpus.say(locale, "you").lower(), text, count=1)


def find_search_terms(text: str, locale: str, index: Index) -> list[Term]:
    """Return a question's terms. The owner's name, and words such as "list all", are no part of its subject."""
    text = re.sub(index.corpus.profile.phrases["listing"].pattern, " ", unaccent(text), flags=re.IGNORECASE)
    terms = index.vocabulary.terms(to_second_person(text, locale, index.corpus), locale)
    words = {term.word for term in terms}
    names = (term for term in index.vocabulary.terms(text, locale, correct=False) if term.subject)
    dropped = [term for term in names if term.word not in words and term.word.isascii()]
    return [*terms, *(replace(term, weight=_NAME_WEIGHT, subject=False, name=False) for term in dropped)]


@dataclass(frozen=True)
class Phrasing:
    """One way of putting a question."""

    text: str  # with the owner's name turned into "you"
    words: tuple[str, ...]  # all of them, folded
    terms: tuple[Term, ...]
    tokens: frozenset[str]  # every spelling of every term

    @property
    def subject(self) -> list[Term]:
        return [term for term in self.terms if term.subject]


def read_phrasing(question: str, locale: str, index: Index) -> Phrasing:
    """Read a question for comparing. No typo is corrected, since "Bern" is no slip for "Berlin"."""
    text = to_second_person(question, locale, index.corpus)
    terms = tuple(index.vocabulary.terms(text, locale, correct=False))
    words = tuple(run or word for run, word in WORD.findall(fold(text)))
    return Phrasing(text, words, terms, frozenset(spelling for term in terms for spelling in term.spellings))


def measure_overlap(terms: Sequence[Term], tokens: frozenset[str]) -> float:
    """Return how much of the terms' weight is among the tokens, from 0 to 1."""
    held = sum(term.weight for term in terms if not term.spellings.isdisjoint(tokens))
    return held / (sum(term.weight for term in terms) or 1)


def measure_similarity(one: Phrasing, other: Phrasing, cosine: float | None) -> float:
    """Return the cosine with a little for shared words or, with no model, the share of words alone."""
    shared = (measure_overlap(one.terms, other.tokens) + measure_overlap(other.terms, one.tokens)) / 2
    return shared if cosine is None else cosine + _WORDS_WORTH * shared


def name_different_things(one: Phrasing, other: Phrasing) -> bool:
    """Tell whether each has a name or a number that the other lacks, like "Paris" and "Berlin"."""
    return _has_own_name(one, other) and _has_own_name(other, one)


def _has_own_name(one: Phrasing, other: Phrasing) -> bool:
    names = [term for term in one.subject if term.name or term.word.isdigit()]
    return bool(collect_words(names) - find_held_words(names, other.tokens))
