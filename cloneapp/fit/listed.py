"""Learns the names of skills that are not built in, from the lists in which they stand."""

import re
from collections.abc import Iterable, Iterator

from cloneapp.answering.persona_lines import read_facts
from cloneapp.fit.skills import Lexicon, lexicon_with, list_items
from cloneapp.languages.locales import Phrases
from cloneapp.retrieval.search import Index

_MOST_FROM_AN_OFFER = 30
_NAME = re.compile(r"[\w.+#-]{2,30}(?: [\w.+#-]{1,30}){0,2}")
_CAPITALISED = re.compile(r"[A-Z][A-Za-z0-9.+#]+(?: [A-Z][A-Za-z0-9.+#]+)?")
_AFTER_LABEL = re.compile(r"[:：]\s*")


def lexicon_for(requirements: Iterable[str], index: Index) -> Lexicon:
    """The built-in skills, those that a persona lists, and the names that requirements list beside known tools."""
    own = tuple(dict.fromkeys(_in_personas(index)))
    known, phrases = lexicon_with(own), index.corpus.profile.phrases
    asked = dict.fromkeys(name for text in requirements for name in _beside_tools(text, known, phrases))
    return lexicon_with((*own, *list(asked)[:_MOST_FROM_AN_OFFER]))


def _in_personas(index: Index) -> Iterator[str]:
    """The short items of the lists under a heading or a label such as "Skills"."""
    profile = index.corpus.profile
    stack, spoken = profile.phrases.topics["stack"].label, profile.phrases.topics["languages"].label
    for persona in profile.personas.values():
        for fact in read_facts(persona.document):
            if not (stack.search(fact.label) or stack.search(fact.heading)) or spoken.search(fact.label):
                continue
            text = _AFTER_LABEL.split(fact.text, maxsplit=1)[-1] if fact.label else fact.text
            for item in list_items(re.sub(r"[(（][^)）]*[)）]", "", text)):
                if _NAME.fullmatch(item) and _is_a_name(item, persona.document.locale, index):
                    yield item


def _is_a_name(item: str, locale: str, index: Index) -> bool:
    """False for the ends of a sentence, such as "every day" or "I use it"."""
    if re.search(r"[\u3041-\u3096]|^\d", item):  # Japanese particles and verb endings; "5 years"
        return False
    subject = {term.word for term in index.vocabulary.terms(item, locale, correct=False) if term.subject}
    is_all_subject = len(subject) >= len(item.split())
    return is_all_subject and not index.corpus.profile.phrases.found("offer_filler", item)


def _beside_tools(requirement: str, known: Lexicon, phrases: Phrases) -> Iterator[str]:
    """In "Airflow, Prefect or Luigi", one known tool says what the other names are."""
    items = list_items(requirement)
    is_tool = [bool(known.tools_in(item)) for item in items]
    if not any(is_tool):
        return
    for item in items[is_tool.index(True) :]:
        is_a_word = phrases.found("offer_filler", item) or phrases.found("offer_optional", item)
        is_an_abbreviation = item.isupper() and len(item) < 4  # `CI`, `UK`
        is_spoken = phrases.topics["languages"].says.search(item.lower())
        if _CAPITALISED.fullmatch(item) and not (is_a_word or is_an_abbreviation or is_spoken):
            yield item
