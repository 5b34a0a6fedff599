"""Reads a question with no call to a language model: is it safe, what is it after, and what to search for."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from cloneapp.answering import examples
from cloneapp.answering.events import MAX_QUESTION_CHARS, Done, Outcome, Question, Writer
from cloneapp.answering.history import find_last_passages
from cloneapp.answering.suggestions import find_opening_passage, find_suggested_passage
from cloneapp.answering.wording import detect_language, find_search_terms, to_second_person
from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.pages import find_translations
from cloneapp.retrieval.query import Term, joined
from cloneapp.retrieval.search import Index

Verdict = Literal["ok", "off_topic", "unsafe"]
Route = Literal["experience", "meta", "opinion", "fit", "greeting", "thanks", "url"]
_COVERED = 0.5  # of a question's subject
_EARLIER_TERM_WEIGHT = 0.5
_PASTED_BYTES, _PASTED_LINES = 400, 4
_SHORTEST_OFFER_BYTES = 60


@dataclass(frozen=True)
class Reading:
    """A question as it was read locally, or as the router then amended it."""

    verdict: Verdict
    route: Route
    language: str
    locale: str  # the language's, or the page's when the site has no strings for it
    query: str = ""  # what to search for by meaning
    terms: tuple[Term, ...] = ()  # what to search for by keyword
    picks: tuple[Document, ...] = ()  # what it is about, best first: the router's choice, or the post in view
    passage: Passage | None = None  # the section that it asks for, if it is a suggested question
    is_routed: bool = False

    def reply(self, outcome: Outcome, text: str, writer: Writer = "fixed") -> Done:
        """Return a reply to the question, with no sources yet."""
        return Done(outcome, text, self.language, self.locale, self.route, writer)


def read_locally(question: Question, index: Index, *, has_model: bool) -> Reading:
    """Read a question. With `has_model`, only the owner's own phrases refuse it: the model judges the rest."""
    corpus, phrases, text = index.corpus, index.corpus.profile.phrases, question.text
    if suggested := find_suggested_passage(question, corpus):
        return _read_suggested(question, *suggested, index)
    language = question.locale if corpus.settings.pin_language else detect_language(text, question.locale, corpus)
    reading = Reading("ok", "experience", language, language if language in corpus.locales else question.locale)
    if len(text) > MAX_QUESTION_CHARS or (not has_model and _is_pasted(text)):
        return replace(reading, route="fit")
    if phrases.found("hostile", text) or (not has_model and phrases.found("takeover", text)):
        return replace(reading, verdict="unsafe")
    if is_bare_url(text):
        return replace(reading, route="url")
    if courtesy := examples.find_courtesy(text, reading.locale, index):
        return replace(reading, route=courtesy)

    text = to_second_person(text, reading.locale, corpus)
    reading = replace(reading, query=text, terms=tuple(find_search_terms(question.text, reading.locale, index)))
    intent = examples.find_intent(text, reading.terms, index)
    reading = _resolve_references(reading, question, intent, index)
    if reading.picks:
        return reading
    if intent in ("meta", "privacy"):
        return replace(reading, route="meta")
    if not has_model and intent == "fit":
        return replace(reading, route="fit")
    if not has_model and _is_off_topic(reading, intent, index):
        return replace(reading, verdict="off_topic")
    return replace(reading, route="opinion" if phrases.found("opinion", text) else "experience")


def is_bare_url(text: str) -> bool:
    """Tell whether a message is one web address, and nothing more."""
    return bool(re.fullmatch(r"\s*<?(?:https?://|www\.)\S+\s*", text))


def may_be_an_offer(text: str) -> bool:
    """Tell whether a message has enough in it for the fit page, and is not just one question."""
    is_one_question = text.endswith(("?", "？")) and not re.search(r"[.!:。：\n]\s*\S", text)
    return ("\n" in text or len(text.encode()) >= _SHORTEST_OFFER_BYTES) and not is_one_question


def _is_pasted(text: str) -> bool:
    """Tell whether a message has the shape of a document: long or of several lines, and with no closing question."""
    lines = [line for line in text.split("\n") if line.strip()]
    is_long = len(text.encode()) > _PASTED_BYTES or len(lines) >= _PASTED_LINES
    return is_long and not re.search("[?？]", text[-_PASTED_BYTES // 4 :])


def _is_off_topic(reading: Reading, intent: str, index: Index) -> bool:
    """Tell whether a question is a chore for an assistant, or general knowledge that the writing does not cover."""
    phrases = index.corpus.profile.phrases
    if phrases.found("chore", reading.query):
        return True
    if phrases.found("addressed", reading.query) or "trivia" not in (
        intent,
        examples.find_likeliest(reading.query, index),
    ):
        return False
    return not any(hit.coverage >= _COVERED for hit in index.rank(reading.locale, reading.terms, 3))


def _read_suggested(question: Question, passage: Passage, locale: str, index: Index) -> Reading:
    if index.corpus.settings.pin_language:
        locale = question.locale
    terms = tuple(index.vocabulary.terms(passage.label, passage.document.locale))
    return Reading("ok", "experience", locale, locale, passage.label, terms, (passage.document,), passage)


def _resolve_references(reading: Reading, question: Question, intent: str, index: Index) -> Reading:
    """Give a question that leaves its subject unsaid the open post, or else what the last answer was about."""
    corpus, phrases, text = index.corpus, index.corpus.profile.phrases, reading.query
    subject = [term for term in reading.terms if term.subject]
    points_back = phrases.found("refers_back", text) and not any(term.name for term in subject)
    # After a question on a tool, "How does it work?" is not about the clone.
    is_usual = intent not in ("", "more", "summary") and not (intent == "meta" and points_back and not subject)
    if is_usual or examples.find_same_topic(text, index):
        return reading
    leans_on_context = points_back or not subject or intent in ("more", "summary")

    if question.post:
        post = corpus.for_reader(find_translations(question.post, corpus).values(), reading.locale)[0]
        if intent == "summary":
            return replace(reading, picks=(post,), passage=find_opening_passage(post))
        if phrases.found("this_post", text) or (leans_on_context and question.is_first_on_post):
            return replace(reading, picks=(post,))
    if not leans_on_context or not question.history:
        return reading
    leading = next((passage.document for passage in find_last_passages(question, index)), None)
    if leading and leading.kind in ("post", "opinion"):
        return replace(reading, picks=(leading,))
    earlier = question.history[-1].question
    carried = find_search_terms(earlier, reading.locale, index)
    terms = joined(reading.terms, (replace(term, weight=term.weight * _EARLIER_TERM_WEIGHT) for term in carried))
    return replace(reading, query=f"{earlier} {text}", terms=tuple(terms))
