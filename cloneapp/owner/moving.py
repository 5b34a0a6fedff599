"""Moves a fact, such as pay or notice, out of the personas and into an answer that is told only when asked."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

from cloneapp.answering.topics import find_own_facts
from cloneapp.corpus.blog import fingerprint
from cloneapp.corpus.prose import clean, strip_markdown
from cloneapp.corpus.snapshot import Corpus
from cloneapp.owner.answer_files import Draft
from cloneapp.owner.answers import find_answer, name_answers_file, open_answer, plan_answer
from cloneapp.owner.editing import Edit, NotSaved, change_files, read_file
from cloneapp.retrieval.search import Index

TOPICS = {
    "pay": "Pay",
    "availability": "Notice and availability",
    "visa": "Visa and citizenship",
    "relocation": "Relocation",
    "contract": "Type of contract",
    "remote": "Remote work",
    "location": "Location",
}


@dataclass(frozen=True)
class Line:
    """A line of a persona, and the question under which it would be told."""

    text: str
    locale: str
    path: str
    question: str

    @property
    def id(self) -> str:
        return fingerprint([self.path, self.text])[:16]


def list_lines(topic: str, index: Index) -> list[Line]:
    """Return every persona's lines on a topic, since one that keeps the fact still shows it."""
    return [
        Line(fact.text, locale, persona.document.path, _word_question(topic, locale, index.corpus))
        for locale, persona in index.corpus.profile.personas.items()
        for fact in find_own_facts(topic, persona.document, index)
    ]


def move_lines(topic: str, ids: Collection[str], index: Index) -> None:
    """Move some of a topic's lines, each into an answer in its own language. Raise NotSaved."""
    corpus, settings = index.corpus, index.corpus.settings
    lines = [line for line in list_lines(topic, index) if line.id in ids]
    if not ids:
        raise NotSaved("Tick the lines to move.")
    if len(lines) < len(set(ids)):
        raise NotSaved("Not moved: your persona was changed after you opened this page. Reload it.")
    edits = []
    for path, group in groupby(lines, key=lambda line: line.path):
        moved, file = list(group), read_file(settings, path)
        written = file.text
        for line in moved:
            written = _remove_line(written, line)
        edits += [_plan_answer(moved, corpus), Edit(path, written, file.version)]
    change_files(settings, "Moved a fact to “only when asked”", *edits)


def _word_question(topic: str, locale: str, corpus: Corpus) -> str:
    usual = corpus.locales[locale].topics.get(topic) or corpus.locales["en"].topics[topic]
    return next(filter(None, (usual.question, *usual.examples, TOPICS[topic])))


def _plan_answer(lines: list[Line], corpus: Corpus) -> Edit:
    """Return the edit that adds the lines of one persona to the answer to their question, or starts one."""
    text, question, locale = "\n\n".join(line.text for line in lines), lines[0].question, lines[0].locale
    draft = Draft(question, text)
    if not (stored := find_answer(corpus, draft.id, locale)):
        return plan_answer(corpus.settings, name_answers_file(locale), draft)
    old = open_answer(corpus.settings, stored)
    draft = Draft(old.question, f"{old.text}\n\n{text}", wordings=old.wordings, is_verbatim=old.is_verbatim)
    return plan_answer(corpus.settings, stored.path, draft)


def _remove_line(written: str, line: Line) -> str:
    """Return a persona's file without a bullet, a row or a sentence. A copy in a comment is left alone."""
    words = r"\W*?".join(map(re.escape, re.findall(r"\w+", line.text)))
    pattern = re.compile(rf"[^\w\s.!?。]*{words}[^\w\s]*(?: [^\w\s]+)?[ \t]*")
    before = _count_mentions(pattern, written)
    for found in pattern.finditer(written):
        start, end = written.rfind("\n", 0, found.start()) + 1, (written + "\n").index("\n", found.end())
        rest = written[start : found.start()] + written[found.end() : end]
        kept = f"{rest.rstrip()}\n" if re.search(r"[^\W\d]", rest) else ""
        rewritten = written[:start] + kept + written[end + 1 :]
        if _count_mentions(pattern, rewritten) < before:
            return rewritten
    raise NotSaved(f"Not moved: “{line.text}” cannot be cut out of {line.path}. Remove it under Profile instead.")


def _count_mentions(pattern: re.Pattern[str], written: str) -> int:
    return len(pattern.findall("\n".join(map(strip_markdown, clean(written).split("\n")))))
