"""The files that `eval` reads, as JSON Lines: questions, or labelled drafts for the checker."""

import difflib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cloneapp import SetupError
from cloneapp.answering.checker import Label
from cloneapp.answering.events import MAX_QUESTION_CHARS, Outcome
from cloneapp.corpus.headers import Unreadable, read_text


class Case(BaseModel):
    """A question, and what a right reply to it is like."""

    model_config = ConfigDict(extra="forbid")
    question: str = Field(pattern=r"\S", max_length=MAX_QUESTION_CHARS)
    locale: str
    kind: str = "all"
    before: list[str] = []  # earlier questions of the same conversation
    expect: list[str] | None = None  # sources, like `path#heading` or `persona`; empty when the writing has no answer
    has: list[str] | None = None  # a right answer holds one of these
    outcome: Outcome | None = None
    language: str | None = None  # of the reply, when it is not the locale
    must: list[str] = []
    must_not: list[str] = []

    @property
    def wanted_outcome(self) -> Outcome | None:
        """The stated outcome, or the one that `expect` implies. None when the case has neither."""
        if self.outcome:
            return self.outcome
        if self.expect is None:
            return None
        return "answer" if self.expect else "deflect"


class LabelledSentence(BaseModel):
    """A sentence of a draft, and the verdict that it should get. Other keys are the labeller's own notes."""

    text: str = Field(pattern=r"\S")
    label: Label
    source: str | None = None  # the name of the file that it is about, without its folder or ending
    evidence: str | None = None  # a piece of the line that backs it


class LabelledDraft(BaseModel):
    """An answer that a model might have written to a question."""

    model_config = ConfigDict(extra="forbid")
    question: str = Field(pattern=r"\S", max_length=MAX_QUESTION_CHARS)
    locale: str
    sentences: list[LabelledSentence] = Field(min_length=1)


_Row = TypeVar("_Row", Case, LabelledDraft)


def is_drafts_file(path: Path) -> bool:
    """Return whether a file's first row is a labelled draft, and not a question. Raises SetupError."""
    return '"sentences"' in next(filter(str.strip, _read_lines(path)), "").replace('\\"', "")


def read_cases(path: Path) -> list[Case]:
    """Return the questions in a file. Raises SetupError, naming the first bad line."""
    return _read_rows(path, Case)


def read_drafts(path: Path) -> list[LabelledDraft]:
    """Return the labelled drafts in a file. Raises SetupError, naming the first bad line."""
    return _read_rows(path, LabelledDraft)


def _read_lines(path: Path) -> list[str]:
    if not path.is_file():
        raise SetupError(f'{path} does not exist. Write one question a line, like {{"question": "…", "locale": "en"}}.')
    try:
        return read_text(path).split("\n")
    except Unreadable as error:
        raise SetupError(f"{path}: {error}") from None


def _read_rows(path: Path, shape: type[_Row]) -> list[_Row]:
    rows = []
    for number, line in enumerate(_read_lines(path), 1):
        if not line.strip():
            continue
        try:
            rows.append(shape.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            if first["type"] == "extra_forbidden":
                close = difflib.get_close_matches(key, shape.model_fields, 1)
                fix = f"Did you mean {close[0]}?" if close else "Remove it."
                raise SetupError(f"{path}:{number}: there is no key called {key}. {fix}") from None
            raise SetupError(f"{path}:{number}: {key or 'not a JSON object'}: {first['msg']}. Fix that line.") from None
    if not rows:
        raise SetupError(f"{path} holds no questions. Write one a line.")
    return rows
