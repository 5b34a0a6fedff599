"""The numbered list of titles from which the router picks."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from cloneapp.corpus.documents import Document
from cloneapp.corpus.prose import estimate_tokens, shorten
from cloneapp.corpus.snapshot import Corpus

_TITLE_CHARS = 160
_HINT_CHARS = 60
_MOST_WORDS_IN_A_SERIES_TITLE = 2
_HEADINGS = {"answer": "Questions that the author has answered:", "opinion": "Opinions:", "post": "Posts:"}


@dataclass(frozen=True)
class Entry:
    """A post, an opinion, or one of the owner's answers, whose title is its question."""

    number: int
    title: str
    versions: Sequence[Document]  # one for each language; the title is the first one's
    hint: str = ""  # a year and a few words, where the title alone does not tell it from others

    @property
    def line(self) -> str:
        """The entry as the router reads it."""
        return f"{self.number} {self.title} ({self.hint})" if self.hint else f"{self.number} {self.title}"

    @property
    def kind(self) -> str:
        kind = self.versions[0].kind
        return "answer" if kind == "unlisted" else kind


@dataclass(frozen=True)
class Catalogue:
    """Every entry by its number, and the list as the router's prompt has it."""

    entries: Mapping[int, Entry]
    text: str  # the lines that fit in `catalogue_tokens`
    left_out: Mapping[str, Entry]  # the other entries, by translation key

    def find_entry(self, post: Document) -> Entry:
        """Return the entry of a published post, which its translations share."""
        return next(entry for entry in self.entries.values() if entry.versions[0].is_version_of(post))

    def list_omitted_lines(self, documents: Iterable[Document]) -> list[str]:
        """Return a line for each of the documents that `text` has no room for."""
        keys = dict.fromkeys(document.translation_key for document in documents)
        return [self.left_out[key].line for key in keys if key in self.left_out]


@lru_cache(maxsize=1)
def build_catalogue(corpus: Corpus) -> Catalogue:
    """List the owner's answers, the opinions, then the posts, newest first. The list is the same in every locale."""
    entries = _list_entries(corpus)
    listed, left_out, tokens = [], {}, 0
    for entry in entries:
        tokens += estimate_tokens(entry.line)
        if tokens <= corpus.settings.catalogue_tokens:
            listed.append(entry)
        else:
            left_out[entry.versions[0].translation_key] = entry
    blocks = [
        "\n".join([_HEADINGS[kind], *(entry.line for entry in group)])
        for kind, group in groupby(listed, key=lambda entry: entry.kind)
    ]
    return Catalogue(entries={entry.number: entry for entry in entries}, text="\n\n".join(blocks), left_out=left_out)


def _list_entries(corpus: Corpus) -> list[Entry]:
    locale, documents = corpus.settings.default_locale, corpus.profile.quotable
    titled: list[tuple[str, list[Document]]] = []
    for answers in (document for document in documents if document.kind in ("answer", "unlisted")):
        questions = dict.fromkeys(section.heading or section.text for section in answers.sections)
        titled += [(question, [answers]) for question in questions]

    opinions = []
    if "opinion" in corpus.settings.routes:
        opinions = [document for document in documents if document.kind == "opinion"]
    versions: dict[str, list[Document]] = {}
    for document in (*opinions, *corpus.blog.posts):
        versions.setdefault(document.translation_key, []).append(document)
    for document in corpus.for_reader((*opinions, *corpus.blog.posts), locale):
        translations = [other for other in versions[document.translation_key] if other.locale != document.locale]
        titled.append((document.title or document.excerpt or document.slug, [document, *translations]))
    entries = [
        Entry(number, shorten(" ".join(title.split()), _TITLE_CHARS), in_each_language)
        for number, (title, in_each_language) in enumerate(titled, 1)
    ]
    alike = Counter(_strip_series_numbers(entry.title) for entry in entries)
    return [
        replace(entry, hint=_write_hint(entry.versions[0]))
        if entry.kind == "post"
        and (alike[_strip_series_numbers(entry.title)] > 1 or re.search(r"^\W*\w* ?#\d+$", entry.title))
        else entry
        for entry in entries
    ]


def _strip_series_numbers(title: str) -> str:
    """Return a title without its numbers if little else is in it: "Notes #12" says no more than "Notes #13"."""
    words = re.findall(r"[^\W\d]+", title.casefold())
    return " ".join(words) if len(words) <= _MOST_WORDS_IN_A_SERIES_TITLE else title.casefold()


def _write_hint(post: Document) -> str:
    """Return a post's year, and its first headings or else its first words."""
    headings = ", ".join(dict.fromkeys(section.heading for section in post.sections if section.heading))
    words = shorten(" ".join((headings or post.excerpt).split()), _HINT_CHARS)
    return ": ".join(filter(None, (str(post.date.year) if post.date else "", words)))
