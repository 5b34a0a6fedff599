"""Finds links, e-mail addresses and phone numbers, and tells the owner's from invented ones."""

import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from cloneapp.corpus.documents import Document
from cloneapp.corpus.snapshot import Corpus

URL_CHARACTER = r"[A-Za-z0-9._~:/?\#@!$&+,;=%-]"
_TAIL = rf"{URL_CHARACTER}{{0,500}}[A-Za-z0-9/=\#_]"
_ENDINGS = (
    "com|org|net|edu|gov|io|dev|app|ai|co|me|info|biz|xyz|tech|blog|cloud|jobs|careers|site|online|example"
    "|fr|jp|de|uk|us|eu|ca|ch|nl|ru|cn|ly|gl|gg|tv"
)
_GAP = r"[\ \u00a0\u202f().\-‐–－]"
PHONE = rf"""
    (?: [+＋]\d (?:{_GAP}{{0,2}}\d){{7,14}}
      | (?<![.,]) \(?[0０]\d (?:{_GAP}{{0,2}}\d){{8,11}}
      | \(?\d{{3}} (?:\)\ ?|[.-]) \d{{3}} [\ .-] \d{{4}} | \d{{3}}\ \d{{3}}\ \d{{4}} ) (?!\d)
"""
ADDRESS = rf"""
    (?<![A-Za-z0-9])
    (?: (?P<url> (?i:https?://|ftps?://|www\.) {_TAIL} )
      | (?P<email> [A-Za-z0-9][A-Za-z0-9._%+-]{{0,63}} [@＠]
                   [A-Za-z0-9-]{{1,63}} (?:\.[A-Za-z0-9-]{{1,63}}){{0,5}} \.[A-Za-z]{{2,20}} )
      | (?P<host> (?:[A-Za-z0-9-]{{1,63}}\.){{1,5}} (?:{_ENDINGS}) (?![A-Za-z0-9]) (?:/{_TAIL})? )
      | (?P<phone> {PHONE} ) )
"""
UNFINISHED_ADDRESS = rf"""
    (?<![A-Za-z0-9]) (?: [A-Za-z0-9] (?:{URL_CHARACTER}|＠){{0,900}} | [+＋(\d] (?:\d|{_GAP}){{0,48}} )
"""
_ADDRESS = re.compile(ADDRESS, re.X)
_PAGES = ("about", "posts", "contact", "fit", "answers")


def _canonical(address: str) -> str:
    bare = unicodedata.normalize("NFKC", address).lower()
    if not re.search("[a-z]", bare):
        return re.sub(r"\D", "", bare)
    return re.sub(r"^(?:\w+://|mailto:)?(?:www\.)?", "", bare).rstrip("/")


def _addresses_in(text: str) -> Iterator[str]:
    for found in _ADDRESS.finditer(text):
        address = _canonical(found[0])
        yield address
        if found["url"] or found["email"]:  # naming the site of a known address invents nothing
            yield address.partition("/")[0].rpartition("@")[2]


def is_owners(address: str, corpus: Corpus) -> bool:
    wanted = _canonical(address)
    documents: tuple[Document, ...] = (*corpus.profile.documents, *corpus.blog.posts)
    if any(wanted == _canonical(link) for link in corpus.settings.links.values()):
        return True
    if wanted.isdigit():  # a number in an old post is more likely someone else's
        return any(wanted in _addresses_in(document.body) for document in corpus.profile.documents)
    written = re.sub(r"(?i)^(?:\w+://|mailto:)?(?:www\.)?", "", address).rstrip("/")
    for document in documents:
        if written in document.url and wanted == _canonical(document.url.partition("#")[0]):
            return True
        at = document.body.find(written)
        while at >= 0:
            if wanted in _addresses_in(document.body[max(0, at - 100) : at + len(written) + 100]):
                return True
            at = document.body.find(written, at + len(written))
    return False


def is_product_name(address: str) -> bool:
    """`Socket.io` and `Login.gov` are what a recruiter asks about, not places to go."""
    return bool(re.fullmatch(r"[A-Z][A-Za-z0-9]*\.[a-z]+", address))


def may_link(target: str, corpus: Corpus) -> bool:
    """Whether a Markdown link's target is a page of ours or stands in the owner's files."""
    if re.fullmatch(r"/(?!/)[\w/%@+~.#-]*", target):
        path = urlsplit(target).path
        locale, _, page = path.strip("/").partition("/")
        if locale in corpus.locales and page in _PAGES:
            return page != "fit" or "fit" in corpus.settings.routes
        is_post = page.startswith("posts/") and (locale, unquote(page[6:])) in corpus.blog.by_slug
        return is_post or any(path == note.url for note in corpus.profile.notes)
    address = re.sub("^(mailto|tel):", "", target)
    is_absolute = address != target or target.startswith(("http://", "https://"))
    return is_absolute and bool(_ADDRESS.fullmatch(address)) and is_owners(address, corpus)
