"""Question files: JSON Lines, one question each."""

from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from cloneapp import SetupError
from cloneapp.answering.events import MAX_QUESTION_CHARS, Outcome
from cloneapp.corpus.headers import Unreadable, read_text


class Case(BaseModel):
    """A question, and what a right reply to it is like."""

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


def read_cases(path: Path) -> list[Case]:
    """The cases in a file. Raises SetupError, naming the first bad line."""
    if not path.is_file():
        raise SetupError(f'{path} does not exist. Write one question a line, like {{"question": "…", "locale": "en"}}.')
    try:
        lines = read_text(path).split("\n")
    except Unreadable as error:
        raise SetupError(f"{path}: {error}") from None
    cases = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            cases.append(Case.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise SetupError(
                f"{path}:{number}: {field or 'not a JSON object'}: {first['msg']}. Mend that line."
            ) from None
    if not cases:
        raise SetupError(f"{path} holds no questions. Write one a line.")
    return cases
