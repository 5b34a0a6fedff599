"""Recognizes two kinds of page that pass for posts.

A wall is one maintenance, login or parked page that is served in place of many posts. A demo is a sample page that a
theme came with, and that the owner never deleted.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from lxml.html import HtmlElement

from cloneapp.corpus import prose
from cloneapp.corpus.urls import page_key, split_path
from cloneapp.sync.page.tree import get_body, keep_letters
from cloneapp.sync.sitemaps import check_address_count

MANY_ADDRESSES = 3  # two addresses may simply be one post under two names
_WORD_WITH_PATH = re.compile(r"/|%2f", re.I)
_ID_OR_TIME = re.compile(r"\W*(?=.*\d)[\da-f:.tz+-]{8,}\W*", re.I)

MANY_DEMOS = 3  # with this many samples, the theme's other pages were probably left in too
_OPENING_CHARS = 300
# How a starter's pages introduce themselves.
_SAMPLE = re.compile(
    r"""(?:^|[.!]\s)(?:
        this\ is\ (?:just\ )?an?\ (?:example|sample|demo|placeholder|dummy)\ (?:blog\ )?(?:post|page|article|project)\b
        (?!\ (?:I|we|from|of)\b)
      | this\ (?:article|post)\ offers\ a\ sample\ of
      | this\ is\ (?:an\ item\ in|a\ description\ of)\ (?:your|a\ teaching)
      | this\ is\ your\ (?:very\ )?first\ post
      | this\ paper\ is\ about\ the\ number\ \d
      | this\ post\ will\ show\ up\ by\ default
      | you[’']ll\ find\ this\ post\ in\ your
      | write\ your\ biography\ here
      | every\ project\ has\ a\ beautiful\ feature\ showcase
      | this\ project\ was\ (?:bootstrapped|generated)\ (?:with|using)
      | this\ is\ a\ next\.js\ project\ bootstrapped\ with
      | this\ template\ (?:provides\ a\ minimal\ setup|should\ help\ get\ you\ started)
    )""",
    re.I | re.X,
)
_FILLER_WORDS = frozenset(
    """lorem ipsum dolor amet consectetur adipiscing adipisicing elit eiusmod tempor incididunt labore dolore aliqua
    enim veniam nostrud ullamco laboris nisi aliquip commodo consequat duis irure voluptate cillum fugiat pariatur
    mollit vestibulum pellentesque suspendisse aliquam vivamus praesent nullam maecenas fusce donec mauris curabitur
    phasellus aenean quisque eget nunc vitae sed nec vel quis tincidunt ultricies porttitor euismod""".split()
)
_FILLER_SHARE = 0.15  # these are about a third of the words of any lorem ipsum


@dataclass(frozen=True, slots=True)
class PageHash:
    """Hashes of what an address showed, to compare with those of other addresses."""

    heading: str  # a hash of its title and first heading
    content: str  # a hash of those and its text
    lost_title: str = ""  # the title of the post saved from this address, if the page no longer shows it


def hash_page(root: HtmlElement, saved_title: str = "") -> PageHash | None:
    """Hash a page's heading and text. Return None if it is blank."""
    heading = " ".join(root.xpath("head/title//text() | (//h1)[1]//text()"))
    text = " ".join(get_body(root).xpath(".//text()[not(ancestor::script | ancestor::style)]"))
    if not (heading + text).strip():
        return None
    declared = " ".join(root.xpath("head/meta[@property='og:title']/@content"))
    is_lost = keep_letters(saved_title) not in keep_letters(f"{heading} {declared} {text}")
    # A wall may print the address that was asked for, the time, or a request's id.
    words = [word for word in text.split() if not (_WORD_WITH_PATH.search(word) or _ID_OR_TIME.fullmatch(word[:80]))]
    return PageHash(_hash(heading), _hash(" ".join([heading, *words])), saved_title if is_lost else "")


def hash_redirect(target: str, saved_title: str) -> PageHash:
    """Hash the target of a redirect to another host, whose page is not fetched."""
    place = _hash(page_key(target).partition("?")[0])
    return PageHash(place, place, saved_title)


def find_walls(hashes: Mapping[str, PageHash], fetch_catch_all: Callable[[], PageHash | None]) -> set[str]:
    """Return the keys of the pages that are a wall.

    `fetch_catch_all` hashes the page at an address that cannot exist. It is called only if a post has lost its title.
    """
    by_content: dict[str, list[str]] = defaultdict(list)
    by_heading: dict[str, list[str]] = defaultdict(list)
    for key, page_hash in hashes.items():
        by_content[page_hash.content].append(key)
        by_heading[page_hash.heading].append(key)

    def count_lost_titles(keys: Collection[str]) -> int:
        return len({hashes[key].lost_title for key in keys} - {""})

    walled: set[str] = set()
    for keys in by_content.values():
        names = {key.rpartition("/")[2] for key in keys}  # an untranslated post has one name in every language
        if len(names) >= MANY_ADDRESSES or count_lost_titles(keys) > 1:
            walled.update(keys)
    for keys in by_heading.values():  # a parked page changes its advertisements at each request
        if count_lost_titles(keys) >= MANY_ADDRESSES:
            walled.update(keys)
    if count_lost_titles(hashes.keys() - walled) and (catch_all := fetch_catch_all()):
        walled.update(key for key in by_heading.get(catch_all.heading, ()) if hashes[key].lost_title)
    return walled


def _hash(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:16]


def is_demo_text(markdown: str) -> bool:
    """Return whether a text says that it is a sample, or is mostly lorem ipsum."""
    sentences = prose.list_own_sentences(markdown[:10_000])
    words = re.findall(r"\w+", " ".join(sentences).lower())
    filler = [word for word in words if word in _FILLER_WORDS]
    is_filler = len(set(filler)) >= 5 and len(filler) > _FILLER_SHARE * len(words)
    return is_filler or bool(_SAMPLE.search(" ".join(sentences)[:_OPENING_CHARS]))


def find_reachable_pages(home: str, ends: Collection[str], fetch_links: Callable[[str], Iterable[str]]) -> set[str]:
    """Return the keys of the pages that a visitor finds from the home page.

    The links of `ends`, which are posts, are not followed: "Next post" leads to every sample. So does a site map.
    """
    reached, waiting = {page_key(home)}, [home]
    while waiting:
        check_address_count(len(reached))
        for target in fetch_links(waiting.pop()):
            key = page_key(target)
            if key not in reached and key not in ends and split_path(target)[-1:] != ["sitemap"]:
                waiting.append(target)
            reached.add(key)
    return reached
