"""Finds a page's title, apart from its site's name, and the heading that shows it."""

import re
from collections.abc import Collection

from lxml.html import HtmlElement

from cloneapp.sync.page.tree import HEADINGS, body_of, is_inside, letters_of, meta_contents, one_line, text_of

_SEPARATOR = r"(?: ?[|｜·•»›] ?| [-–—/~] | ?::? )"


def site_names(home: HtmlElement) -> frozenset[str]:
    """What the home page calls the site: its whole title, and each part of it."""
    return frozenset(filter(None, (_title_element(home), *title_parts(home), *meta_contents(home, "og:site_name"))))


def title_parts(root: HtmlElement) -> list[str]:
    """The `<title>` split at its separators, such as into a site's name and its tagline."""
    return re.split(_SEPARATOR, _title_element(root))


def find_title(root: HtmlElement, guessed: str, names: Collection[str]) -> str:
    """The page's title, without the site's `names`. `guessed` is trafilatura's.

    It is the heading that the declared title repeats, since a lone `<h1>` may be the site's name or a section's.
    """
    names = {*names, *meta_contents(root, "og:site_name")}
    typeset_names = {name.replace("'", "’") for name in names}
    names = sorted(names | typeset_names, key=len, reverse=True)
    declared = [_without_names(title, names) for title in (*meta_contents(root, "og:title"), _title_element(root))]
    title = next((title for title in declared if title and title not in names), "")
    candidates = [text_of(heading) for heading in body_of(root).iter(*HEADINGS)]
    candidates = [text for text in (guessed, *candidates) if text and text not in names]
    if not title:
        return candidates[0] if candidates else guessed
    return max((text for text in candidates if _is_main_part(text, title)), key=len, default=title)


def find_headline(root: HtmlElement, title: str) -> HtmlElement | None:
    """The heading that shows the title, whatever its punctuation. Of several, the highest in rank."""
    wanted = letters_of(title) or title
    texts = ((heading, text_of(heading)) for heading in body_of(root).iter(*HEADINGS))
    shown = [heading for heading, text in texts if (letters_of(text) or text) == wanted]
    return min(shown, key=lambda heading: (is_inside(heading, "nav", "aside"), str(heading.tag)), default=None)


def _title_element(root: HtmlElement) -> str:
    return one_line(root.findtext("head/title"))


def _without_names(title: str, names: list[str]) -> str:
    for name in map(re.escape, names):
        title = re.sub(rf"{_SEPARATOR}{name}$|^{name}(?!: ){_SEPARATOR}", "", title)
    return title


def _is_main_part(text: str, title: str) -> bool:
    """Whether the title is the text, alone or with a name that we do not know after or before it."""
    if text not in title:
        return False
    return bool(re.search(rf"^{re.escape(text)}(?:$|(?!: ){_SEPARATOR})|(?!: ){_SEPARATOR}{re.escape(text)}$", title))
