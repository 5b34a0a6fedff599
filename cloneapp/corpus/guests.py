"""Leaves out the posts that guests wrote on the owner's blog."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from cloneapp.corpus.headers import Header
from cloneapp.corpus.postfile import PostFile
from cloneapp.languages.folding import fold

_Name = frozenset[str]  # its words, so that "Example, Ada" is "Ada Example"
_NOT_THE_NAME = re.compile(r"<[^<>]*>|\([^()]*\)|^(?:(?:written |posted )?by|par)\b|\.md$|^.*/(?=[\w.-]+$)")
_BETWEEN_NAMES = re.compile(r"[;&、]| (?:and|et|with|avec) ", re.I)
_MOST_AUTHORS, _NAME_CHARS = 50, 200


def read_authors(header: Header) -> tuple[str, ...]:
    """Return the authors that a header names."""
    written = header.listed("guestauthor") or header.listed("author", "authors")
    return tuple(dict.fromkeys(" ".join(name[:_NAME_CHARS].split()) for name in written[:_MOST_AUTHORS]))


def leave_out_guests(files: list[PostFile], own_names: Collection[str]) -> list[PostFile]:
    """Return one blog's files, with each post skipped that names neither the owner nor the usual author.

    The usual author is named on over half of the posts. With none, all stay: `author` may be a reviewed book's.
    """
    owner = _names(own_names)
    named = {file.path: _names(file.authors) for file in files if file.post and file.post.genre == "post"}
    counts = Counter(name for names in named.values() for name in names)
    usual = {name for name, count in counts.items() if 2 * count > len(named)}
    by_owner = sum(_any_matches(names, owner) for names in named.values())  # under any spelling
    if not usual and 2 * by_owner <= len(named):
        return files
    hosts = owner | usual

    def judged(file: PostFile) -> PostFile:
        names = named.get(file.path)
        if not names or file.is_taken_in or _any_matches(names, hosts):
            return file
        reason = (
            f"It is a guest's post, by {' and '.join(file.authors)}. "
            "To use it as yours, give it clone: true, or add the name to authors in site.toml."
        )
        return file.left_out("skipped", reason)

    return [judged(file) for file in files]


def _names(written: Iterable[str]) -> frozenset[_Name]:
    return frozenset(name for text in written for name in _names_in(text))


@lru_cache(maxsize=1024)
def _names_in(text: str) -> tuple[_Name, ...]:
    """Split "Ada Example and Bo Li" into two names. A comma between single words turns one name round."""
    names = []
    for part in _BETWEEN_NAMES.split(_NOT_THE_NAME.sub("", fold(text).strip())):
        pieces = [re.findall(r"[^\W_]+", piece) for piece in part.split(",")]
        names += pieces
        if len(pieces) == 2 and len(pieces[0]) == 1:
            names.append(pieces[1] + pieces[0])
    return tuple(frozenset(words) for words in names if words)


def _any_matches(names: Iterable[_Name], known: Collection[_Name]) -> bool:
    return any(_is_same_person(name, other) for name in names for other in known)


def _is_same_person(name: _Name, known: _Name) -> bool:
    """Return whether `name` may be a spelling of `known`: "ada", "A. Example", "adaexample", "Dr Ada Example"."""
    if name <= known or (len(known) > 1 and known <= name):
        return True
    initials = {word[0] for word in known - name}
    if name & known and name - known <= initials:
        return True
    joined, other = sorted((name, known), key=len)
    if len(joined) > 1 or len(other) != 2:
        return False
    first, last = other
    return not joined.isdisjoint((first + last, last + first, first[0] + last, last[0] + first))
