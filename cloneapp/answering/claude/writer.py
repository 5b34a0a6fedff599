"""The writer that words answers with Claude."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing

from pydantic import BaseModel

from cloneapp.answering.claude.prompt import Prompt
from cloneapp.answering.events import Draft, Outcome
from cloneapp.answering.review.sieve import Sieve
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, ModelFailed, OutOfTokens, Pulse, task
from cloneapp.resources import prompt_text
from cloneapp.settings import Settings

_REVIEW_TOKENS = 3000  # nearly all of it is room for thinking
_MARKERS: dict[str, Outcome] = {"DEFLECT": "deflect", "REDIRECT": "redirect", "REFUSE": "refuse"}
_MARKER = rf"\[\[? (?P<marker>(?i:{'|'.join(_MARKERS)})) \]\]? (?!\()"
_UNFINISHED_MARKER = r"\[\[? (?:[A-Za-z]{1,8} \]{0,2})?"


class _Check(BaseModel):
    supported: bool
    problem: str


def write(prompt: Prompt, model: Model, allowance: Allowance) -> Draft:
    """Claude's draft. Its request is sent when the first piece is read, and that piece is empty."""

    def take_marker(marker: re.Match[str]) -> str:
        draft.outcome = _MARKERS[marker["marker"].upper()]
        return ""

    def pieces() -> Iterator[str]:
        sieve = Sieve(_MARKER, _UNFINISHED_MARKER, take_marker)
        has_written = False
        try:
            with closing(model.stream(prompt.request, allowance)) as stream:
                for piece in stream:
                    has_written = has_written or bool(piece.strip())
                    yield sieve.feed(piece)
        except OutOfTokens:
            if not has_written:
                raise ModelFailed("max_tokens was used up by thinking; raise it, or lower effort") from None
            draft.cut_short = True
        yield "" if draft.cut_short else sieve.feed("", last=True)

    draft = Draft("claude", pieces(), prompt.offered, prompt.context)
    return draft


def check_claims(
    text: str, context: str, settings: Settings, model: Model, allowance: Allowance
) -> Generator[Pulse, None, bool]:
    """The second call of `strict_review`: whether `context` supports every claim in `text`."""
    material = {"writing": context, "draft": text}
    request = task("review", settings.model, _REVIEW_TOKENS, prompt_text("strict_review"), material, settings.effort)
    return (yield from model.structured(request, _Check, allowance)).supported
