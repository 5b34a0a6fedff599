"""Recognizes a wall: one maintenance, login or parked page that is served in place of many posts."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from lxml.html import HtmlElement

from cloneapp.corpus.urls import page_key
from cloneapp.sync.page.tree import body_of, letters_of

MANY_ADDRESSES = 3
_WORD_WITH_PATH = re.compile(r"/|%2f", re.I)
_ID_OR_TIME = re.compile(r"\W*(?=.*\d)[\da-f:.tz+-]{8,}\W*", re.I)


@dataclass(frozen=True, slots=True)
class Look:
    """What an address showed, to compare with others."""

    heading: str  # a hash of its title and first heading
    content: str  # a hash of those and its text
    lost_title: str = ""  # the title of the post saved from this address, if the page no longer shows it


def look_at(root: HtmlElement, saved_title: str = "") -> Look | None:
    """Return the look of a page, or None if it is blank."""
    heading = " ".join(root.xpath("head/title//text() | (//h1)[1]//text()"))
    text = " ".join(body_of(root).xpath(".//text()[not(ancestor::script | ancestor::style)]"))
    if not (heading + text).strip():
        return None
    declared = " ".join(root.xpath("head/meta[@property='og:title']/@content"))
    is_lost = letters_of(saved_title) not in letters_of(f"{heading} {declared} {text}")
    # A wall may print the address that was asked for, the time, or a request's id.
    words = [word for word in text.split() if not (_WORD_WITH_PATH.search(word) or _ID_OR_TIME.fullmatch(word[:80]))]
    return Look(_hash(heading), _hash(" ".join([heading, *words])), saved_title if is_lost else "")


def look_of_redirect(target: str, saved_title: str) -> Look:
    """Return the look of an address that redirects to another host, whose page is not fetched."""
    place = _hash(page_key(target).partition("?")[0])
    return Look(place, place, saved_title)


def find_walled(looks: Mapping[str, Look], fetch_catch_all: Callable[[], Look | None]) -> set[str]:
    """Return the keys of the pages that are a wall.

    `fetch_catch_all` gives the look of an address that cannot exist. It is called only if a post has lost its title.
    """
    by_content: dict[str, list[str]] = defaultdict(list)
    by_heading: dict[str, list[str]] = defaultdict(list)
    for key, look in looks.items():
        by_content[look.content].append(key)
        by_heading[look.heading].append(key)

    def count_lost_titles(keys: Collection[str]) -> int:
        return len({looks[key].lost_title for key in keys} - {""})

    walled: set[str] = set()
    for keys in by_content.values():
        names = {key.rpartition("/")[2] for key in keys}  # an untranslated post has one name in every language
        if len(names) >= MANY_ADDRESSES or count_lost_titles(keys) > 1:
            walled.update(keys)
    for keys in by_heading.values():  # a parked page changes its advertisements at each request
        if count_lost_titles(keys) >= MANY_ADDRESSES:
            walled.update(keys)
    if count_lost_titles(looks.keys() - walled) and (catch_all := fetch_catch_all()):
        walled.update(key for key in by_heading.get(catch_all.heading, ()) if looks[key].lost_title)
    return walled


def _hash(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:16]
