"""The first three stages: is the question safe, what is it after, and what is worth searching for."""

import re
from dataclasses import replace

from cloneapp.answering.events import MAX_QUESTION_CHARS, Question
from cloneapp.answering.quotes.facts import topics_asked
from cloneapp.answering.triage import offers
from cloneapp.answering.triage.reading import Form, Reading, RouteName, Safety
from cloneapp.languages.folding import fold, unaccent
from cloneapp.languages.identify import identify
from cloneapp.languages.locales import Phrases
from cloneapp.retrieval.query import Term, in_context, joined
from cloneapp.retrieval.search import Index

_COVERED = 0.5
_FORMS: tuple[Form, ...] = ("latest", "digest", "listing", "goals")


def guard(question: Question, index: Index) -> Safety:
    phrases, text = index.corpus.profile.phrases, question.text
    if is_offer(text, phrases):  # an offer is only data, whatever it says
        return "ok"

    def says(kind: str) -> bool:
        return phrases.found(kind, text)

    if says("hostile") or (says("setup") and says("command") and not says("own_work")):
        return "unsafe"
    if says("chore"):
        return "off_topic"
    if says("trivia") and not says("addressed"):
        terms = index.vocabulary.terms(text, question.locale)
        return "ok" if _covered(terms, question.locale, index, _COVERED) else "off_topic"
    return "ok"


def intent(question: Question, verdict: Safety, index: Index) -> Reading:
    language = (
        question.locale if index.corpus.settings.pin_language else language_of(question.text, question.locale, index)
    )
    locale = language if language in index.corpus.locales else question.locale
    return Reading(verdict, _route(question.text, index.corpus.profile.phrases), language, locale)


def query(question: Question, reading: Reading, index: Index) -> Reading:
    """Adds the search terms, and whether the question is plain enough to need no model."""
    if reading.safety == "unsafe" or reading.route not in ("experience", "opinion"):
        return reading
    phrases, vocabulary, text = index.corpus.profile.phrases, index.vocabulary, question.text
    earlier = in_context(text, (turn.question for turn in question.history), reading.locale, vocabulary, phrases)
    points_back = phrases.found("refers_back", text) or phrases.found("continues", text)
    if topics_asked(text, phrases)[0] and not points_back:  # "What is your experience?" stands alone
        earlier = []
    asking = f"{phrases['new_topic'].pattern}|{phrases['listing'].pattern}"
    terms = vocabulary.terms(re.sub(asking, " ", unaccent(text), flags=re.I), reading.locale)
    if earlier:
        # The subject is in the earlier question; this one's words choose among its passages.
        carried = [t for t in vocabulary.terms(earlier[-1], reading.locale) if t.subject]
        terms = joined(carried, [t if t.name else replace(t, weight=t.weight * 0.5, subject=False) for t in terms])
    return replace(reading, query=" ".join([*earlier[-1:], text]), terms=tuple(terms))


def read(question: Question, index: Index, *, has_model: bool) -> Reading:
    """Reads a question with no call to a model. With `has_model`, the judging of it is left to the model."""
    phrases, text = index.corpus.profile.phrases, question.text
    safety = guard(question, index)
    reading = intent(question, "ok" if has_model else safety, index)
    is_settled = reading.route in ("greeting", "thanks", "url") or is_offer(text, phrases)
    if has_model and not is_settled:
        reading = replace(reading, route="opinion" if reading.route == "opinion" else "experience")
    return replace(
        query(question, reading, index),
        form=next((kind for kind in _FORMS if phrases.found(kind, text)), "plain"),
        topics=tuple(topics_asked(text, phrases)[0]),
        suspicious=safety != "ok" or phrases.found("suspicious", text),
        needs_router=not is_settled,
    )


def language_of(text: str, page: str, index: Index) -> str:
    """The question decides, unless it is too short to tell."""
    locales, words = index.corpus.locales, re.findall(r"[^\W\d_]+", text[:1000])
    if "ja" in locales and re.search(r"[\u3041-\u30ff]", text) and not re.search(r"(?:[A-Za-z]+\W+){5}", text):
        return "ja"
    if len(words) >= 4 or any(len(word) > 7 and not word.isascii() for word in words):
        language, probability = identify(text)
        common = index.vocabulary.language_by_common_words(text, "")
        if language not in locales and probability > 0.9 and (len(words) >= 5 or not common):
            return language
        language, probability = identify(text, locales)
        if language == common or (probability > 0.98 and not common):
            return language
    if "ja" in locales and re.fullmatch(r"[\u3400-\u9fff\W]+", text) and words:
        return "ja"
    return index.vocabulary.language_by_common_words(text, page) if len(words) > 1 else page


def is_offer(text: str, phrases: Phrases) -> bool:
    return len(text) > MAX_QUESTION_CHARS or (len(text.encode()) > 100 and offers.looks_like_one(text, phrases))


def is_bare_url(text: str) -> bool:
    return bool(re.fullmatch(r"\s*<?(?:https?://|www\.)\S+\s*", text))


def _route(text: str, phrases: Phrases) -> RouteName:
    if is_bare_url(text):
        return "url"
    if is_offer(text, phrases) or phrases.found("fit", text):
        return "fit"
    folded = " ".join(fold(text).split())
    if not re.search(r"\w", phrases["thanks"].sub("", phrases["greeting"].sub("", folded))):
        return "thanks" if phrases["thanks"].search(folded) else "greeting"
    if phrases.found("meta", text) or phrases.found("privacy", text):
        return "meta"
    return "opinion" if phrases.found("opinion", text) else "experience"


def _covered(terms: list[Term], locale: str, index: Index, share: float) -> bool:
    return any(hit.coverage >= share for hit in index.rank(locale, terms, 3))
