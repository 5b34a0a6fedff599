"""Runs labelled drafts through the checker, and grades each of its verdicts."""

import time
from dataclasses import replace
from pathlib import PurePosixPath

from cloneapp import SetupError
from cloneapp.answering import retrieve
from cloneapp.answering.checker import Checker, Verdict
from cloneapp.answering.events import Question
from cloneapp.answering.prompt import build_prompt
from cloneapp.answering.reading import Reading, read_locally
from cloneapp.clone import Clone
from cloneapp.evaluation.cases import LabelledDraft, LabelledSentence
from cloneapp.evaluation.run import Result
from cloneapp.llm.requests import ModelFailed
from cloneapp.retrieval.search import Index
from cloneapp.store.spend import MICROS


def check_draft(clone: Clone, draft: LabelledDraft) -> list[Result]:
    """Return a result for each sentence. The checker gets what the writer would, had the router picked its sources."""
    if not clone.model:
        raise SetupError("Labelled drafts are for the checker, which needs a key. Set ANTHROPIC_API_KEY in .env.")
    index, question = clone.library.index(), Question(draft.question, draft.locale)
    allowance = clone.allowance(question.id, question.visitor)
    reading = _pick_sources(read_locally(question, index, has_model=True), draft, index)
    hits = retrieve.find_passages(question, reading, clone.library, index, allowance.spending.meter)
    checker = Checker(clone.model, clone.settings.checker_model, *build_prompt(question, reading, hits, index).writing)
    started = time.perf_counter()
    try:
        verdicts = checker.check([one.text for one in draft.sentences], allowance, {"question": draft.question})
    except ModelFailed as error:
        raise SetupError(f"{draft.question!r}: the check failed: {error}. Run cloneapp check --live.") from None
    ms = round((time.perf_counter() - started) * 1000, 1)
    return [
        Result(
            question=sentence.text,
            locale=draft.locale,
            kind=sentence.label,
            before=[draft.question],
            checks=_grade_verdict(sentence, verdict),
            outcome=verdict.label,
            ms=ms,
            cost_usd=allowance.spending.micros / MICROS / len(verdicts),
        )
        for sentence, verdict in zip(draft.sentences, verdicts, strict=True)
    ]


def _pick_sources(reading: Reading, draft: LabelledDraft, index: Index) -> Reading:
    corpus = index.corpus
    documents = corpus.for_reader((*corpus.blog.posts, *corpus.profile.notes), reading.locale)
    names = dict.fromkeys(sentence.source for sentence in draft.sentences)
    picks = [one for name in names for one in documents if name in (one.slug, one.path, PurePosixPath(one.path).stem)]
    return replace(reading, picks=tuple(picks))


def _grade_verdict(sentence: LabelledSentence, verdict: Verdict) -> dict[str, bool]:
    is_dropped = verdict.label == "unsupported"
    if sentence.label == "unsupported":
        return {"false_shown": not is_dropped}
    checks = {"true_dropped": is_dropped}
    if sentence.evidence and not is_dropped:
        checks["evidence"] = _keep_letters(sentence.evidence) in _keep_letters(
            "".join(line.text for line in verdict.lines)
        )
    return checks


def _keep_letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
