"""The check: a second model judges sentences against the owner's numbered lines, and names the lines that back them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Annotated, Literal

from pydantic import BaseModel, model_validator

from cloneapp.corpus.dates import today
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.sections import split_windows
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, ModelFailed, NotAffordable, Request, cached_block
from cloneapp.llm.response import ANY_CASE
from cloneapp.llm.spending import Estimate
from cloneapp.markup import BlockKind, read_blocks
from cloneapp.resources import read_prompt

Label = Literal["supported", "no_claim", "unsupported"]
CHECKER_SECONDS = 30
_MAX_TOKENS = 3000  # nearly all of it is room for a model whose thinking cannot be turned off
_LONGEST_LINE = 1000  # characters; a longer paragraph is numbered in parts, so that its proof stays readable
_SOURCE_TAG = re.compile(r"<(?=/?\s*source\b)", re.I)


@dataclass(frozen=True)
class Line:
    """A paragraph, list item, heading, table row or line of code that the checker can name."""

    text: str
    passage: Passage | None = None  # where it can be read; None for what has no page, such as a goal
    is_code: bool = False


@dataclass(frozen=True)
class Writing:
    """The lines of one source."""

    kind: str
    title: str
    lines: Sequence[Line]
    date: str = ""


@dataclass(frozen=True)
class Verdict:
    """The checker's judgement of one sentence. A supported one has at least one line."""

    label: Label
    lines: tuple[Line, ...] = ()


class _Judgement(BaseModel):
    verdict: Annotated[Label, ANY_CASE]
    lines: list[int]

    @model_validator(mode="before")
    @classmethod
    def _default_to_no_lines(cls, reply: object) -> object:
        """Accept a verdict with no lines, which a server that ignores schemas may give."""
        return {**reply, "lines": reply.get("lines") or []} if isinstance(reply, dict) else reply


class _Reply(BaseModel):
    verdicts: list[_Judgement]


def split_lines(markdown: str, passage: Passage | None = None) -> list[Line]:
    """Split Markdown into the lines that the checker numbers. A wrapped paragraph becomes one line."""
    written = markdown.split("\n")
    lines = []
    for block in read_blocks(markdown):
        rows = [row for row in written[block.start : block.end] if row.strip()]
        if block.kind is BlockKind.CODE:
            lines += [Line(row, passage, is_code=True) for row in rows if not (block.fence and block.fence in row)]
        else:
            mark = "> " if block.kind is BlockKind.QUOTATION else ""
            text = " ".join(row.strip().lstrip("> ") if mark else row.strip() for row in rows)
            lines += [Line(mark + part.strip(), passage) for part in split_windows(text, _LONGEST_LINE, 0)]
    return lines


class Checker:
    """Checks sentences against some writing.

    Each group of `writing` becomes one cached system block, so a first group that is the same for every question is
    paid for once. Give at most four.
    """

    def __init__(self, model: Model, model_name: str, *writing: Sequence[Writing]) -> None:
        self._model, self._model_name = model, model_name
        self._lines: dict[int, Line] = {}
        texts = ["\n".join(row for source in group for row in self._number(source)) for group in writing]
        texts[0] = f"{read_prompt('checker')}\n\n{texts[0]}"
        self._system = [cached_block(text) for text in texts if text]

    def estimate(self, message_bytes: int) -> Estimate:
        """Return the most that one check can cost, if its sentences and their context are this long."""
        request = self._build_request([], {})
        most = request.most_usage()
        return self._model.estimate(request, replace(most, input_tokens=most.input_tokens + message_bytes))

    def check(
        self, sentences: Sequence[str], allowance: Allowance, context: Mapping[str, object] | None = None
    ) -> list[Verdict]:
        """Return a verdict for each sentence, trying at most twice. Raise ModelFailed.

        `context` may give the `question`, the `previous_turn`, and what was `shown` and `dropped`.
        """
        request = self._build_request(sentences, context or {})
        is_last_try = False
        while True:
            with self._model.start(request, allowance) as call:
                try:
                    reply = call.parse(_Reply, is_usable=lambda reply: len(reply.verdicts) == len(sentences))
                except NotAffordable:
                    raise
                except ModelFailed:
                    if is_last_try or call.was_retried:
                        raise
                    is_last_try, request = True, replace(request, may_retry=False)
                else:
                    return [self._verify(judgement) for judgement in reply.verdicts]

    def _verify(self, judgement: _Judgement) -> Verdict:
        """Count a sentence as supported only if a line that is named exists."""
        if judgement.verdict != "supported":
            return Verdict(judgement.verdict)
        lines = tuple(self._lines[number] for number in dict.fromkeys(judgement.lines) if number in self._lines)
        return Verdict("supported", lines) if lines else Verdict("unsupported")

    def _build_request(self, sentences: Sequence[str], context: Mapping[str, object]) -> Request:
        material = {"today": str(today()), **context, "sentences": list(sentences)}
        message = {"role": "user", "content": json.dumps(material, ensure_ascii=False)}
        request = Request(
            "review", self._model_name, _MAX_TOKENS, self._system, [message], is_quick=True, seconds=CHECKER_SECONDS
        )
        return self._model.with_schema(request, _Reply)

    def _number(self, source: Writing) -> Iterator[str]:
        """Yield the rows of one source in the prompt, and remember the number of each line."""
        if not source.lines:
            return
        title = json.dumps(" ".join(source.title.split()), ensure_ascii=False)
        yield f'<source kind="{source.kind}" title={_escape(title)} date="{source.date or "undated"}">'
        for is_code, lines in groupby(source.lines, key=lambda line: line.is_code):
            rows = []
            for line in lines:
                number = len(self._lines) + 1
                self._lines[number] = line
                rows.append(f"{number}| {_escape(' '.join(line.text.splitlines()))}")
            yield from ["```", *rows, "```"] if is_code else rows
        yield "</source>"


def _escape(text: str) -> str:
    return _SOURCE_TAG.sub("&lt;", text)
