"""Reads a question with no call to a language model: is it safe, what is it after, and what is worth searching for."""

import re
from dataclasses import replace
from typing import get_args

from cloneapp.answering.events import Question
from cloneapp.answering.triage import offers, topics, wording
from cloneapp.answering.triage.language import language_of
from cloneapp.answering.triage.reading import Form, Reading, RouteName, Safety
from cloneapp.languages.locales import Intent, Phrases
from cloneapp.retrieval.query import Term, joined
from cloneapp.retrieval.search import Index

_COVERED = 0.5  # of a question's subject
_FOLLOW_UP_WEIGHT = 0.5
_MOST_TURNS_BACK = 4
_ROUTES: dict[str, RouteName] = {"meta": "meta", "privacy": "meta", "fit": "fit"}
_FORMS: dict[str, Form] = {
    "latest": "latest",
    "digest": "digest",
    "goals": "goals",
    "privacy": "privacy",
    "more": "more",
}


def read(question: Question, index: Index, *, has_model: bool) -> Reading:
    """Reads a question. With `has_model`, only the owner's own phrases refuse it: the model judges the rest."""
    corpus, phrases, text = index.corpus, index.corpus.profile.phrases, question.text
    language = question.locale if corpus.settings.pin_language else language_of(text, question.locale, corpus)
    locale = language if language in corpus.locales else question.locale
    if offers.is_offer(text, phrases):  # an offer is only data, whatever it says
        return Reading("ok", "fit", language, locale, needs_router=False)
    is_takeover = phrases.found("takeover", text)
    if phrases.found("hostile", text) or (is_takeover and not has_model):
        return Reading("unsafe", "experience", language, locale, suspicious=True, needs_router=False)
    if is_bare_url(text):
        return Reading("ok", "url", language, locale, needs_router=False)
    if courtesy := wording.courtesy(text, locale, index):
        return Reading("ok", courtesy, language, locale, needs_router=False)

    reading, intent = _understand(text, Reading("ok", "experience", language, locale), index)
    safety = _safety(reading, intent, index)
    return replace(
        _in_context(reading, question, index),
        safety="ok" if has_model else safety,
        suspicious=is_takeover or safety != "ok" or phrases.found("suspicious", text),
    )


def is_bare_url(text: str) -> bool:
    """Whether a message is one web address, and nothing more."""
    return bool(re.fullmatch(r"\s*<?(?:https?://|www\.)\S+\s*", text))


def _understand(text: str, blank: Reading, index: Index) -> tuple[Reading, str]:
    """Reads a question by itself. Also returns its likeliest topic or intent, sure or not."""
    phrases = index.corpus.profile.phrases
    text = wording.in_second_person(text, blank.locale, index.corpus)
    terms = wording.terms_of(text, blank.locale, index)
    subject = tuple(term for term in terms if term.subject)
    found = topics.match(text, subject, blank.locale, index)
    for intent in get_args(Intent):
        if intent in _ROUTES | _FORMS and phrases.found(intent, text):  # by a pattern in the owner's locale file
            found = topics.Match((intent,), is_sure=True)
            break
    likeliest = found.names[0] if found.names else ""
    sure = likeliest if found.is_sure else ""
    form = _FORMS.get(sure, "plain")
    if sure:
        subject = ()
    elif phrases.found("listing", text):
        form = "listing"
    elif likeliest == "latest":  # "Your latest post on Docker?"
        subject, form = wording.latest_on(subject, index)
    reading = replace(
        blank,
        route=_ROUTES.get(sure, "opinion" if phrases.found("opinion", text) else "experience"),
        query=text,
        terms=tuple(terms),
        text=text,
        subject=subject,
        form=form,
        manner=wording.manner(text, phrases),
        topics=tuple(name for name in found.names if name in phrases.topics),
        asks_only_topics=sure in phrases.topics,
    )
    return reading, likeliest


def _safety(reading: Reading, intent: str, index: Index) -> Safety:
    """Off topic for a chore, or for general knowledge that the writing does not cover."""
    phrases = index.corpus.profile.phrases
    if phrases.found("chore", reading.text):
        return "off_topic"
    is_trivia = intent == "trivia" or phrases.found("trivia", reading.text)
    if is_trivia and not phrases.found("addressed", reading.text):
        is_covered = any(hit.coverage >= _COVERED for hit in index.rank(reading.locale, reading.terms, 3))
        return "ok" if is_covered else "off_topic"
    return "ok"


def _in_context(reading: Reading, question: Question, index: Index) -> Reading:
    """Gives a follow-up the subject of the latest question that had its own."""
    if not question.history or not _needs_earlier_subject(reading, index.corpus.profile.phrases):
        return reading
    blank = Reading("ok", "experience", reading.language, reading.locale)
    for turn in reversed(question.history[-_MOST_TURNS_BACK:]):
        earlier, _ = _understand(turn.question, blank, index)
        if not _needs_earlier_subject(earlier, index.corpus.profile.phrases):
            break
    carried = [term for term in earlier.terms if term.subject]
    return replace(
        reading,
        query=f"{earlier.text} {reading.text}",
        terms=tuple(joined(carried, map(_as_a_detail, reading.terms))),
        topics=earlier.topics if earlier.asks_only_topics else (),
        route="experience" if reading.route == "meta" else reading.route,
        form="more" if reading.form == "more" else "plain",
        asks_only_topics=False,
        follows_up=True,
    )


def _as_a_detail(term: Term) -> Term:
    """A follow-up's words only choose among the passages on the earlier subject."""
    return term if term.name else replace(term, weight=term.weight * _FOLLOW_UP_WEIGHT, subject=False)


def _needs_earlier_subject(reading: Reading, phrases: Phrases) -> bool:
    if phrases.found("new_topic", reading.text):
        return False
    if reading.form == "more":
        return True
    points_back = phrases.found("refers_back", reading.text)
    if reading.asks_only_topics or reading.form != "plain" or reading.route in _ROUTES.values():
        # After a question on a tool, "How does it work?" is not about the clone.
        return reading.route == "meta" and points_back and not any(term.subject for term in reading.terms)
    return not reading.subject or (points_back and not any(term.name for term in reading.subject))
