"""What the clone says about itself, from the live settings."""

from urllib.parse import urlsplit

from cloneapp.answering.triage.reading import Reading
from cloneapp.retrieval.embedders import Embedder, RemoteEmbedder
from cloneapp.retrieval.search import Index
from cloneapp.settings import ANTHROPIC_URL


def describe(reading: Reading, index: Index, embedder: Embedder | None) -> str:
    """Says how the clone answers, and where questions go. What was asked about comes first."""
    corpus, settings, locale = index.corpus, index.corpus.settings, reading.locale
    has_model = bool(settings.claude_key)
    services = []
    if has_model:
        services.append(settings.anthropic_base_url or ANTHROPIC_URL)
    if isinstance(embedder, RemoteEmbedder) and index.vectors:
        services.append(embedder.url)
    names = [_service_name(url, corpus.say(locale, "meta_other_service")) for url in services]
    hosts = ", ".join(dict.fromkeys(filter(None, names)))
    how = [
        corpus.say(locale, "meta_identity", count=len(corpus.posts(locale))),
        corpus.say(locale, "meta_model" if has_model else "meta_quotes", model=settings.model.rpartition("/")[2]),
    ]
    privacy = [
        corpus.say(locale, "meta_sent" if hosts else "meta_not_sent", hosts=hosts),
        corpus.say(locale, "meta_kept" if settings.retention_days else "meta_not_kept", days=settings.retention_days),
    ]
    paragraphs = (privacy, how) if reading.form == "privacy" else (how, privacy)
    return "\n\n".join(" ".join(sentences) for sentences in paragraphs)


def _service_name(url: str, other: str) -> str:
    """A known service's name, or `other`, so that no private host is named. Empty for one on this machine."""
    host = urlsplit(url).hostname or ""
    if host in ("localhost", "127.0.0.1", "::1"):
        return ""
    known = {"api.anthropic.com": "Anthropic", "api.voyageai.com": "Voyage AI", "ai.mongodb.com": "Voyage AI"}
    return known.get(host, other)
