"""Adds what the owner writes in the inbox to the site's files."""

import errno
import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from cloneapp.background import offload
from cloneapp.corpus import headers
from cloneapp.corpus.profile import why_left_out
from cloneapp.corpus.prose import clean
from cloneapp.corpus.sections import headings, split_sections
from cloneapp.corpus.wordings import read_wordings, wording_line
from cloneapp.markup import INLINE_CODE, close_fences, open_fence, scan_lines
from cloneapp.settings import Settings

# Inline code, which is kept, or a character that opens a tag, a template, a comment or a callout.
_OPENER = re.compile(rf"(?P<code>{INLINE_CODE})|<(?=[\w!/%])(?!https?:)|\{{|%(?=%)|^:(?=:)|^!(?=!!)|^/(?=//)")
_HEADING_OR_UNDERLINE = re.compile(r"^( *+)(?=#|[-=]++ *$)")


class AnswerRefused(Exception):
    """The clone would never read the answer. The message says why, and what to do."""


def add_answer(settings: Settings, locale: str, question: str, answer: str, wordings: Sequence[str] = ()) -> None:
    """Appends an answer to the locale's answers, with the visitors' wordings that it covers, unless they are there.

    Raises `AnswerRefused`, and changes nothing, if the clone would not read it.
    """
    name = f"answers/{locale}.md"
    path = settings.content / name
    try:
        addition = offload(lambda: _addition(path, _entry(question, answer), wordings, settings))
    except (headers.Unreadable, AnswerRefused) as error:
        raise AnswerRefused(f"The answer was not added to content/{name}. {error}") from None
    if addition:
        _append(path, addition)


def _entry(question: str, answer: str) -> str:
    """A heading and its answer, with nothing that would run on into the next: no heading, open fence or comment."""
    answer = "\n".join(answer.replace("\0", "").strip().splitlines())
    lines = [
        line if in_code else _HEADING_OR_UNDERLINE.sub(r"\1\\", _as_prose(line))
        for line, in_code in scan_lines(close_fences(answer))
    ]
    heading = _as_prose(" ".join(question.replace("\0", "").split()))
    return "\n".join([f"## {heading}", "", *lines]).rstrip() + "\n\n"


def _addition(path: Path, entry: str, wordings: Sequence[str], settings: Settings) -> str:
    """What to append to the file for `entry` and its wordings to be read. Empty if they are there."""
    written = headers.read_text(path) if path.exists() else ""
    header, body = headers.parse(written, bare=False)
    if why_left_out("answer", header, body, settings):
        raise AnswerRefused("The file's header keeps it from the clone. Remove that flag.")
    section = clean(entry)
    has_an_answer = "\n" in section
    lets_another_follow = _is_last_section(section, clean(entry + entry))
    if not has_an_answer or not lets_another_follow:
        raise AnswerRefused("Some of its markup would hide it, or the next answer. Write it as plain text.")

    if _is_last_section(section, clean(body)):  # it is published again, perhaps with more wordings
        known = _last_wordings(body)
        new_text = _wording_lines([wording for wording in wordings if wording not in known])
    else:
        new_text = entry + _wording_lines(wordings)
    if not new_text:
        return ""

    addition = _readable_after(body, new_text, section)
    if written and path.stat().st_size + len(f"\n{addition}".encode()) > headers.MAX_FILE_BYTES:
        raise AnswerRefused("The file would be over 2 MB. Remove some answers from it.")
    needs_no_blank_line = not written.strip() or written.endswith("\n\n")
    return addition.lstrip("\n") if needs_no_blank_line else addition


def _wording_lines(wordings: Sequence[str]) -> str:
    return "\n".join(map(wording_line, wordings)) + "\n\n" if wordings else ""


def _readable_after(body: str, new_text: str, section: str) -> str:
    """`new_text`, led by whatever makes the body then end with `section`. Raises AnswerRefused if nothing does."""
    additions = [f"\n{new_text}"]
    if closing_fence := open_fence(body):  # unless the code is in a list or a quotation, which a heading ends
        additions.insert(0, f"{closing_fence}\n\n{new_text}")
    for addition in additions:
        if _is_last_section(section, clean(f"{body}\n{addition}")):
            return addition
    raise AnswerRefused("The file ends inside a comment or a hidden block. Close it.")


def _last_wordings(body: str) -> tuple[str, ...]:
    *_, last = split_sections(clean(body), sys.maxsize, 0)
    return read_wordings(body).get(last.anchor, ())


def _is_last_section(section: str, body: str) -> bool:
    """Whether the cleaned `body` ends with `section`, under a heading that is read as one."""
    line = body.count("\n") - section.count("\n")
    return body.endswith(section) and any(heading.line == line for heading in headings(body))


def _as_prose(line: str) -> str:
    """The line, with what would open a tag, a template or a comment written as an entity."""

    def escaped(found: re.Match[str]) -> str:
        if found["code"]:
            return found["code"]
        return "&lt;" if found[0] == "<" else f"&#{ord(found[0])};"

    return _OPENER.sub(escaped, line)


def add_golden(settings: Settings, locale: str, question: str) -> None:
    """Appends a question to those that `cloneapp eval` asks."""
    expect = [f"content/answers/{locale}.md"]
    case = {"question": " ".join(question.split()), "locale": locale, "kind": "inbox", "expect": expect}
    _append(settings.data / "golden.jsonl", json.dumps(case, ensure_ascii=False) + "\n")


def _append(path: Path, text: str) -> None:
    """Appends text on a line of its own. A full disk raises OSError, and leaves the file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        file.seek(0)
        before = file.read()
        data = text.encode()
        if before and not before.endswith(b"\n"):
            data = b"\n" + data
        if file.write(data) != len(data):
            file.truncate(len(before))
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os.fsync(file.fileno())
