"""What the owner decided in a rehearsal, as kept in `content/rehearsal/{locale}.toml`."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from cloneapp import SetupError
from cloneapp.settings import read_toml


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Evidence(_Table):
    """A section that a reply cites or shows, with the lines of it that it uses."""

    path: str
    heading: str = ""
    anchor: str = ""
    quote: str = ""


class KeptReply(_Table):
    """A reply that outlives its question, with what tells whether the writing has changed since."""

    question: str
    answer: str  # Markdown, in which `[n]` is the nth source
    language: str = ""  # if it is not the file's
    actions: tuple[str, ...] = ()  # the addresses that it hands over
    version: str = ""  # of the persona and of all that it cites
    context: str = ""  # a version of what it may have used without quoting it
    uses_whole_site: bool = False  # as a list of posts does, or an answer that was not checked
    related_answers: tuple[str, ...] = ()  # a version of each written answer that there was on its subject
    sources: tuple[Evidence, ...] = ()


class Decisions(_Table):
    """One language's file."""

    questions: tuple[str, ...] = ()  # the owner's own, to rehearse
    declined: tuple[str, ...] = ()
    approved: tuple[KeptReply, ...] = ()


def name_decisions_file(locale: str) -> str:
    return f"content/rehearsal/{locale}.toml"


def read_decisions(path: Path) -> Decisions:
    """Read one file. Raise SetupError with the fix."""
    try:
        return Decisions.model_validate(read_toml(path))
    except ValidationError as error:
        first = error.errors()[0]
        where = " ".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        raise SetupError(f"{where}: {first['msg']}. Fix or remove it.") from None
