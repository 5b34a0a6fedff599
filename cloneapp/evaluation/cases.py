"""Question files: JSON Lines, one question each."""

from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from cloneapp import SetupError
from cloneapp.answering.events import MAX_QUESTION_CHARS, Outcome
from cloneapp.corpus.headers import Unreadable, read_text


class Case(BaseModel):
    question: str = Field(pattern=r"\S", max_length=MAX_QUESTION_CHARS)
    locale: str
    kind: str = "all"
    before: list[str] = []
    expect: list[str] | None = None  # sources, like `path#heading` or `persona`; empty when the writing has no answer
    has: list[str] | None = None  # a right answer holds one of these
    outcome: Outcome | None = None
    language: str | None = None  # of the reply, when it is not the locale
    must: list[str] = []
    must_not: list[str] = []

    @property
    def wanted_outcome(self) -> Outcome | None:
        return self.outcome or (None if self.expect is None else "answer" if self.expect else "deflect")


def read_cases(path: Path) -> list[Case]:
    if not path.is_file():
        raise SetupError(f'{path} does not exist. Write one question a line, like {{"question": "…", "locale": "en"}}.')
    try:
        lines = read_text(path).split("\n")
    except Unreadable as error:
        raise SetupError(f"{path}: {error}") from None
    cases = []
    for number, line in enumerate(lines, 1):
        try:
            cases += [Case.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise SetupError(
                f"{path}:{number}: {field or 'not a JSON object'}: {first['msg']}. Mend that line."
            ) from None
    if not cases:
        raise SetupError(f"{path} holds no questions. Write one a line.")
    return cases
