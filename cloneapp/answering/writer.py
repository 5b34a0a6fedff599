"""Has Claude write an answer: write, split into sentences, clean, and keep those that the writing supports."""

import re
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from cloneapp.answering import figures
from cloneapp.answering.assembly import Answer
from cloneapp.answering.checker import Checker, Verdict
from cloneapp.answering.cleaning import Cleaner, Leak, Sentence
from cloneapp.answering.events import Done, Event, Outcome, Progress, Question
from cloneapp.answering.journal import Journal
from cloneapp.answering.prompt import Prompt, canary
from cloneapp.answering.reading import Reading
from cloneapp.answering.sentences import SentenceSplitter, Unit
from cloneapp.background import LATER_SENTENCES
from cloneapp.corpus.snapshot import Corpus
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, ModelFailed, ModelRefused, NotAffordable, OutOfTokens
from cloneapp.llm.spending import Estimate
from cloneapp.settings import Settings

RESERVED_CHECKS = 2  # together with the answer; each further one is reserved when it is needed
_CHECKED_BYTES = 4000  # of sentences, in a reserved check
_PREVIOUS_TURN_CHARS = 1000
_MARKERS: dict[str, Outcome] = {"DEFLECT": "deflect", "REDIRECT": "redirect", "REFUSE": "refuse"}
_MARKER = re.compile(rf"\[\[?({'|'.join(_MARKERS)})\]\]?(?!\() *", re.I)
_ENDS_A_SENTENCE = re.compile(r"(?<![\d.])[.!?。！？]\s*$")


class NothingToShow(Exception):
    """Claude's draft gave no answer, so another reply must take its place."""

    def __init__(self, outcome: Outcome, *, was_shown: bool = False) -> None:
        super().__init__()
        self.outcome = outcome  # `error` if a call went wrong, or else what Claude made of the question
        self.was_shown = was_shown  # some words are on screen, and must be replaced


def make_checker(prompt: Prompt, model: Model, settings: Settings) -> Checker | None:
    """Return a checker over all the writing in a prompt, or None if the owner has turned the check off."""
    return Checker(model, settings.checker_model, *prompt.writing) if settings.strict_review else None


def estimate_checks(checker: Checker | None, question: Question) -> list[Estimate]:
    """Return the checks that are reserved together with an answer."""
    if not checker:
        return []
    context_bytes = len(str(_describe_question(question)).encode())
    return [checker.estimate(context_bytes + _CHECKED_BYTES)] * RESERVED_CHECKS


