"""Of two written answers to one question, the later is a correction, and the earlier is withdrawn."""

import re
from collections.abc import Mapping

from cloneapp.corpus.sections import Heading, headings
from cloneapp.languages.folding import fold

Wordings = Mapping[str, tuple[str, ...]]  # by the anchor of a question's heading


def apply_corrections(body: str, wordings: Wordings) -> tuple[str, Wordings]:
    """Return a cleaned file of answers with only the last answer to each question, which gets all their wordings."""
    questions = _questions(body)
    latest = {_key(question): question for question in questions}
    if len(latest) == len(questions):
        return body, wordings
    lines = body.split("\n")
    kept = lines[: questions[0].line]
    merged: dict[str, tuple[str, ...]] = {}
    for question, end in zip(questions, [*(later.line for later in questions[1:]), len(lines)], strict=True):
        key = _key(question)
        merged[key] = (*merged.get(key, ()), *wordings.get(question.anchor, ()))
        if latest[key] is question:
            kept += lines[question.line : end]
    corrected = "\n".join(kept)
    return corrected, {question.anchor: merged.get(_key(question), ()) for question in _questions(corrected)}


def _questions(body: str) -> list[Heading]:
    return [heading for heading in headings(body) if heading.level == 2]


def _key(question: Heading) -> str:
    """Return the question without its case, spacing or sentence punctuation. "C++" and "C#" stay apart."""
    return re.sub(r"[\s?!.,。、¿]", "", fold(question.text))
