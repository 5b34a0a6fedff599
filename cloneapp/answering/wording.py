"""What a question's wording tells: its language, whom it speaks to, and the words to search for."""

import re
from dataclasses import replace

from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold, unaccent
from cloneapp.languages.identify import LANGUAGES, probabilities
from cloneapp.languages.locales import common_words
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import KATAKANA

# How much likelier a language is taken to be before the question is read. So a few words leave the page's language.
_PAGE_ODDS = 100
_SITE_ODDS = 10
_MOST_KEYWORDS = 3
_NAME_WEIGHT = 0.3


def detect_language(text: str, page: str, corpus: Corpus) -> str:
    """Return the question's own language, or the page's when it is too short to tell."""
    if page not in LANGUAGES:  # the identifier would name one of its neighbours
        return page
    odds = dict.fromkeys(corpus.locales, _SITE_ODDS) | {page: _PAGE_ODDS}
    likelihoods = probabilities(text)
    language = max(likelihoods, key=lambda code: likelihoods[code] * odds.get(code, 1))
    words = re.findall(r"\w+", fold(text))
    are_bare_keywords = text.isascii() and len(words) <= _MOST_KEYWORDS and common_words(language).isdisjoint(words)
    return page if are_bare_keywords else language


def in_second_person(text: str, locale: str, corpus: Corpus) -> str:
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


def search_terms(text: str, locale: str, index: Index) -> list[Term]:
    """Return a question's terms. The owner's name, and words such as "list all", are no part of its subject."""
    text = re.sub(index.corpus.profile.phrases["listing"].pattern, " ", unaccent(text), flags=re.IGNORECASE)
    terms = index.vocabulary.terms(in_second_person(text, locale, index.corpus), locale)
    words = {term.word for term in terms}
    names = (term for term in index.vocabulary.terms(text, locale, correct=False) if term.subject)
    dropped = [term for term in names if term.word not in words and term.word.isascii()]
    return [*terms, *(replace(term, weight=_NAME_WEIGHT, subject=False, name=False) for term in dropped)]
