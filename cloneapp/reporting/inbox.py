"""The questions that the clone could not answer well, and the owner's answers to them."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from cloneapp.answering.events import Question
from cloneapp.answering.triage import local
from cloneapp.background import offload
from cloneapp.clone import Clone
from cloneapp.corpus import headers
from cloneapp.corpus.profile import why_left_out
from cloneapp.corpus.prose import clean
from cloneapp.corpus.sections import headings
from cloneapp.markup import INLINE_CODE, close_fences, open_fence, scan_lines
from cloneapp.retrieval.search import Index
from cloneapp.settings import Settings
from cloneapp.store import questions
from cloneapp.store.questions import Record

_MOST_READ = 1000
_ALIKE = 0.6
_OPENER = re.compile(rf"(?P<code>{INLINE_CODE})|<(?=[\w!/%])(?!https?:)|\{{|%(?=%)|^:(?=:)|^!(?=!!)|^/(?=//)")


class AnswerRefused(Exception):
    """The clone would never read the answer. The message says why, and what to do."""


@dataclass(frozen=True)
class Group:
    records: list[Record]  # newest first

    @property
    def latest(self) -> Record:
        return self.records[0]

    @property
    def wordings(self) -> list[str]:
        return list(dict.fromkeys(record.question for record in self.records))

    @property
    def reasons(self) -> list[str]:
        found = {
            "deflected": any(record.outcome == "deflect" for record in self.records),
            "unverified": any(record.unverified for record in self.records),
            "thumbed down": any(record.thumb < 0 for record in self.records),
        }
        return [reason for reason, applies in found.items() if applies]


def inbox(clone: Clone) -> list[Group]:
    """Similar questions together, the most asked first."""
    index, records = clone.library.index(), questions.needing_an_answer(clone.store, _MOST_READ)
    return offload(lambda: _grouped(records, index))


def _grouped(records: list[Record], index: Index) -> list[Group]:
    groups: list[tuple[frozenset[str], Group]] = []
    for record in records:
        subject = _subject(record, index)
        group = next((g for other, g in groups if len(subject & other) >= _ALIKE * len(subject | other)), None)
        if group:
            group.records.append(record)
        else:
            groups.append((subject, Group([record])))
    return sorted((group for _, group in groups), key=lambda group: -len(group.records))


def _subject(record: Record, index: Index) -> frozenset[str]:
    locale = record.locale if record.locale in index.corpus.locales else index.corpus.settings.default_locale
    reading = local.read(Question(record.question[:300], locale), index, has_model=True)
    subject = set(reading.topics) if reading.asks_only_topics else {min(term.spellings) for term in reading.subject}
    return frozenset(f"{locale}:{word}" for word in subject or {record.question.lower()})


def add_answer(settings: Settings, locale: str, question: str, answer: str) -> None:
    """Appends an answer to the locale's answers, unless it is there already.

    Raises `AnswerRefused`, and changes nothing, if the clone would not read it.
    """
    name = f"answers/{locale}.md"
    path = settings.content / name
    try:
        addition = offload(lambda: _addition(path, _entry(question, answer), settings))
    except (headers.Unreadable, AnswerRefused) as error:
        raise AnswerRefused(f"The answer was not added to content/{name}. {error}") from None
    if addition:
        _append(path, addition)


def _entry(question: str, answer: str) -> str:
    """A heading and its answer, with nothing that would run on into the next: no heading, open fence or comment."""
    answer = "\n".join(answer.replace("\0", "").strip().splitlines())
    lines = [
        line if in_code else re.sub(r"^( *+)(?=#|[-=]++ *$)", r"\1\\", _as_prose(line))
        for line, in_code in scan_lines(close_fences(answer))
    ]
    heading = _as_prose(" ".join(question.replace("\0", "").split()))
    return "\n".join([f"## {heading}", "", *lines]).rstrip() + "\n\n"


def _addition(path: Path, entry: str, settings: Settings) -> str:
    """What to append to the file for `entry` to be read: nothing if it is there, and first the end of open code."""
    written = headers.read_text(path) if path.exists() else ""
    header, body = headers.parse(written, bare=False)
    if why_left_out("answer", header, body, settings):
        raise AnswerRefused("The file's header keeps it from the clone. Remove that flag.")
    wanted = clean(entry)
    if "\n" not in wanted or not _is_last_section(wanted, clean(entry * 2)):
        raise AnswerRefused("Some of its markup would hide it, or the next answer. Write it as plain text.")
    if _is_last_section(wanted, clean(body)):
        return ""
    closing_fence = open_fence(body)
    for addition in (f"{closing_fence}\n\n{entry}", f"\n{entry}") if closing_fence else (f"\n{entry}",):
        if written and path.stat().st_size + len(f"\n{addition}".encode()) > headers.MAX_FILE_BYTES:
            raise AnswerRefused("The file would be over 2 MB. Remove some answers from it.")
        if _is_last_section(wanted, clean(f"{body}\n{addition}")):
            return addition if written.strip() and not written.endswith("\n\n") else addition.lstrip("\n")
    raise AnswerRefused("The file ends inside a comment or a hidden block. Close it.")


def _is_last_section(section: str, body: str) -> bool:
    """Whether the cleaned `body` ends with `section`, under a heading that is read as one."""
    line = body.count("\n") - section.count("\n")
    return body.endswith(section) and any(heading.line == line for heading in headings(body))


def _as_prose(line: str) -> str:
    """What would open a tag, a template or a comment is written as an entity."""
    return _OPENER.sub(lambda found: found["code"] or {"<": "&lt;"}.get(found[0], f"&#{ord(found[0])};"), line)


def add_golden(settings: Settings, locale: str, question: str) -> None:
    expect = [f"content/answers/{locale}.md"]
    case = {"question": " ".join(question.split()), "locale": locale, "kind": "inbox", "expect": expect}
    _append(settings.data / "golden.jsonl", json.dumps(case, ensure_ascii=False) + "\n")


def _append(path: Path, text: str) -> None:
    """A full disk leaves the file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        file.seek(0)
        before = file.read()
        data = (b"\n" if before and not before.endswith(b"\n") else b"") + text.encode()
        if file.write(data) != len(data):
            file.truncate(len(before))
            raise OSError(0, "No space left on device")
        os.fsync(file.fileno())
