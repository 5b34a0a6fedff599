"""Recognizes the sample pages that a theme came with, and that the owner never deleted."""

import re
from collections.abc import Callable, Collection, Iterable

from cloneapp.corpus import prose
from cloneapp.corpus.urls import page_key, segments_of
from cloneapp.sync.sitemaps import check_address_count

MANY_DEMOS = 3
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


def is_demo_text(markdown: str) -> bool:
    """Return whether a text says that it is a sample, or is mostly lorem ipsum."""
    sentences = prose.own_sentences(markdown[:10_000])
    words = re.findall(r"\w+", " ".join(sentences).lower())
    filler = [word for word in words if word in _FILLER_WORDS]
    is_filler = len(set(filler)) >= 5 and len(filler) > _FILLER_SHARE * len(words)
    return is_filler or bool(_SAMPLE.search(" ".join(sentences)[:_OPENING_CHARS]))


def find_reached(home: str, ends: Collection[str], fetch_links: Callable[[str], Iterable[str]]) -> set[str]:
    """Return the keys of the pages that a visitor finds from the home page.

    The links of `ends`, which are posts, are not followed: "Next post" leads to every sample. So does a site map.
    """
    reached, waiting = {page_key(home)}, [home]
    while waiting:
        check_address_count(len(reached))
        for target in fetch_links(waiting.pop()):
            key = page_key(target)
            if key not in reached and key not in ends and segments_of(target)[-1:] != ["sitemap"]:
                waiting.append(target)
            reached.add(key)
    return reached
