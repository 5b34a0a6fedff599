"""Reads questions and offers from standard input or a file, and never much past their limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import click

from cloneapp import SetupError
from cloneapp.answering.events import MAX_OFFER_CHARS, MAX_QUESTION_CHARS

_READ_FACTOR = 2  # white space around a text does not count, so up to twice its limit is read


def read_questions(argument: str) -> Iterator[str]:
    """Yield the argument or, for `-`, each line of standard input that is not blank. Raises SetupError."""
    refusal = SetupError(f"A question is 1 to {MAX_QUESTION_CHARS} characters. For an offer, use cloneapp fit.")
    if argument != "-":
        if not 0 < len(argument.strip()) <= MAX_QUESTION_CHARS:
            raise refusal
        yield argument.strip()
        return
    read_limit = MAX_QUESTION_CHARS * _READ_FACTOR
    with _open_text("-") as stream:
        while line := stream.readline(read_limit):
            question = line.lstrip("\ufeff").strip()  # files joined by cat each bring a byte order mark
            if len(line) == read_limit or len(question) > MAX_QUESTION_CHARS:
                raise refusal
            _check_is_text(question)
            if question:
                yield question


def read_offer(file: str) -> str:
    """Return the text of a file, or of standard input for `-`. Raises SetupError."""
    read_limit = MAX_OFFER_CHARS * _READ_FACTOR
    rule = f"{_describe_input(file)}: an offer is 1 to {MAX_OFFER_CHARS:,} characters"
    with _open_text(file) as stream:
        text = stream.read(read_limit)
        if len(text) == read_limit:
            raise SetupError(f"{rule}, and this has at least {read_limit:,}.")
        _check_is_text(text)
    offer = text.strip()
    if not 0 < len(offer) <= MAX_OFFER_CHARS:
        raise SetupError(f"{rule}, and this has {len(offer):,}.")
    return offer


@contextmanager
def _open_text(file: str) -> Iterator[IO[str]]:
    try:
        with click.open_file(file, encoding="utf-8-sig") as stream:
            yield stream
    except UnicodeError:
        raise SetupError(f"{_describe_input(file)} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise SetupError(f"{_describe_input(file)} cannot be read ({error.strerror}). Check its permissions.") from None


def _check_is_text(text: str) -> None:
    """Raise UnicodeError, which `_open_text` explains, for the null characters of UTF-16 or a binary file."""
    if "\0" in text:
        raise UnicodeError


def _describe_input(file: str) -> str:
    return "Standard input" if file == "-" else file
