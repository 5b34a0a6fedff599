"""The first three stages: is the question safe, what is it after, and what is worth searching for."""

import re
import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from cloneapp.answering.events import MAX_QUESTION_CHARS, Question
from cloneapp.answering.quotes.facts import facts_on, topics_asked
from cloneapp.answering.triage import offers
from cloneapp.billing.budget import Tab
from cloneapp.corpus.digest import topic_counts
from cloneapp.languages.folding import fold, unaccent
from cloneapp.languages.identify import LANGUAGES, identify
from cloneapp.languages.locales import Phrases
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Pulse, task
from cloneapp.resources import prompt_text
from cloneapp.retrieval.query import Term, in_context
from cloneapp.retrieval.search import Index

Verdict = Literal["ok", "off_topic", "unsafe"]
RouteName = Literal["experience", "meta", "opinion", "fit", "greeting", "thanks", "url"]
TRIAGE_SECONDS = 2
_COVERED = 0.5
_PLAIN_CHARS = 300


@dataclass(frozen=True)
class Triage:
    verdict: Verdict
    route: RouteName
    language: str
    locale: str  # the language's, or the page's when the site has no strings for it
    query: str = ""
    terms: tuple[Term, ...] = ()
    settled: bool = True  # a model could add nothing
    by: str = "local"


class _Reply(BaseModel):
    verdict: Verdict
    route: Literal["experience", "meta", "opinion", "fit"]
    language: str
    query: str
    terms: list[str]


def guard(question: Question, index: Index) -> Verdict:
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


def intent(question: Question, verdict: Verdict, index: Index) -> Triage:
    language = (
        question.locale if index.corpus.settings.pin_language else language_of(question.text, question.locale, index)
    )
    locale = language if language in index.corpus.locales else question.locale
    return Triage(verdict, _route(question.text, index.corpus.profile.phrases), language, locale)


def query(question: Question, triage: Triage, index: Index) -> Triage:
    """Adds the search terms, and whether the question is plain enough to need no model."""
    if triage.verdict == "unsafe" or triage.route not in ("experience", "opinion"):
        return triage
    phrases, vocabulary, text = index.corpus.profile.phrases, index.vocabulary, question.text
    earlier = in_context(text, (turn.question for turn in question.history), triage.locale, vocabulary, phrases)
    points_back = phrases.found("refers_back", text) or phrases.found("continues", text)
    if topics_asked(text, phrases)[0] and not points_back:  # "What is your experience?" stands alone
        earlier = []
    asking = f"{phrases['new_topic'].pattern}|{phrases['listing'].pattern}"
    terms = vocabulary.terms(re.sub(asking, " ", unaccent(text), flags=re.I), triage.locale)
    if earlier:
        # The subject is in the earlier question; this one's words choose among its passages.
        carried = [t for t in vocabulary.terms(earlier[-1], triage.locale) if t.subject]
        terms = _joined(carried, [t if t.name else replace(t, weight=t.weight * 0.5, subject=False) for t in terms])
    persona = index.corpus.persona(triage.locale).document
    plain = triage.verdict == "ok" and not question.history and len(text) <= _PLAIN_CHARS
    settled = (
        plain
        and not phrases.found("suspicious", text)
        and (
            _covered(terms, triage.locale, index, _COVERED)
            or any(facts_on(topic, persona, phrases) for topic in topics_asked(text, phrases)[0])
            or any(phrases.found(kind, text) for kind in ("digest", "latest", "goals"))
        )
    )
    return replace(triage, query=" ".join([*earlier[-1:], text]), terms=tuple(terms), settled=settled)


def ask_model(
    question: Question, local: Triage, index: Index, model: Model, tab: Tab
) -> Generator[Pulse, None, Triage]:
    corpus = index.corpus
    instructions = prompt_text("triage").format(
        name=corpus.name(local.locale),
        languages=", ".join(corpus.written_locales),
        topics=", ".join(topic for topic, _ in topic_counts(corpus.posts(local.locale))[:40]),
    )
    material = {"earlier_questions": [t.question[:500] for t in question.history[-3:]], "question": question.text}
    request = task("triage", corpus.settings.triage_model, 400, instructions, material)
    reply = yield from model.structured(request, _Reply, tab, time.monotonic() + TRIAGE_SECONDS)
    language = reply.language if reply.language in LANGUAGES and not corpus.settings.pin_language else local.language
    locale = language if language in corpus.locales else question.locale
    # The visitor's own words stay: a rewrite can lose an acronym.
    own = local.terms or tuple(index.vocabulary.terms(question.text, locale))
    rewritten = index.vocabulary.terms(reply.query[:500], locale)
    added = [replace(t, weight=t.weight * 0.6) for t in index.vocabulary.terms(" ".join(reply.terms)[:300], locale)]
    terms = _joined(list(own), [replace(term, name=False) for term in (*rewritten, *added)])
    search = f"{question.text} {reply.query[:500]}"
    verdict = "unsafe" if local.verdict == "unsafe" else reply.verdict
    return Triage(verdict, reply.route, language, locale, search, tuple(terms), by="model")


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


def _joined(first: list[Term], others: list[Term]) -> list[Term]:
    joined = {term.spellings: term for term in first}
    for term in others:
        joined.setdefault(term.spellings, term)
    return list(joined.values())
