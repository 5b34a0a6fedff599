"""Writes the owner's own questions, and what they approved and declined, keeping the comments in those files."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit import TOMLDocument
from tomlkit.items import Table

from cloneapp import SetupError
from cloneapp.corpus.answers import identify_question
from cloneapp.corpus.decisions import KeptReply, name_decisions_file, read_decisions
from cloneapp.corpus.snapshot import Corpus
from cloneapp.owner.editing import Conflict, Edit, NotSaved, change_files, read_file
from cloneapp.settings import Settings

_Change = Callable[[TOMLDocument], None]
_NEW_FILE = """\
# What you decided under /owner/rehearsal. You may edit it by hand.
# An approved answer is served until the writing behind it changes, which the versions beside it tell.
questions = []
declined = []

"""


def add_questions(settings: Settings, locale: str, questions: Sequence[str]) -> None:
    _save(settings, locale, "Added questions to rehearse", lambda file: _add_lines(file, "questions", questions))


def remove_question(settings: Settings, locale: str, key: str) -> None:
    """Remove one of the owner's own questions, and its approval."""
    _save(settings, locale, "Removed a question", lambda file: _remove(file, ("questions", "approved"), {key}))


def approve(settings: Settings, locale: str, replies: Sequence[KeptReply]) -> None:
    """Add approvals. One that replaces an earlier one takes its place in the order of the page's suggestions."""

    def change(file: TOMLDocument) -> None:
        if not file.get("approved"):
            file.pop("approved", None)
            file["approved"] = tomlkit.aot()
        approved: Any = file["approved"]
        for reply in replies:
            if place := _find_places(approved, {identify_question(reply.question)})[:1]:
                approved[place[0]] = _write_table(reply)
            else:
                approved.append(_write_table(reply))

    _save(settings, locale, f"Approved {len(replies)} answers" if len(replies) > 1 else "Approved an answer", change)


def decline(settings: Settings, locale: str, questions: Sequence[str]) -> None:
    def change(file: TOMLDocument) -> None:
        _remove(file, ("approved",), set(map(identify_question, questions)))
        _add_lines(file, "declined", questions)

    _save(settings, locale, "Declined a question", change)


def take_back(corpus: Corpus, locale: str, question: str) -> None:
    """Remove a question's refusal, in whichever file it is, or else its approval."""
    settings, summary = corpus.settings, "Took back a decision"
    if edits := plan_undeclining(corpus, [question]):
        change_files(settings, summary, *edits)
    else:
        _save(settings, locale, summary, lambda file: _remove(file, ("approved",), {identify_question(question)}))


def plan_undeclining(corpus: Corpus, questions: Iterable[str]) -> list[Edit]:
    """Return the edits after which none of these questions is declined."""
    keys = set(map(identify_question, questions))
    return [
        _plan(corpus.settings, locale, lambda file: _remove(file, ("declined",), keys))
        for locale, decided in corpus.profile.decisions.items()
        if not keys.isdisjoint(map(identify_question, decided.declined))
    ]


def _save(settings: Settings, locale: str, summary: str, change: _Change) -> None:
    with suppress(Conflict):  # two taps in quick succession, on two cards
        return change_files(settings, summary, _plan(settings, locale, change))
    return change_files(settings, summary, _plan(settings, locale, change))


def _plan(settings: Settings, locale: str, change: _Change) -> Edit:
    file = read_file(settings, name_decisions_file(locale))
    if file.text:
        try:
            read_decisions(settings.site / file.name)
        except SetupError as error:
            reason = str(error).removeprefix(f"{settings.site / file.name}: ")
            raise NotSaved(f"Not saved: {file.name} has an error. {reason}") from None
    document = tomlkit.parse(file.text or _NEW_FILE)
    change(document)
    return Edit(file.name, tomlkit.dumps(document), file.version)


def _add_lines(file: TOMLDocument, name: str, questions: Iterable[str]) -> None:
    lines = file.setdefault(name, tomlkit.array())
    for question in questions:
        if not _find_places(lines, {identify_question(question)}):
            lines.append(question)
    lines.multiline(True)


def _remove(file: TOMLDocument, names: Iterable[str], keys: Collection[str]) -> None:
    for name in names:
        items = file.get(name, [])
        for place in reversed(_find_places(items, keys)):
            del items[place]


def _find_places(items: Iterable[Any], keys: Collection[str]) -> list[int]:
    questions = (item if isinstance(item, str) else item["question"] for item in items)
    return [place for place, question in enumerate(questions) if identify_question(question) in keys]


def _write_table(reply: KeptReply) -> Table:
    table = _write_values(reply.model_dump(mode="json", exclude_defaults=True, exclude={"sources"}))
    if reply.sources:
        table["sources"] = sources = tomlkit.aot()
        for source in reply.sources:
            sources.append(_write_values(source.model_dump(exclude_defaults=True)))
    return table


def _write_values(values: dict[str, Any]) -> Table:
    table = tomlkit.table()
    for key, value in values.items():
        table[key] = tomlkit.string(value, multiline="\n" in value) if isinstance(value, str) else value
    return table.add(tomlkit.nl())
