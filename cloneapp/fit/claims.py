"""Checks a model's evidence for a requirement against the owner's own words."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel

from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import own_sentences, plain
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import Phrases
from cloneapp.llm.replies import ANY_CASE

Verdict = Literal["shown", "partly", "none"]
_LONGEST_QUOTATION = 1000


# What the model says of one requirement. A docstring here would be sent to it, as part of the schema.
class Claim(BaseModel):
    requirement: int
    verdict: Annotated[Verdict, ANY_CASE]
    passage: int
    quotation: str
    basis: Annotated[Literal["did", "studied", "wish", "denial", "other"], ANY_CASE]


@dataclass(frozen=True)
class Finding:
    """What a row shows for its requirement."""

    verdict: Verdict | None  # None when no model has judged
    quotation: str = ""
    passage: Passage | None = None


def check_claim(claim: Claim, passage: Passage | None, phrases: Phrases) -> Finding:
    """The verdict, lowered where the passage does not bear it out, and the whole sentences that were quoted."""
    if claim.verdict == "none" or claim.basis not in ("did", "studied") or not passage:
        return Finding("none")
    quotation = _sentences_holding(claim.quotation, passage)
    if not quotation or not is_evidence(quotation, passage, phrases):
        return Finding("none")
    document = passage.document
    about = " ".join((passage.label, *document.tags, *document.categories, document.excerpt, quotation))
    studied = claim.basis == "studied" or phrases.found("study", about.replace("-", " "))
    return Finding("partly" if studied else claim.verdict, quotation, passage)


def is_evidence(quotation: str, passage: Passage, phrases: Phrases) -> bool:
    """False for a wish, a denial, and what the persona says that it is looking for."""
    if passage.document.kind == "persona" and phrases.topics["seeking"].label.search(fold(passage.section.heading)):
        return False
    return not phrases.found("wish", quotation) and not phrases.found("denial", quotation)


def _sentences_holding(quotation: str, passage: Passage) -> str:
    """The passage's own sentences that a quotation overlaps, or "" when it is not there word for word."""
    sentences = own_sentences(passage.text)
    keys = [_words(sentence) for sentence in sentences]
    wanted = _words(plain(quotation[:_LONGEST_QUOTATION]))
    if not wanted or wanted not in "".join(keys):
        return ""
    start = "".join(keys).index(wanted)
    end = start + len(wanted)
    held, position = [], 0
    for sentence, key in zip(sentences, keys, strict=True):
        if position < end and position + len(key) > start:
            held.append(sentence)
        position += len(key)
    return " ".join(held)


def _words(text: str) -> str:
    """The text's words, each between angle brackets, so that `<java>` is not found in `<javascript>`."""
    return "".join(f"<{word}>" for word in re.findall(r"[a-z0-9+#]+|[^\W_]", fold(text)))
