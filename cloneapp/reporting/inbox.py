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
from cloneapp.markup import INLINE_CODE, open_fence, scan_lines
from cloneapp.retrieval.search import Index
from cloneapp.settings import Settings
from cloneapp.store import questions
from cloneapp.store.questions import Record

_MOST_READ = 1000
_ALIKE = 0.6
_OPENER = re.compile(rf"(?P<code>{INLINE_CODE})|<(?=[\w!/%])(?!https?:)|\{{|%(?=%)|^:(?=::)|^!(?=!!)")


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
    """Nothing in the answer may run on into the next one: no heading, open fence or open comment."""
    lines = [
        line if in_code else re.sub(r"^( *)(?=#|[-=]+ *$)", r"\1\\", _as_prose(line))
        for line, in_code in scan_lines(answer.strip())
    ]
    heading = _as_prose(" ".join(question.split()))
    text = "\n".join([f"## {heading}", "", *lines, open_fence(answer)]).rstrip()
    _append(settings.content / "answers" / f"{locale}.md", f"{text}\n\n")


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
