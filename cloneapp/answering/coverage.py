"""What the personas cover: the usual questions that none answers, and what one adds to another."""

from dataclasses import replace

from cloneapp.answering.examples import find_same_topic
from cloneapp.answering.topics import find_facts, find_own_facts
from cloneapp.corpus.documents import Document
from cloneapp.corpus.persona import is_much_shorter
from cloneapp.corpus.sections import find_headings
from cloneapp.retrieval.search import Index


def find_unanswered_questions(index: Index) -> list[str]:
    """Return the usual recruiter questions, in English, that no persona and no written answer covers."""
    corpus = index.corpus
    locale = corpus.settings.default_locale
    topics = corpus.locales["en"].topics
    written = {find_same_topic(answer.question, index) for answer in corpus.profile.answers.values()}
    open_topics = (name for name in topics if name not in written and not find_facts(name, locale, index))
    return [topics[name].question for name in open_topics if topics[name].question]


def find_missing_parts(index: Index, locale: str) -> list[Document]:
    """Return what an about page takes from other languages: a much fuller persona, or sections that it lacks."""
    corpus = index.corpus
    shown, parts = [corpus.persona(locale).document], []
    for other in corpus.untranslated_personas(locale):
        anchors = {section.anchor for section in other.sections}
        if not all(is_much_shorter(one, other) for one in shown):
            topics = corpus.profile.phrases.topics
            lacking = [topic for topic in topics if not any(find_own_facts(topic, one, index) for one in shown)]
            anchors = {fact.passage.section.anchor for topic in lacking for fact in find_own_facts(topic, other, index)}
        if anchors:
            shown.append(other)
            parts.append(_keep_sections(other, anchors))
    return parts


def _keep_sections(persona: Document, anchors: set[str]) -> Document:
    """Return the persona cut down to these sections, with heading ids that the page's own persona does not use."""
    starts = {section.anchor for section in persona.sections} | anchors
    titled = {heading.line: heading for heading in find_headings(persona.body)}
    kept, is_wanted = [], "" in anchors
    for number, line in enumerate(persona.body.split("\n")):
        if heading := titled.get(number):
            if heading.anchor in starts or heading.level <= 2:
                is_wanted = heading.anchor in anchors
            line = f"{'#' * heading.level} {heading.markdown} {{#{persona.locale}-{number}}}"
        if is_wanted:
            kept.append(line)
    return replace(persona, body="\n".join(kept))
