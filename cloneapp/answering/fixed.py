"""The replies that need no search and no writer."""

from cloneapp.answering import meta
from cloneapp.answering.events import Draft, Question
from cloneapp.answering.quotes import written
from cloneapp.answering.triage.reading import Reading
from cloneapp.retrieval.embedders import Embedder
from cloneapp.retrieval.search import Index


def reply(question: Question, reading: Reading, index: Index, embedder: Embedder | None) -> Draft | None:
    """The site's own words for this question, or None if it needs an answer from the owner's writing."""
    corpus, route, locale = index.corpus, reading.route, reading.locale
    if reading.safety == "unsafe":
        return Draft("fixed", [corpus.say(locale, "refuse")], outcome="refuse")
    if written.answer_to(reading, index):  # the owner's own words win over the site's
        return None
    if reading.safety == "off_topic":
        return Draft("fixed", [corpus.say(locale, "redirect")], outcome="redirect")
    if route in ("greeting", "thanks"):
        return Draft("fixed", [corpus.say(locale, route)])
    if route == "url":
        return Draft("fixed", [corpus.say(locale, "redirect_url")], outcome="redirect")
    if route not in corpus.settings.routes:
        return Draft("fixed", [corpus.say(locale, "deflect_off")], outcome="deflect")
    if route == "fit":
        return Draft("fixed", [corpus.say(locale, "redirect_fit")], outcome="redirect")
    if route == "meta":
        return Draft("fixed", [meta.describe(reading, index, embedder)])
    return None


def service_failed(reading: Reading, index: Index) -> Draft:
    """For when Claude failed and no quotation is sure. A deflection would blame the owner's writing."""
    return Draft("fixed", [index.corpus.say(reading.locale, "error_service")], outcome="error")
