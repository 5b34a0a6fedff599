"""The nearest passages, offered as search results when there is no answer."""

from collections.abc import Iterator, Sequence

from cloneapp.answering.events import Question, Related, Source
from cloneapp.answering.quotes import written
from cloneapp.answering.quotes.answers import written_answers
from cloneapp.answering.quotes.evidence import holds, is_within, quotable, run_together
from cloneapp.answering.quotes.facts import facts_on
from cloneapp.answering.review.checks import cite
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.documents import Document, Passage
from cloneapp.corpus.prose import shorten
from cloneapp.retrieval.search import Hit, Index

_MOST_RESULTS = 3
_MOST_LEADING_ANSWERS = 2
_PASSAGES_COMPARED = 24
_DOCUMENTS_COMPARED = 7
_SUMMARY_CHARS = 220
_SUMMARY_WEIGHT = 0.35  # of a document's summary, beside its section's cosine
_LANGUAGE_GAP = 0.02  # what a cosine loses between two languages
_WHOLE_SUBJECT_BONUS = 0.16  # what holding every word of the subject is worth, as a cosine
_SENTENCES_SHOWN = 3
_MOST_CHARS_SHOWN = 300


def nearest(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> tuple[Related, ...]:
    """Up to three passages, each from another document, with a few lines. A follow-up gets none that it has seen."""
    turns = question.history if reading.follows_up else ()
    shown = " ".join(turn.answer for turn in turns)
    seen = {url for turn in turns for url in turn.related}
    found: dict[str, Related] = {}
    for passage, lines in _candidates(reading, hits, index):
        document = passage.document
        key = passage.url if document.kind == "answer" else document.translation_key
        lines = [line for line in lines if not is_within(line, shown)]
        if lines and key not in found and passage.url not in seen:
            found[key] = _result(passage, lines, reading, index)
        if len(found) == _MOST_RESULTS:
            break
    return tuple(found.values())


def beside_a_reply(sources: Sequence[Source], reading: Reading, index: Index) -> tuple[Related, ...]:
    """The owner's answer to a very like question, when the reply came from elsewhere, such as the persona."""
    near = written.answers_near(reading, index)
    if not near or not near[0].is_clear or reading.follows_up or written.answer_to(reading, index):
        return ()
    result = _result(near[0].passage, _lines_of_answer(near[0].passage), reading, index)
    return () if result.source in sources else (result,)


def _result(passage: Passage, lines: list[str], reading: Reading, index: Index) -> Related:
    language = passage.document.locale
    if passage.document.kind != "answer":  # an answer is read from its start, where its yes or no is
        lines = _most_relevant(lines, reading, language)
    text = shorten(run_together(lines), _MOST_CHARS_SHOWN)
    return Related(cite(passage, index.corpus, reading.locale), text, language)


def _lines_of_answer(answer: Passage) -> list[str]:
    """An answer's sentences, or all its text if it is only a link or some code."""
    return quotable(answer) or [" ".join(answer.text.split())]


def _candidates(reading: Reading, hits: Sequence[Hit], index: Index) -> Iterator[tuple[Passage, list[str]]]:
    """The open post, the owner's answers to like questions, the persona on a likely topic, then what search found."""
    if reading.is_about_open_post:
        for hit in hits:
            if hit.passage.document is reading.picks[0]:
                yield hit.passage, quotable(hit.passage)
    for near in written.answers_near(reading, index)[:_MOST_LEADING_ANSWERS]:
        yield near.passage, _lines_of_answer(near.passage)
    persona = index.corpus.persona(reading.locale).document
    for topic in reading.topics[:1]:
        if facts := facts_on(topic, persona, index):
            yield facts[0].passage, [fact.text for fact in facts]
    current_answers = {answer.passage.url for answer in written_answers(reading.locale, index)}
    for hit in _by_meaning(reading, hits, index):
        passage = hit.passage
        is_an_answer = passage.document.kind == "answer" and bool(passage.section.heading)
        if not is_an_answer or passage.url in current_answers:  # or else a later answer has corrected it
            yield passage, quotable(passage)


def _by_meaning(reading: Reading, hits: Sequence[Hit], index: Index) -> Sequence[Hit]:
    """Ranks the hits and the nearest passages mostly by meaning, since the question's words found no answer."""
    if not index.meanings or not index.vectors:
        return hits
    vector = index.meanings.vectors([reading.query])[0]
    near = index.rank(reading.locale, [], _PASSAGES_COMPARED, vector)
    if "opinion" not in index.corpus.settings.routes:
        near = [hit for hit in near if hit.passage.document.kind != "opinion"]

    def merit(hit: Hit) -> float:
        # A hit with no vector is the persona's own section on the topic, or a post that is not indexed yet.
        cosine = hit.similarity or index.min_similarity
        language_gap = _LANGUAGE_GAP if hit.passage.document.locale != reading.language else 0.0
        return cosine + language_gap + _WHOLE_SUBJECT_BONUS * hit.coverage**2

    ranked = sorted([*hits, *near], key=merit, reverse=True)
    # A section can be near by chance. The post's title and summary give a second opinion.
    documents = list(dict.fromkeys(hit.passage.document for hit in ranked))[:_DOCUMENTS_COMPARED]
    summaries = index.meanings.vectors([_summary(document) for document in documents])
    summary_cosines = dict(zip(documents, (summaries @ vector).tolist(), strict=True))
    compared = [hit for hit in ranked if hit.passage.document in summary_cosines]
    compared.sort(key=lambda hit: merit(hit) + _SUMMARY_WEIGHT * summary_cosines[hit.passage.document], reverse=True)
    return compared


def _summary(document: Document) -> str:
    return f"{document.title}. {document.excerpt or document.body}"[:_SUMMARY_CHARS]


def _most_relevant(lines: list[str], reading: Reading, language: str) -> list[str]:
    """A few lines, from the one that holds most of the question's subject."""
    subject = [term for term in reading.terms if term.subject]
    start = max(range(len(lines)), key=lambda at: len(holds(lines[at], subject, language)))
    return lines[start : start + _SENTENCES_SHOWN]
