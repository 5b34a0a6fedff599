"""The nearest passages, offered as search results when there is no answer."""

from collections.abc import Sequence

from cloneapp.answering.events import Question, Related, Source
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.prose import own_sentences, shorten
from cloneapp.retrieval.search import Hit, Index


def nearest(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> tuple[Related, ...]:
    """Up to three passages, each with a few of its lines."""
    about = index.corpus.say(reading.locale, "about")
    passages = [hit.passage for hit in hits[:3]]
    return tuple(
        Related(Source.of(p, about), shorten(" ".join(own_sentences(p.text)), 300), p.document.locale) for p in passages
    )
