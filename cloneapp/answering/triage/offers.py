"""Tells a job offer from a question."""

import re

from cloneapp.answering.events import MAX_QUESTION_CHARS
from cloneapp.answering.quotes.facts import BROAD_TOPICS
from cloneapp.answering.triage.offer_layout import sections_of
from cloneapp.corpus.prose import sentences
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import Phrases

_LONG_BYTES = 400
_OFFER_WORDS = 3  # different ones, in a long text
_LISTED = 3  # things that a letter asks for in one sentence
_SEPARATOR = re.compile(r"[,;、]| and | et ")


def is_offer(text: str, phrases: Phrases) -> bool:
    """Whether a text is too long for a question, has an offer's headings or words, or is a recruiter's letter."""
    if len(text) > MAX_QUESTION_CHARS:
        return True
    offer_words = {found[0] for found in phrases["offer"].finditer(fold(text))}
    if len(text.encode()) > _LONG_BYTES and len(offer_words) >= _OFFER_WORDS:
        return True
    if "\n" in text and _lists_requirements(text, phrases):
        return True
    return bool(offer_words) and _is_a_letter(text, phrases)


def _lists_requirements(text: str, phrases: Phrases) -> bool:
    """Whether a text has several requirements under a heading, or one beside another of an offer's headings."""
    sections = [section for section in sections_of(text, phrases) if section.kind != "other"]
    asked = [line for section in sections if section.kind == "essential" for line in section.lines]
    statements = [line for line in asked if not line.text.endswith(("?", "？"))]
    kinds = {section.kind for section in sections}
    return len(statements) > 1 or (len(statements) == 1 and len(kinds) > 1)


def _is_a_letter(text: str, phrases: Phrases) -> bool:
    """Whether a text lists what a job needs, and asks nothing that the persona answers, such as the notice period."""
    is_listing = False
    for sentence in sentences(text):
        if sentence.endswith(("?", "？")):
            if _asks_a_usual_question(sentence, phrases):
                return False
        elif phrases.found("offer_demand", sentence) or phrases.found("offer_need", sentence):
            is_listing |= len(_SEPARATOR.split(sentence)) >= _LISTED
    return is_listing


def _asks_a_usual_question(question: str, phrases: Phrases) -> bool:
    narrow = (topic for name, topic in phrases.topics.items() if name not in BROAD_TOPICS)
    return any(topic.label.search(fold(question)) for topic in narrow)
