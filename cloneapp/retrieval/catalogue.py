"""The numbered list of titles from which the router picks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from weakref import WeakKeyDictionary

from cloneapp.corpus.documents import Document
from cloneapp.corpus.prose import estimate_tokens, shorten
from cloneapp.corpus.snapshot import Corpus

_TITLE_CHARS = 160
_HEADINGS = {"answer": "Questions that the author has answered:", "opinion": "Opinions:", "post": "Posts:"}


@dataclass(frozen=True)
class Entry:
    """A post, an opinion, or one of the owner's answers, whose title is its question."""

    number: int
    title: str
    versions: Sequence[Document]  # one for each language; the title is the first one's

    @property
    def line(self) -> str:
        return f"{self.number} {self.title}"

    @property
    def kind(self) -> str:
        return self.versions[0].kind


@dataclass(frozen=True)
class Catalogue:
    entries: Mapping[int, Entry]
    text: str  # the lines that fit in `catalogue_tokens`
    left_out: Mapping[str, Entry]  # the other entries, by translation key

    def entry_of(self, post: Document) -> Entry:
        """The entry of a published post, which its translations share."""
        return next(entry for entry in self.entries.values() if entry.versions[0].is_version_of(post))

    def lines_left_out(self, documents: Iterable[Document]) -> list[str]:
        """A line for each of the documents that `text` has no room for."""
        keys = dict.fromkeys(document.translation_key for document in documents)
        return [self.left_out[key].line for key in keys if key in self.left_out]


_made: WeakKeyDictionary[Corpus, Catalogue] = WeakKeyDictionary()


def catalogue_of(corpus: Corpus) -> Catalogue:
    """The owner's answers, the opinions, then the posts, newest first. Every locale shares it, and so its cache."""
    if corpus not in _made:
        entries = _entries(corpus)
        room, listed, left_out = corpus.settings.catalogue_tokens, [], {}
        for entry in entries:
            room -= estimate_tokens(entry.line)
            if room >= 0:
                listed.append(entry)
            else:
                left_out[entry.versions[0].translation_key] = entry
        blocks = [
            "\n".join([_HEADINGS[kind], *(entry.line for entry in group)])
            for kind, group in groupby(listed, key=lambda entry: entry.kind)
        ]
        _made[corpus] = Catalogue({entry.number: entry for entry in entries}, "\n\n".join(blocks), left_out)
    return _made[corpus]


def _entries(corpus: Corpus) -> list[Entry]:
    locale, documents = corpus.settings.default_locale, corpus.profile.documents
    titled: list[tuple[str, list[Document]]] = []
    for answers in (document for document in documents if document.kind == "answer"):
        questions = dict.fromkeys(section.heading or section.text for section in answers.sections)
        titled += [(question, [answers]) for question in questions]

    opinions = [d for d in documents if d.kind == "opinion" and "opinion" in corpus.settings.routes]
    versions: dict[str, list[Document]] = {}
    for document in (*opinions, *corpus.blog.posts):
        versions.setdefault(document.translation_key, []).append(document)
    for document in corpus.for_reader((*opinions, *corpus.blog.posts), locale):
        translations = [other for other in versions[document.translation_key] if other.locale != document.locale]
        titled.append((document.title or document.excerpt or document.slug, [document, *translations]))
    return [
        Entry(number, shorten(" ".join(title.split()), _TITLE_CHARS), in_each_language)
        for number, (title, in_each_language) in enumerate(titled, 1)
    ]
