"""The writer that needs no key: it quotes the lines that answer, or deflects."""

from collections.abc import Sequence
from itertools import groupby

from cloneapp.answering.events import Draft, Question
from cloneapp.answering.quotes import verbatim, written
from cloneapp.answering.quotes.evidence import excerpt
from cloneapp.answering.quotes.lists import list_asked_for
from cloneapp.answering.quotes.picking import Quote, pick
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.search import Hit, Index


def write(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> Draft:
    """Gives the owner's own answer, a list that was asked for, or what surely answers. Otherwise deflects."""
    if answer := written.answer_to(reading, index):
        return _written_answer(answer, reading.locale, index.corpus)
    if listed := list_asked_for(reading, index):
        return listed
    if quotes := _find_quotes(question, reading, hits, index):
        return _quotations(quotes, reading, index.corpus)
    deflection = "deflect_opinion" if reading.route == "opinion" else "deflect"
    return Draft("quotes", [index.corpus.say(reading.locale, deflection)], outcome="deflect")


def language_note(language: str, locale: str, corpus: Corpus) -> str:
    """The sentence that tells a reader in `locale` that a quotation is in another language."""
    if translated := corpus.locales[locale].text.get(f"written_in_{language}"):
        return translated
    own_name = corpus.locales[language].name if language in corpus.locales else language
    return corpus.say(locale, "written_in", language=own_name)


def _find_quotes(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> list[Quote]:
    if reading.named and (found := excerpt(reading.named, reading.subject)):
        return [Quote(found.passage, found.text)]
    if reading.is_about_open_post:  # another post's words would pass for this one's
        return []
    return pick(reading, hits, question.history, index)


def _written_answer(answer: Passage, locale: str, corpus: Corpus) -> Draft:
    blocks = [corpus.say(locale, "quoting")]
    if answer.document.locale != locale:
        blocks.append(language_note(answer.document.locale, locale, corpus))
    blocks.append(verbatim.quotation(answer, citation="[1]"))
    return Draft("quotes", ["\n\n".join(blocks)], offered={1: answer})


def _quotations(quotes: Sequence[Quote], reading: Reading, corpus: Corpus) -> Draft:
    """An introduction, then one cited block quotation for each passage."""
    # Having written about a thing is not having used it.
    only_wrote = reading.manner == "has_used" and quotes[0].passage.document.kind == "post"
    blocks = [corpus.say(reading.locale, "quoting_posts" if only_wrote else "quoting")]
    offered = {}
    for number, (passage, from_passage) in enumerate(groupby(quotes, key=lambda quote: quote.passage), 1):
        offered[number] = passage
        texts = [verbatim.literal(quote.text) for quote in from_passage]
        if passage.document.kind == "answer" and passage.section.heading:  # "Yes." is true only of its own question
            texts.insert(0, f"**{verbatim.literal(passage.section.heading)}**")
        if passage.document.locale != reading.locale:
            blocks.append(language_note(passage.document.locale, reading.locale, corpus))
        blocks.append("\n>\n".join(f"> {text}" for text in texts) + f" [{number}]")
    return Draft("quotes", ["\n\n".join(blocks)], offered=offered)
