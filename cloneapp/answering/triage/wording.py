"""What the wording of a question tells: who is addressed, how it is asked, and which words are its subject."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from cloneapp.answering.triage.examples import examples_of, synonyms, words_in_examples
from cloneapp.answering.triage.reading import Form, Manner
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold, unaccent
from cloneapp.languages.locales import Phrases, any_of
from cloneapp.retrieval.query import Term, words_of
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import KATAKANA

Courtesy = Literal["greeting", "thanks"]
_COURTESIES: tuple[Courtesy, ...] = ("thanks", "greeting")
_SHORT = 30  # characters
_SAME_COURTESY = 0.93  # a cosine
_ASKING = 0.93  # the cosine of a word to an English filler that it translates


def in_second_person(text: str, locale: str, corpus: Corpus) -> str:
    """Turns "Where does Ada live?" into "Where does you live?", so that the name is not taken for a subject."""
    name = corpus.settings.name or corpus.persona(locale).name
    parts = [part for part in dict.fromkeys((name, *name.split(), *unaccent(name).split())) if len(part) > 1]
    if text.islower():  # otherwise "will" and "mark" are only words
        parts += [part.lower() for part in parts if part.lower() not in corpus.locales[locale].stop_words.split()]
    spelt_out = "|".join(map(re.escape, parts)) or "(?!)"
    pattern = rf"(?<![A-Za-z])(?:{spelt_out})(?:['’]s|さん|様)?(?![A-Za-z])|^[{KATAKANA}・]{{2,20}}さん"
    return re.sub(pattern, lambda _: corpus.say(locale, "you").lower(), text)


def courtesy(text: str, locale: str, index: Index) -> Courtesy | None:
    """Whether a message is a greeting or thanks, and nothing more."""
    profile = index.corpus.profile
    rest, found = " ".join(fold(text).split()), list[Courtesy]()
    for kind in _COURTESIES:
        longest_first = sorted(examples_of(profile).texts(kind), key=len, reverse=True)
        for pattern in (profile.phrases[kind], any_of(tuple(re.escape(fold(one)) for one in longest_first))):
            rest, count = pattern.subn(" ", rest)
            if count:
                found.append(kind)
    name = set(fold(index.corpus.name(locale)).split()) if found else set()
    if not set(re.findall(r"\w+", rest)) - name:
        return found[0] if found else "greeting"
    if len(text) <= _SHORT and not index.corpus.locales[locale].intents:
        for kind in _COURTESIES:
            if synonyms([text.strip(" !.")], examples_of(profile).texts(kind), index.meanings, _SAME_COURTESY):
                return kind
    return None


def terms_of(text: str, locale: str, index: Index) -> list[Term]:
    """The search terms of a question. Words that only ask are marked as no part of its subject."""
    corpus, phrases = index.corpus, index.corpus.profile.phrases
    asking = f"{phrases['new_topic'].pattern}|{phrases['listing'].pattern}"
    terms = index.vocabulary.terms(re.sub(asking, " ", unaccent(text), flags=re.IGNORECASE), locale)
    if corpus.locales[locale].filler_words:
        return terms
    # The language has no list of such words. English has, and the model knows their translations.
    subject = words_of(term for term in terms if term.subject)
    fillers = synonyms(subject, corpus.locales["en"].filler_words.split(), index.meanings, _ASKING)
    if not index.meanings and len(subject) == 2 and any(term.name for term in terms):
        fillers = words_of(term for term in terms if not term.name and not index.vocabulary.frequency(term))
    return [replace(term, subject=False, name=False) if term.word in fillers else term for term in terms]


def only_asking(words: Iterable[str], locale: str, index: Index) -> set[str]:
    """Those of `words` that mean what a filler does, as "solve" does "handle". Empty without a model."""
    fillers = index.corpus.locales[locale].filler_words + index.corpus.locales["en"].filler_words
    return synonyms(words, fillers.split(), index.meanings)


def manner(text: str, phrases: Phrases) -> Manner:
    """How a question is asked, which decides what kind of passage can answer it."""
    if phrases.found("why", text):
        return "why"
    if phrases.found("how", text):
        return "how"
    if phrases.found("has_used", text):
        return "has_used"
    if not phrases.found("addressed", text):
        return "search"
    return "open" if phrases.found("open_question", text) else "yes_no"


def latest_on(subject: Sequence[Term], index: Index) -> tuple[tuple[Term, ...], Form]:
    """Splits "latest Docker posts" into its subject and its form. With no word like "latest", it is plain."""
    asking = words_in_examples("latest", subject, index)
    return tuple(term for term in subject if term.word not in asking), "latest" if asking else "plain"
