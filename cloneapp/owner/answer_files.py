"""Rewrites the text of a file of answers: one answer is added, replaced or removed, and the rest stays as it is."""

import html
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from cloneapp.corpus import headers
from cloneapp.corpus.answers import (
    UNLISTED_MARK,
    WORDING,
    Answer,
    identify_question,
    list_questions,
    read_answers,
    replace_unlisted_mark,
    write_wording,
)
from cloneapp.corpus.prose import clean
from cloneapp.corpus.sections import take_title
from cloneapp.markup import INLINE_CODE, close_fences, find_open_fence, scan_lines

# Inline code, which is kept, or a character that opens a tag, a template, a comment or a callout.
_OPENER = re.compile(rf"(?P<code>{INLINE_CODE})|<(?=[\w!/%])(?!https?:)|\{{|%(?=%)|^:(?=:)|^!(?=!!)|^/(?=//)")
_HEADING_OR_UNDERLINE = re.compile(r"^( *+)(?=#|[-=]++ *$)")
_ESCAPED = re.compile(r"&lt;|&#(?:123|37|58|33|47);|^( *+)\\(?=#|[-=]++ *$)", re.M)
_HASHES = re.compile(r"^ {0,3}#{1,6}[ \t\u3000\xa0]+")
_HIDDEN_BLOCK = re.compile(r"^(?:<!--|:::|%%)", re.M)


class Unwritable(Exception):
    """The change would not be read as it was meant. The message says why, and what to do."""


@dataclass(frozen=True)
class Draft:
    """An answer as a form holds it."""

    question: str
    text: str
    is_unlisted: bool = True
    wordings: tuple[str, ...] = ()
    is_verbatim: bool = False  # the text has markup that was written by hand, such as a comment, which is kept

    @property
    def id(self) -> str:
        """The id that the answer will have once it is read."""
        answers = read_answers(f"## {_escape_line(self.question)}").answers
        return answers[0].id if answers else ""


@dataclass(frozen=True)
class _Entry:
    """The lines of one answer."""

    id: str
    heading: str
    text: str
    private: str  # a comment or a hidden block after the text, which is not the answer's to remove
    lines: slice


def read_draft(written: str, key: str) -> Draft | None:
    """Return an answer as it was typed. Raise Unwritable."""
    _, body = _split_header(written)
    answer = next((answer for answer in read_answers(body).answers if answer.id == key), None)
    if not answer:
        return None
    entries = [entry for entry in _list_entries(body) if entry.id == key]
    if not entries:
        raise Unwritable("This answer's question is not a line that starts with ##. Edit the file by hand.")
    typed = _ESCAPED.sub(lambda found: html.unescape(found[0]) if found[1] is None else found[1], entries[-1].text)
    is_verbatim = _escape_text(typed) != entries[-1].text
    text = entries[-1].text if is_verbatim else typed
    return Draft(html.unescape(answer.question), text, answer.is_unlisted, answer.wordings, is_verbatim)


def put_answer(written: str, draft: Draft, in_place_of: str = "") -> str:
    """Return the file with the draft in place of any answer to its question, or else at the end. Raise Unwritable."""
    header, body = _split_header(written)
    replaced = {draft.id, in_place_of}
    entries = _list_entries(body)
    old = [entry for entry in entries if entry.id in replaced]
    entry = _write_entry(draft, entries)
    wanted = read_answers(entry).answers
    if len(wanted) != 1 or not wanted[0].text or len(read_answers(f"{entry}## ?\n\n.").answers) != 2:
        raise Unwritable("Some of its markup would hide it, or the next answer. Write it as plain text.")

    if old:
        candidates = [_rewrite(body, old, entry)]
    else:  # code that was left open ends at a heading only if it is in a list or a quotation
        endings = [f"\n{fence}" for fence in filter(None, [find_open_fence(body)])]
        candidates = [f"{body.rstrip()}{ending}\n\n{entry}".lstrip("\n") for ending in (*endings, "")]
    for candidate in candidates:
        if _holds(candidate, wanted[0]):
            if old:
                _check_others(body, candidate, but=replaced)
            return _check_size(header + candidate)
    raise Unwritable("The file ends inside a comment or a hidden block. Close it.")


def remove_answer(written: str, key: str) -> str:
    """Return the file without any answer to one question, nor their other wordings. Raise Unwritable."""
    header, body = _split_header(written)
    rewritten = _rewrite(body, [entry for entry in _list_entries(body) if entry.id == key], "")
    if any(answer.id == key for answer in read_answers(rewritten).answers):
        raise Unwritable("This answer's question is not a line that starts with ##. Edit the file by hand.")
    _check_others(body, rewritten, but={key})
    return header + rewritten


