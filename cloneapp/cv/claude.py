"""Has Claude read the sources into a resume, and has the checker judge each drafted line against their text."""

import base64
import json
import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any
from uuid import uuid4

from pydantic import Field

from cloneapp import SetupError
from cloneapp.answering import checker
from cloneapp.clone import Clone
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.cv.drafting import join_file_texts, require_key
from cloneapp.cv.drafts import FLAG, Draft
from cloneapp.cv.persona import Line, collect_resume_words, join_lines, write_resume
from cloneapp.cv.resume import Many, Part, Resume, Text
from cloneapp.cv.sources import Source
from cloneapp.languages.folding import fold
from cloneapp.languages.identify import KNOWN_CODES, detect_language, parse_language_code
from cloneapp.llm.budget import OWNER
from cloneapp.llm.requests import Allowance, ModelFailed, NotAffordable, Request
from cloneapp.resources import read_prompt
from cloneapp.settings import Settings
from cloneapp.store.spend import MICROS

MAX_SOURCE_TOKENS = 45_000
MAX_PDF_BYTES = 22_000_000  # the service takes 32 MB, in base64
_SECONDS = 600  # for the reading, and again for the check
_MAX_TOKENS = 64_000
_SPARE_TOKENS = 8000  # for thinking, and for the JSON around the owner's words
_TOKENS_A_SCANNED_PAGE = 3000
_LINES_A_CHECK = 40
_QUESTION = "What does your CV say? Each sentence is a line of it, after the label or the heading that it stands under."
_ADDRESS = re.compile(r"(?<=://)\S+|\S+@\S+")


class _Preamble(Part):
    transcript: Many[Text] = Field(default_factory=list)
    language: Text = ""
    left_out: Many[Text] = Field(default_factory=list)


class _Reading(Resume, _Preamble):
    pass


def draft_with_claude(settings: Settings, sources: Sequence[Source]) -> Draft:
    """Send the sources to Claude, within the budget, and return its checked draft. Raises SetupError.

    Call it only with the owner's consent.
    """
    require_key(settings)
    request = _build_request(settings, sources)
    with closing(Clone(settings.model_copy(update={"deadline_seconds": _SECONDS}))) as clone:
        assert clone.model
        reading_allowance = clone.allowance(uuid4().hex, OWNER)
        try:
            reading = clone.model.structured(request, _Reading, reading_allowance)
        except NotAffordable as error:
            raise SetupError(f"Claude was not asked: {error}. Raise monthly_budget_usd, or do without.") from None
        except ModelFailed as error:
            raise SetupError(f"Claude could not read it: {error}. Try again, or run cloneapp check --live.") from None
        resume = Resume.model_validate({name: getattr(reading, name) for name in Resume.model_fields})
        language = parse_language_code(reading.language, KNOWN_CODES) or detect_language(collect_resume_words(resume))
        language = language or settings.default_locale
        lines = write_resume(resume, language)
        if not any(line.claim for line in lines):
            raise SetupError("Claude found no career in it. Check that you gave the right file.")
        sources, notes = _add_transcript(sources, reading.transcript)
        check_allowance = clone.allowance(uuid4().hex, OWNER)
        supported, failure = _find_supported(clone, sources, lines, check_allowance)
    if failure:
        notes.append(f"The check did not finish: {failure}. The lines that it did not reach are marked UNVERIFIED.")
    cost = (reading_allowance.spending.micros + check_allowance.spending.micros) / MICROS
    written = _keep_letters("\n".join(source.text for source in sources))
    flagged = {line for line in lines if line.claim and not (line in supported and _has_addresses(line, written))}
    name, tagline = (
        text if _keep_letters(text) in written else "" for text in (resume.basics.name, resume.basics.label)
    )
    return Draft(
        language,
        body=join_lines(f"{line.markdown} {FLAG}" if line in flagged else line.markdown for line in lines),
        source_text=join_file_texts(sources),
        name=name,
        tagline=tagline,
        left_out=(*reading.left_out, *(detail for source in sources for detail in source.left_out)),
        notes=(*notes, f"Claude's reading and its check cost ${cost:.2f}."),
    )


def _build_request(settings: Settings, sources: Sequence[Source]) -> Request:
    """Attach each PDF whole, so that its layout and its scans are seen. Other sources go as text."""
    tokens = sum(estimate_tokens(source.text) for source in sources)
    if tokens > MAX_SOURCE_TOKENS or sum(len(source.pdf) for source in sources) > MAX_PDF_BYTES:
        raise SetupError("That is too much for one persona. Give fewer or shorter files, or use --no-pages.")
    material = {
        "sources": [{"name": source.name, "text": source.text} for source in sources if not source.pdf],
        "scans": [source.name for source in sources if source.scanned_pages],
    }
    text = json.dumps(material, ensure_ascii=False)
    documents = [_build_document_block(source) for source in sources if source.pdf]
    message = {"role": "user", "content": [*documents, {"type": "text", "text": text}] if documents else text}
    scanned_pages = sum(source.scanned_pages for source in sources)
    max_tokens = min(3 * tokens + scanned_pages * _TOKENS_A_SCANNED_PAGE + _SPARE_TOKENS, _MAX_TOKENS)
    system = [{"type": "text", "text": read_prompt("profile")}]
    return Request("profile", settings.model, max_tokens, system, [message], effort=settings.effort)


def _build_document_block(source: Source) -> dict[str, Any]:
    data = {"type": "base64", "media_type": "application/pdf", "data": base64.b64encode(source.pdf).decode()}
    return {"type": "document", "title": source.name, "source": data}


def _add_transcript(sources: Sequence[Source], transcript: Sequence[str]) -> tuple[list[Source], list[str]]:
    """Add Claude's transcript to the sources if one is a scan, with a note for the owner."""
    scans = ", ".join(source.name for source in sources if source.scanned_pages)
    if not scans or not transcript:
        return list(sources), []
    note = f"{scans} is a scan, so it was checked only against Claude's own transcript. Compare names and dates."
    return [*sources, Source(scans, "\n".join(transcript))], [note]


def _find_supported(
    clone: Clone, sources: Sequence[Source], lines: Sequence[Line], allowance: Allowance
) -> tuple[set[Line], str]:
    """Return the lines that the sources bear out, and why the check stopped early, if it did."""
    assert clone.model
    writing = [
        checker.Writing("profile", source.name, [checker.Line(row) for row in source.text.split("\n") if row.strip()])
        for source in sources
    ]
    judge = checker.Checker(clone.model, clone.settings.checker_model, writing)
    claims = list(dict.fromkeys(line for line in lines if line.claim))
    supported: set[Line] = set()
    for start in range(0, len(claims), _LINES_A_CHECK):
        batch = claims[start : start + _LINES_A_CHECK]
        try:
            verdicts = judge.check([line.claim for line in batch], allowance, {"question": _QUESTION})
        except ModelFailed as error:
            return supported, str(error)
        supported |= {line for line, verdict in zip(batch, verdicts, strict=True) if verdict.label == "supported"}
    return supported, ""


def _has_addresses(line: Line, written: str) -> bool:
    """Return whether each web or e-mail address in the line is in the sources, whatever the checker says."""
    return all(_keep_letters(address).removeprefix("www") in written for address in _ADDRESS.findall(line.claim))


def _keep_letters(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))
