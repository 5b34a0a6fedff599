"""Tells which language a question is in."""

from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.identify import LANGUAGES, probabilities

# How much likelier a language is taken to be before the question is read. So a few words leave the page's language.
_PAGE_ODDS = 100
_SITE_ODDS = 10


def language_of(text: str, page: str, corpus: Corpus) -> str:
    """The question's own language, or the page's when it is too short to tell."""
    if page not in LANGUAGES:  # the identifier would name one of its neighbours
        return page
    odds = dict.fromkeys(corpus.locales, _SITE_ODDS) | {page: _PAGE_ODDS}
    likelihoods = probabilities(text)
    return max(likelihoods, key=lambda code: likelihoods[code] * odds.get(code, 1))
