"""Tells the owner's addresses from invented ones."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote, urlsplit

from cloneapp.answering.addresses import Address, find_addresses, has_usual_shape
from cloneapp.corpus.documents import Document
from cloneapp.corpus.snapshot import Corpus

_PAGES = ("about", "posts", "contact", "fit", "answers")
_PREFIX = re.compile(r"^(?:\w+://|mailto:|tel:)?(?:www\.)?", re.I)
_MARGIN = 100  # characters read on each side of a mention, to see whether it is part of a longer address
_MOST_MENTIONS = 20  # in one document


def belongs_to_owner(address: Address, spelling: str, corpus: Corpus) -> bool:
    """Tell whether the address stands in the owner's files or settings. Posts are searched for this `spelling`."""
    wanted = _canonicalize(address)
    documents = (*corpus.profile.quotable, *corpus.blog.posts)
    if any(wanted in _list_canonical_addresses(link) for link in corpus.settings.links.values()):
        return True
    if address.kind == "phone":
        if any(wanted in _list_canonical_addresses(line) for line in _lines_with_digits(corpus.profile.quotable)):
            return True
        if has_usual_shape(address.text):  # a phone number in an old post is more likely someone else's
            return False
        if wanted.isdigit() and _is_written_figure(wanted, documents):
            return True
    written = _PREFIX.sub("", spelling).rstrip("/")
    mentions = (text for document in documents for text in _find_mentions(written, document))
    # The owner may have written a dotted name as code, as in `model.fit(x)`, which reads as no address.
    as_name = re.compile(rf"(?<![\w.@/-]){re.escape(written)}(?![\w-]|\.\w)" if address.kind == "host" else "(?!)")
    return any(as_name.search(text) or wanted in _list_canonical_addresses(text) for text in mentions)


def may_link(target: str, corpus: Corpus) -> bool:
    """Tell whether a Markdown link's target is a page of ours or stands in the owner's files."""
    if re.fullmatch(r"/(?!/)[\w/%@+~.#-]*", target):
        return _is_our_page(urlsplit(target).path, corpus)
    written = re.sub("^(mailto|tel):", "", target)
    if written == target and not target.startswith(("http://", "https://")):
        return False
    address = next(find_addresses(written), None)
    if not address or (address.start, address.end) != (0, len(written)):
        return False
    # A browser follows the target as it is written, so emphasis marks in it are not forgiven.
    is_literal = address.text == written or any(written in link for link in corpus.settings.links.values())
    return belongs_to_owner(address, written, corpus) and (is_literal or _is_written(written, corpus))


def _is_written_figure(digits: str, documents: Iterable[Document]) -> bool:
    """Tell whether the owner wrote this number, with any separator between its thousands."""
    groups = [digits[max(end - 3, 0) : end] for end in range(len(digits), 0, -3)][::-1]
    figure = re.compile(r"(?<![\d,.])" + r"[ ,.\u00a0\u202f]?".join(groups) + r"(?![ ,.]?\d)")
    return any(groups[-1] in document.body and figure.search(document.body) for document in documents)


def _is_written(text: str, corpus: Corpus) -> bool:
    return any(
        text in document.body or text in document.url for document in (*corpus.profile.quotable, *corpus.blog.posts)
    )


def _is_our_page(path: str, corpus: Corpus) -> bool:
    locale, _, page = path.strip("/").partition("/")
    if locale in corpus.locales and page in _PAGES:
        return page != "fit" or "fit" in corpus.settings.routes
    is_post = page.startswith("posts/") and (locale, unquote(page.removeprefix("posts/"))) in corpus.blog.by_slug
    return is_post or any(path == note.url for note in corpus.profile.notes)


def _canonicalize(address: Address) -> str:
    if address.kind == "phone":
        return re.sub(r"\D", "", address.text)
    return _PREFIX.sub("", address.text.lower()).rstrip("/")


def _list_canonical_addresses(text: str) -> Iterator[str]:
    for address in find_addresses(text):
        canonical = _canonicalize(address)
        yield canonical
        if address.kind != "phone":  # naming the site of a known address invents nothing
            yield canonical.partition("/")[0].rpartition("@")[2]


def _lines_with_digits(documents: Iterable[Document]) -> Iterator[str]:
    return (line for document in documents for line in document.body.split("\n") if re.search(r"\d\d", line))


def _find_mentions(written: str, document: Document) -> Iterator[str]:
    """Yield the text around each place where a document, or its own address or title, holds `written`."""
    for text in (document.url.partition("#")[0], document.title):
        if written in text:
            yield text
    at = -1
    for _ in range(_MOST_MENTIONS):
        at = document.body.find(written, at + 1)
        if at < 0:
            return
        yield document.body[max(0, at - _MARGIN) : at + len(written) + _MARGIN]
