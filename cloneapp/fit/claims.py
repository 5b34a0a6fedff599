"""Checks a model's evidence for a requirement: by code, word for word, and then by the checker."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel

from cloneapp.answering.checker import Checker, Line, Writing
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import strip_markdown
from cloneapp.fit.statements import Statement, describe_kind, split_statements
from cloneapp.languages.folding import fold
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance
from cloneapp.llm.response import ANY_CASE

Verdict = Literal["shown", "partly", "none"]
_LONGEST_QUOTATION = 1000
_FEWEST_WORDS, _FEWEST_CHARACTERS = 2, 5  # of a quotation that is only a part of a statement
_CLAIMS = {
    "shown": "I have what this job asks for: {requirement}. These words of mine show it: “{quotation}”",
    "partly": (
        "I have done or studied at least a part of this, or the same at a lower level: {requirement}. "
        "These words of mine show it: “{quotation}”"
    ),
}


# What the model says of one requirement. A docstring here would be sent to it, as part of the schema.
class Claim(BaseModel):
    requirement: int
    verdict: Annotated[Verdict, ANY_CASE]
    passage: int
    quotation: str
    basis: Annotated[Literal["did", "studied", "wish", "denial", "other"], ANY_CASE]


@dataclass(frozen=True)
class Finding:
    """A verdict, and the whole statements that were quoted for it. With "none", they are a wish or a denial."""

    verdict: Verdict
    quoted: Statement | None = None

    @property
    def is_positive(self) -> bool:
        return self.verdict != "none"


def verify_quotation(claim: Claim, requirement: str, passage: Passage | None) -> Finding:
    """Return the verdict, lowered where the quotation is not the owner's or the model's own `basis` contradicts it."""
    text = _expand_quotation(claim.quotation, requirement, passage) if passage else ""
    if not passage or not text or claim.basis == "other":
        return Finding("none")
    quoted = Statement(text, passage)
    if claim.basis in ("wish", "denial"):
        return Finding("none", quoted)
    if claim.verdict == "none":
        return Finding("none")
    return Finding("partly" if claim.basis == "studied" else claim.verdict, quoted)


def check_findings(
    findings: Mapping[str, Finding], career: Sequence[Passage], model: Model, model_name: str, allowance: Allowance
) -> dict[str, Finding]:
    """Put every "shown" and "partly" to the checker in one call, and lower those it rejects. Raises ModelFailed."""
    positive = {asked: found.quoted for asked, found in findings.items() if found.is_positive and found.quoted}
    if not positive:
        return dict(findings)
    others = [passage for passage in dict.fromkeys(one.passage for one in positive.values()) if passage not in career]
    checker = Checker(model, model_name, list(map(_make_writing, career)), list(map(_make_writing, others)))
    sentences = [
        _CLAIMS[findings[asked].verdict].format(requirement=asked.rstrip(".。"), quotation=quoted.text)
        for asked, quoted in positive.items()
    ]
    verdicts = checker.check(sentences, allowance, {"question": "Which of the job's requirements do you meet?"})
    rejected = [asked for asked, verdict in zip(positive, verdicts, strict=True) if verdict.label != "supported"]
    return {**findings, **dict.fromkeys(rejected, Finding("none"))}


def _make_writing(passage: Passage) -> Writing:
    """Return the passage in the form that the checker takes."""
    lines = [Line(statement.text, passage) for statement in split_statements(passage)]
    return Writing(describe_kind(passage), passage.label, lines, str(passage.document.date or ""))


def _expand_quotation(quotation: str, requirement: str, passage: Passage) -> str:
    """Return the whole statements that a quotation overlaps, or "" if it is not there word for word or is too short."""
    statements = [statement.text for statement in split_statements(passage)]
    keys = [_delimit_words(statement) for statement in statements]
    quotation = quotation[:_LONGEST_QUOTATION]
    wanted = next(
        (key for key in (_delimit_words(quotation), _delimit_words(strip_markdown(quotation))) if key in "".join(keys)),
        "",
    )
    is_long_enough = wanted.count("<") >= _FEWEST_WORDS and len(re.sub("[<>]", "", wanted)) >= _FEWEST_CHARACTERS
    if wanted in keys:
        return statements[keys.index(wanted)] if wanted else ""
    names_what_is_asked = len(wanted) > len("<I>") and wanted in _delimit_words(requirement)
    if not is_long_enough and not names_what_is_asked:
        return ""
    start = "".join(keys).index(wanted)
    end = start + len(wanted)
    held, position = [], 0
    for statement, key in zip(statements, keys, strict=True):
        if position < end and position + len(key) > start:
            held.append(statement)
        position += len(key)
    return " ".join(held)


def _delimit_words(text: str) -> str:
    """Return the text's words, each between angle brackets, so that `<java>` is not found in `<javascript>`."""
    return "".join(f"<{word}>" for word in re.findall(r"[a-z0-9+#]+|[^\W_]", fold(text)))