def _split_header(written: str) -> tuple[str, str]:
    try:
        _, body = headers.parse(written, bare=False)
    except headers.Unreadable as error:
        raise Unwritable(str(error)) from None
    start = written.rfind(body) if body.strip() else len(written)
    header = written[:start].rstrip()
    return f"{header}\n\n" if header else "", written[start:].lstrip("\n")


def _list_entries(body: str) -> list[_Entry]:
    """Find the answers' lines. Each line that looks like a heading is numbered, to see which are read as one."""
    lines, word = body.split("\n"), f"m{secrets.token_hex(8)}n"
    numbered = (_HASHES.sub(rf"\g<0>{word}{at} ", line) for at, line in enumerate(lines))
    starts = [
        (int(found[1]), identify_question(found[2]))
        for heading in list_questions(take_title(clean("\n".join(numbered)), "")[1])
        if (found := re.fullmatch(rf"{word}(\d+)(.*)", heading.text))
    ]
    entries = []
    for (start, key), end in zip(starts, [*(start for start, _ in starts[1:]), len(lines)], strict=False):
        below = scan_lines("\n".join(lines[start + 1 : end]))
        kept = (
            line if in_code else replace_unlisted_mark(line)
            for line, in_code in below
            if in_code or not WORDING.match(line)
        )
        text, private = _split_private("\n".join(kept))
        entries.append(_Entry(key, replace_unlisted_mark(lines[start]).rstrip(), text, private, slice(start, end)))
    return entries


def _split_private(text: str) -> tuple[str, str]:
    """Return a text, and apart from it the hidden blocks that end it."""
    for found in _HIDDEN_BLOCK.finditer(text):
        before, after = text[: found.start()], text[found.start() :]
        if not clean(after) and clean(before) == clean(text):
            return before.strip("\n").rstrip(), after.strip()
    return text.strip("\n").rstrip(), ""


def _write_entry(draft: Draft, entries: list[_Entry]) -> str:
    """Return an answer's lines. Its heading is at the level of the others, and an unchanged one is kept as it is."""
    hashes = "#" * max([2, *(len(entry.heading.split()[0]) for entry in entries if _HASHES.match(entry.heading))])
    heading = f"{hashes} {_escape_line(draft.question)}"
    question = next((answer.question for answer in read_answers(heading).answers), "")
    for entry in entries:
        if entry.id == draft.id and [one.question for one in read_answers(entry.heading).answers] == [question]:
            heading = entry.heading
    blocks = [
        f"{heading} {UNLISTED_MARK}" if draft.is_unlisted else heading,
        close_fences(draft.text).rstrip() if draft.is_verbatim else _escape_text(draft.text),
        "\n".join(write_wording(wording, question) for wording in dict.fromkeys(draft.wordings)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n\n"


def _rewrite(body: str, old: list[_Entry], new: str) -> str:
    """Put `new` in place of the last of some entries, and remove the others."""
    lines = body.split("\n")
    for entry in reversed(old):
        text = (new if entry is old[-1] else "") + (f"{entry.private}\n\n" if entry.private else "")
        is_last = entry.lines.stop >= len(lines)
        lines[entry.lines] = text.split("\n")[: None if is_last else -1]
    return "\n".join(lines)


def _holds(body: str, wanted: Answer) -> bool:
    for answer in read_answers(body).answers:
        if (answer.id, answer.text) == (wanted.id, wanted.text):
            if answer.is_unlisted != wanted.is_unlisted:
                raise Unwritable("A line in the file makes it only when asked. Remove that line by hand.")
            return True
    return False


def _check_others(before: str, after: str, but: Collection[str]) -> None:
    others = [[answer for answer in read_answers(body).answers if answer.id not in but] for body in (before, after)]
    if others[0] != others[1]:
        raise Unwritable("It would change another answer too, as the file is laid out. Edit the file by hand.")


def _check_size(written: str) -> str:
    if len(written.encode()) > headers.MAX_FILE_BYTES:
        raise Unwritable("The file would be over 2 MB. Remove some answers from it.")
    return written


def _escape_text(text: str) -> str:
    """Return a text with nothing that would hide words or run on into the next answer: no heading, tag or comment."""
    lines = scan_lines(close_fences("\n".join(text.replace("\0", "").strip().splitlines())))
    escaped = (line if in_code else _HEADING_OR_UNDERLINE.sub(r"\1\\", _as_prose(line)) for line, in_code in lines)
    return "\n".join(escaped).rstrip()


def _escape_line(line: str) -> str:
    return _as_prose(" ".join(line.replace("\0", "").split()))


def _as_prose(line: str) -> str:
    """Write what would open a tag, a template or a comment as an entity."""

    def escape(found: re.Match[str]) -> str:
        if found["code"]:
            return found["code"]
        return "&lt;" if found[0] == "<" else f"&#{ord(found[0])};"

    return _OPENER.sub(escape, line)
