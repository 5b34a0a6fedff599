"""The replies that need no search and no writer: greetings, refusals, and what the clone says about itself."""

from urllib.parse import urlsplit

from cloneapp.answering import examples, written
from cloneapp.answering.events import Done, Question
from cloneapp.answering.reading import Reading
from cloneapp.retrieval.embedders import RemoteEmbedder
from cloneapp.retrieval.search import Index
from cloneapp.settings import ANTHROPIC_URL

_SERVICES = {"api.anthropic.com": "Anthropic", "api.voyageai.com": "Voyage AI", "ai.mongodb.com": "Voyage AI"}


def canned_reply(question: Question, reading: Reading, index: Index) -> Done | None:
    """Return the site's own words for this question, or None if it needs an answer from the owner's writing."""
    corpus, route, locale = index.corpus, reading.route, reading.locale
    if reading.verdict == "unsafe":
        return reading.reply("refuse", corpus.say(locale, "refuse"))
    if route in ("greeting", "thanks"):
        return reading.reply("answer", corpus.say(locale, route))
    if route == "url":
        return reading.reply("redirect", corpus.say(locale, "redirect_url"))
    if written.find_answer(question, reading, index):  # the owner's own words win over the site's
        return None
    if reading.verdict == "off_topic":
        return reading.reply("redirect", corpus.say(locale, "redirect"))
    if route not in corpus.settings.routes:
        return reading.reply("deflect", corpus.say(locale, "deflect_off"))
    if route == "fit":
        return reading.reply("redirect", corpus.say(locale, "redirect_fit"))
    if route == "meta":
        return reading.reply("answer", _describe_clone(question, locale, index))
    return None


def _describe_clone(question: Question, locale: str, index: Index) -> str:
    """Say how the clone answers, and where questions go, from the live settings. What was asked about comes first."""
    corpus, settings, embedder = index.corpus, index.corpus.settings, index.site_vectors.embedder
    has_model = bool(settings.claude_key)
    services = [settings.anthropic_base_url or ANTHROPIC_URL] if has_model else []
    if isinstance(embedder, RemoteEmbedder) and index.vectors:
        services.append(embedder.url)
    names = [_name_service(url, corpus.say(locale, "meta_other_service")) for url in services]
    hosts = ", ".join(dict.fromkeys(filter(None, names)))
    how = [
        corpus.say(locale, "meta_identity", count=len(corpus.posts(locale))),
        corpus.say(locale, "meta_model" if has_model else "meta_quotes", model=settings.model.rpartition("/")[2]),
    ]
    privacy = [
        corpus.say(locale, "meta_sent" if hosts else "meta_not_sent", hosts=hosts),
        corpus.say(locale, "meta_kept" if settings.retention_days else "meta_not_kept", days=settings.retention_days),
    ]
    paragraphs = (privacy, how) if examples.find_likeliest(question.text, index) == "privacy" else (how, privacy)
    return "\n\n".join(" ".join(sentences) for sentences in paragraphs)


def _name_service(url: str, other: str) -> str:
    """Return a known service's name, or `other`, so that no private host is named. Empty for one on this machine."""
    host = urlsplit(url).hostname or ""
    return "" if host in ("localhost", "127.0.0.1", "::1") else _SERVICES.get(host, other)