class Draft:
    """An answer that Claude is writing. Its text gathers unread until it is streamed or closed."""

    def __init__(self, prompt: Prompt, question: Question, corpus: Corpus, model: Model, allowance: Allowance) -> None:
        """Reserve the answer and its first checks, and send the request. Raise ModelFailed."""
        self.prompt, self._question, self._corpus, self._allowance = prompt, question, corpus, allowance
        self._checker = make_checker(prompt, model, corpus.settings)
        self._cleaner = Cleaner(corpus, prompt.offered, canary(corpus.settings), asked=question.text)
        self._outcome: Outcome = "answer"
        self._kept: list[str] = []
        self._has_support = self._is_cut_short = self._is_checking = False
        self._checking_seconds = 0.0
        model.set_aside([model.estimate(prompt.request), *estimate_checks(self._checker, question)], allowance)
        self._call = model.start(prompt.request, allowance)

    def close(self) -> None:
        """Close the request if it is still open, pay for it, and give back the checks that were not needed."""
        self._call.close()
        self._allowance.spending.release_unused()

    def stream(self, reading: Reading, journal: Journal) -> Generator[Event, None, Done]:
        """Yield each run of sentences once it has passed, and return how the answer ended. Raise NothingToShow."""
        answer = Answer(self.prompt, self._corpus, reading.locale)
        try:
            yield from self._write(answer, journal)
        except Leak:
            journal.note_cause("the model began to repeat its instructions")
            raise NothingToShow("refuse", was_shown=answer.was_shown) from None
        except ModelFailed as error:
            journal.note(error, step="the check" if self._is_checking else "")
            if not answer.was_shown or isinstance(error, ModelRefused):
                outcome: Outcome = "deflect" if isinstance(error, NotAffordable) else "error"
                raise NothingToShow(outcome, was_shown=answer.was_shown) from None
            self._outcome, self._is_cut_short = "error", True
        finally:
            self.close()

        if journal.withheld and not self._has_support:
            raise NothingToShow(self._outcome, was_shown=answer.was_shown)
        if not answer.text and self._outcome == "answer":
            journal.note(ModelFailed("the model wrote no whole sentence"))
            raise NothingToShow("error")
        if not answer.text:
            raise NothingToShow(self._outcome)
        if rest := answer.take_unshown(self._outcome):
            yield rest

        unverified = () if self._checker else figures.find_unverified(answer.text, self.prompt.context)
        yield journal.stage("answer", journal.lap() - self._checking_seconds, writer="claude")
        yield journal.stage("review", self._checking_seconds, removed=self._cleaner.removed, unverified=unverified)
        return replace(
            reading.reply(self._outcome, answer.text.rstrip(), writer="claude"),
            sources=answer.sources,
            links=frozenset(answer.links),
            actions=tuple(answer.actions),
            cut_short=self._is_cut_short,
            unverified=unverified,
        )

    def _write(self, answer: Answer, journal: Journal) -> Iterator[Event]:
        """Check whatever is complete whenever the checker is free, while the writer goes on."""
        yield Progress("writing", self.prompt.titles)
        for units in self._read_units():
            sentences = [self._cleaner.clean(self._take_marker(unit)) for unit in units]
            claims = [sentence.claim for sentence in sentences if sentence.claim]
            if self._checker and claims and not answer.text:
                yield Progress("checking", self.prompt.titles)
            self._keep_supported(sentences, self._judge(claims, journal), answer, journal)
            # A deflection waits for its end: "I can't find that" must not stand above the reader's passages.
            if self._outcome == "answer" and (text := answer.take_unshown(self._outcome)):
                yield text
                LATER_SENTENCES.wait()

    def _read_units(self) -> Iterator[list[Unit]]:
        """Yield the units that have been completed each time. One that the reply broke off in is dropped."""
        splitter = SentenceSplitter()
        has_written = False
        try:
            while text := self._call.read():
                has_written = has_written or bool(text.strip())
                if units := splitter.feed(text) + (splitter.flush() if self._call.is_whole else []):
                    yield units
        except ModelFailed as error:
            rest = [unit for unit in splitter.flush() if not unit.is_block and _ENDS_A_SENTENCE.search(unit.text)]
            if rest and not isinstance(error, ModelRefused):
                yield rest
            if not isinstance(error, OutOfTokens):
                raise
            if not has_written:
                raise ModelFailed("max_tokens was used up by thinking; raise it, or lower effort") from None
            self._is_cut_short = True
        if units := splitter.flush():
            yield units

    def _take_marker(self, unit: Unit) -> Unit:
        """Remove a marker such as `[[DEFLECT]]`, which sets the outcome."""
        if marker := _MARKER.search(unit.text):
            self._outcome = _MARKERS[marker[1].upper()]
        return replace(unit, text=_MARKER.sub("", unit.text))

    def _judge(self, claims: Sequence[str], journal: Journal) -> Sequence[Verdict | None]:
        """Return a verdict for each claim, or None for each when the check is off. Raise ModelFailed."""
        if not self._checker or not claims:
            return [None] * len(claims)
        context = {**_describe_question(self._question), "shown": self._kept, "dropped": journal.withheld}
        started, self._is_checking = time.perf_counter(), True
        verdicts = self._checker.check(claims, self._allowance, context)
        self._checking_seconds += time.perf_counter() - started
        self._is_checking = False
        return verdicts

    def _keep_supported(
        self, sentences: Sequence[Sentence], verdicts: Sequence[Verdict | None], answer: Answer, journal: Journal
    ) -> None:
        remaining = iter(verdicts)
        for sentence in sentences:
            if not sentence.claim:  # only a marker or a citation
                answer.skip(sentence)
                continue
            verdict = next(remaining)
            if verdict and verdict.label == "unsupported":
                journal.withheld.append(sentence.claim)
                answer.skip(sentence)
                continue
            self._kept.append(sentence.claim)
            self._has_support |= not verdict or verdict.label == "supported"
            answer.add(sentence, verdict.lines if verdict else None)


def _describe_question(question: Question) -> dict[str, object]:
    """Return what the checker needs to understand an answer's sentences."""
    described: dict[str, object] = {"question": question.text}
    for turn in question.history[-1:]:
        previous = {"question": turn.question[:_PREVIOUS_TURN_CHARS], "answer": turn.answer[:_PREVIOUS_TURN_CHARS]}
        described["previous_turn"] = previous
    return described
