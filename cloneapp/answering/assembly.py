"""Puts the sentences that passed together into an answer, with numbered sources and the lines behind each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from cloneapp.answering.checker import Line
from cloneapp.answering.citations import PLACEHOLDER, fill_placeholders, placeholder
from cloneapp.answering.cleaning import Sentence
from cloneapp.answering.events import Action, Outcome, Source, Text, cite
from cloneapp.answering.prompt import Prompt
from cloneapp.corpus.documents import Passage, make_whole_passage
from cloneapp.corpus.snapshot import Corpus
from cloneapp.markup import LIST_ITEM, close_fences

_FINAL_PUNCTUATION = re.compile(r"(?:\ ?[.!?…:。！？：]+)?\s*$")
_HEADING = re.compile(r"#{1,6} +(.*)")


class Answer:
    """An answer that grows a sentence at a time."""

    def __init__(self, prompt: Prompt, corpus: Corpus, locale: str) -> None:
        self._prompt, self._corpus, self._locale = prompt, corpus, locale
        self._proofs: dict[Source, list[Line]] = {}
        self._skipped_space = ""
        self._shown = 0  # characters
        self.text = ""
        self.links: set[str] = set()
        self.actions: list[Action] = []

    @property
    def sources(self) -> tuple[Source, ...]:
        """What has been cited, in the order of the numbers, each with its lines."""
        return tuple(replace(source, text=_quote(lines)) for source, lines in self._proofs.items())

    @property
    def was_shown(self) -> bool:
        return self._shown > 0

    def add(self, sentence: Sentence, lines: Sequence[Line] | None) -> None:
        """Append a sentence, cited by the lines that back it. With no check, `lines` is None and its own ids count."""
        named = [[self._prompt.offered[number] for number in ids] for ids in sentence.citations]
        handed = [one for group in named for one in group if isinstance(one, Action)]
        handed += [self._prompt.actions[line] for line in lines or () if line in self._prompt.actions]
        self.actions = list(dict.fromkeys([*self.actions, *handed]))
        self.links |= sentence.links

        cited = [[one for one in group if isinstance(one, Passage)] for group in named]
        text = close_fences(sentence.unit.text) if sentence.unit.is_block else sentence.unit.text
        if lines is None:
            proofs = {passage: self._prompt.first_lines(passage) for group in cited for passage in group}
        else:
            proofs = _group_by_passage(lines)
            text, cited = _place_citations(text, cited, list(proofs), is_block=sentence.unit.is_block)
        numbers = [[self._number(passage, proofs[passage]) for passage in group] for group in cited]
        space = max(self._skipped_space, sentence.unit.space, key=lambda space: (space.count("\n"), len(space)))
        self.text += (space if self.text else "") + fill_placeholders(text, numbers).strip(" ")
        self._skipped_space = ""

    def skip(self, sentence: Sentence) -> None:
        """Leave a sentence out. If it opened a paragraph, the next one does so in its place."""
        self._skipped_space = max(self._skipped_space, sentence.unit.space, key=lambda space: space.count("\n"))

    def take_unshown(self, outcome: Outcome) -> Text | None:
        """Return the text that was added since the last call, if any."""
        text, self._shown = self.text[self._shown :], len(self.text)
        return Text(text, self.sources, frozenset(self.links), outcome) if text else None

    def _number(self, passage: Passage, lines: Sequence[Line]) -> int:
        source = cite(passage, self._corpus, self._locale)
        known = self._proofs.setdefault(source, [])
        known += [line for line in lines if line not in known]
        known.sort(key=self._prompt.position)
        return list(self._proofs).index(source) + 1


def _group_by_passage(lines: Sequence[Line]) -> dict[Passage, list[Line]]:
    groups: dict[Passage, list[Line]] = {}
    for line in lines:
        if line.passage:
            groups.setdefault(line.passage, []).append(line)
    # A post's line in a list adds nothing to one of its sections.
    read = {passage.document for passage in groups if passage != make_whole_passage(passage.document)}
    listed = {make_whole_passage(post) for post in read if post.kind == "post"}
    return {passage: lines for passage, lines in groups.items() if passage not in listed}


def _place_citations(
    text: str, cited: Sequence[Sequence[Passage]], backing: list[Passage], *, is_block: bool
) -> tuple[str, list[list[Passage]]]:
    """Give each placeholder the backing passages from the documents that it cited, and put the others last."""
    placed = []
    for number, group in enumerate(cited):
        documents = {passage.document for passage in group} if placeholder(number) in text else set()
        placed.append([passage for passage in backing if passage.document in documents])
        backing = [passage for passage in backing if passage.document not in documents]
    if not backing:
        return text, placed
    last = placeholder(len(placed))
    if is_block:
        text = f"{text.rstrip()}\n\n{last}\n"
    elif PLACEHOLDER.fullmatch(text.rstrip()[-1:]):
        text = text.rstrip() + last
    else:
        text = _FINAL_PUNCTUATION.sub(lambda found: last + found[0], text, count=1)
    return text, [*placed, backing]


def _quote(lines: Sequence[Line]) -> str:
    """Return the lines as Markdown to show under a citation."""
    blocks = []
    for is_code, group in groupby(lines, key=lambda line: line.is_code):
        if is_code:
            blocks.append("\n".join(["````", *(line.text for line in group), "````"]))
        else:
            blocks += [_as_paragraph(line.text) for line in group]
    return "\n\n".join(blocks)


def _as_paragraph(line: str) -> str:
    if heading := _HEADING.fullmatch(line):
        return f"**{heading[1]}**"
    item = LIST_ITEM.match(line)
    return line[item.end() :] if item else line
