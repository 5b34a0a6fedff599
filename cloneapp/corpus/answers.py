"""Reads a file of written answers: a heading for each question, and marks that are written as comments.

    ## Why are you leaving? {# only when asked #}

    I want a smaller team.

    {# also asked: Why quit? #} {# for: Why are you leaving? #}

The other wordings are visitors' words. As comments they reach no page, prompt or index, and are only compared with
questions. The comments are not HTML's, which would end the `<!-- -->` that an owner puts around a withdrawn answer.
"""

import html
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from cloneapp.corpus.blog import fingerprint
from cloneapp.corpus.prose import clean
from cloneapp.corpus.sections import Heading, find_headings, take_title
from cloneapp.languages.folding import fold
from cloneapp.markup import INLINE_CODE, scan_lines

UNLISTED_MARK = "{# only when asked #}"
_UNLISTED = re.compile(rf"(?P<code>{INLINE_CODE})|[ \t]?\{{#[ \t]++only[ \t-]++when[ \t-]++asked[ \t.]*+#\}}", re.I)
WORDING = re.compile(
    r"^ {0,3}\{#[ \t]++also asked[ \t]*+:(?P<wording>[^{}\n]*)#\}[ \t]*+"
    r"(?:\{#[ \t]++for[ \t]*+:(?P<question>[^{}\n]*)#\}[ \t]*+)?$",
    re.I | re.M,
)
_MARKUP = re.compile(r"[<>{}`]|%(?=%)|&(?=[#\w])")


@dataclass(frozen=True)
class Answer:
    """One written answer, without anything that is private."""

    question: str
    heading: str  # its line of Markdown
    text: str
    wordings: tuple[str, ...] = ()  # of visitors, which the owner said that it also answers
    is_unlisted: bool = False  # it is told only when asked

    @cached_property
    def id(self) -> str:
        return identify_question(self.question)

    @property
    def markdown(self) -> str:
        return f"{self.heading}\n\n{self.text}".rstrip()


@dataclass(frozen=True)
class AnswerFile:
    """What a file of answers holds."""

    title: str
    introduction: str  # the text above the first question
    answers: tuple[Answer, ...]
    orphans: tuple[str, ...]  # the questions that wordings are still there for, but that have no answer


def identify_question(question: str) -> str:
    """Return an id that ignores case, spacing and sentence punctuation. "C++" and "C#" stay apart."""
    return fingerprint([re.sub(r"[\s?!.,。、¿]", "", fold(question))])[:16]


def write_wording(wording: str, question: str) -> str:
    """Return a wording's line. It names its question, so that it can never pass to another answer."""
    return f"{{# also asked: {_escape(wording)} #}} {{# for: {_escape(question)} #}}"


def replace_unlisted_mark(text: str, replacement: str = "") -> str:
    """Replace each mark of an answer that is told only when asked, apart from those in inline code."""
    return "\n".join(_UNLISTED.sub(lambda found: found["code"] or replacement, line) for line in text.split("\n"))


def read_answers(body: str, title: str = "") -> AnswerFile:
    """Read the body of a file. Of two answers to one question the later is a correction, and takes over the marks."""
    title, cleaned = take_title(clean(body), title)
    wordings, unlisted, named = _read_marks(body)
    (_, introduction), *parts = _split(cleaned)
    lines = cleaned.split("\n")
    answers: dict[str, Answer] = {}
    for heading, text in parts:
        if heading:
            answer = Answer(heading.text, lines[heading.line].rstrip(), text)
            answers.pop(answer.id, None)
            is_unlisted = not unlisted.isdisjoint({answer.id, ""})
            answers[answer.id] = replace(answer, wordings=tuple(wordings.get(answer.id, ())), is_unlisted=is_unlisted)
    orphans = tuple(question for key, question in named.items() if key not in answers)
    return AnswerFile(title, "" if "" in unlisted else introduction, tuple(answers.values()), orphans)


def list_questions(cleaned: str) -> list[Heading]:
    """Return the headings that start an answer, which are those that start a section."""
    found = list(find_headings(cleaned))
    level = min((heading.level for heading in found if heading.level > 1), default=2)
    return [heading for heading in found if heading.level <= level]


def _split(cleaned: str) -> Iterator[tuple[Heading | None, str]]:
    """Yield the text above the first question, then each question with its text."""
    lines, questions = cleaned.split("\n"), list_questions(cleaned)
    ends = [*(question.line for question in questions), len(lines)]
    for question, end in zip([None, *questions], ends, strict=True):
        yield question, "\n".join(lines[question.line + 1 if question else 0 : end]).strip("\n")


def _read_marks(body: str) -> tuple[dict[str, list[str]], set[str], dict[str, str]]:
    """Return, by the id of a question: its wordings, whether it is unlisted, and how a wording names it.

    The id "" stands for the top of the file. A mark inside code, another comment or a hidden block does not count:
    each is swapped for a word, and only the words that are still in the prose after cleaning are read.
    """
    word, lines = f"m{secrets.token_hex(8)}", list[re.Match[str]]()

    def number(found: re.Match[str]) -> str:
        lines.append(found)
        return f"{word}n{len(lines) - 1}\n"

    marked = replace_unlisted_mark(WORDING.sub(number, body), f" {word}u")
    wordings: dict[str, list[str]] = {}
    title, cleaned = take_title(clean(marked), "") if marked != body else ("", "")
    unlisted, named = {""} if f"{word}u" in title else set(), {}
    for heading, text in _split(cleaned):
        above = identify_question(heading.text.replace(f"{word}u", "")) if heading else ""
        prose = "\n".join(line for line, in_code in scan_lines(text) if not in_code)
        if f"{word}u" in prose or (heading and f"{word}u" in heading.text):
            unlisted.add(above)
        for found in (lines[int(at)] for at in re.findall(rf"{word}n(\d+)", prose)):
            key = above
            if question := html.unescape(found["question"] or "").strip():
                key = identify_question(question)
                named[key] = question
            wordings.setdefault(key, []).append(html.unescape(found["wording"].strip()))
    return {key: list(dict.fromkeys(found)) for key, found in wordings.items()}, unlisted, named


def _escape(text: str) -> str:
    """Return the text on one line, with nothing in it that could end a comment."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", " ".join(text.replace("\0", "").split()))
