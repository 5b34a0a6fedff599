"""Cuts the owner's writing into the statements that a fit report can quote: never code, or someone else's words."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from cloneapp.corpus.documents import Document, Passage, Section
from cloneapp.corpus.prose import iter_own_paragraphs, list_own_sentences, split_into_sentences
from cloneapp.corpus.sections import find_headings
from cloneapp.corpus.snapshot import Corpus

_LONGEST_WHOLE = 150  # characters; a longer paragraph of the persona is cut into sentences


@dataclass(frozen=True)
class Statement:
    """A sentence, a list item or a job's heading, as plain text."""

    text: str
    passage: Passage


def list_career_passages(corpus: Corpus, locale: str) -> list[Passage]:
    """Return the whole persona, a passage for each heading, then what personas in other languages add."""
    personas = (corpus.persona(locale).document, *corpus.untranslated_personas(locale))
    return [passage for persona in personas for passage in _split_persona(persona) if split_statements(passage)]


def describe_kind(passage: Passage) -> str:
    """Return what a model is told that the passage is: the persona, an answer, a post, a project, a paper or a page."""
    document = passage.document
    return document.genre if document.kind == "post" else document.kind


def split_statements(passage: Passage) -> tuple[Statement, ...]:
    """Return the passage's statements in order. In the persona, a dated heading is one."""
    if passage.document.kind != "persona":
        texts = list_own_sentences(passage.text)
    else:
        title = passage.section.heading.rpartition(" › ")[2]
        texts = [title] if re.search(r"\d{4}", title) else []
        for paragraph in iter_own_paragraphs(passage.text):
            texts += [paragraph] if len(paragraph) <= _LONGEST_WHOLE else split_into_sentences(paragraph)
    return tuple(Statement(text, passage) for text in texts if text)


@lru_cache(maxsize=16)
def _split_persona(persona: Document) -> tuple[Passage, ...]:
    """Split at every heading. A job's heading follows that of its section: "Experience › Acme (2019 – 2022)"."""
    lines = persona.body.split("\n")
    found = list(find_headings(persona.body))
    sections = [Section("", "", "\n".join(lines[: found[0].line if found else None]))]
    above = ""
    for heading, following in pairwise([*found, None]):
        assert heading
        if heading.level <= 2:
            above = heading.text
        title = f"{above} › {heading.text}" if heading.level > 2 and above else heading.text
        text = "\n".join(lines[heading.line + 1 : following.line if following else None])
        sections.append(Section(title, heading.anchor, text))
    return tuple(Passage(persona, section) for section in sections)
