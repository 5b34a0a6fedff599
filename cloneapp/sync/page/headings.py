"""Finds a page's title, the heading that shows it, and the anchor that scrolls to each heading."""

import re
from collections.abc import Collection

from lxml.html import HtmlElement

from cloneapp.sync.page.tree import (
    HEADINGS,
    collapse_whitespace,
    drop,
    get_body,
    get_text,
    is_inside,
    keep_letters,
    read_meta,
)

_SEPARATOR = r"(?: ?[|｜·•»›] ?| [-–—/~] | ?::? )"

ANCHOR = "data-cloneapp-anchor"  # the attribute in which a heading keeps its anchor


def read_site_names(home: HtmlElement) -> frozenset[str]:
    """Return what the home page calls the site: its whole title, and each part of it."""
    return frozenset(filter(None, (_read_title_element(home), *split_title(home), *read_meta(home, "og:site_name"))))


def split_title(root: HtmlElement) -> list[str]:
    """Return the `<title>` split at its separators, such as into a site's name and its tagline."""
    return re.split(_SEPARATOR, _read_title_element(root))


def find_title(root: HtmlElement, guessed: str, names: Collection[str]) -> str:
    """Return the page's title, without the site's `names`. `guessed` is trafilatura's.

    It is the heading that the declared title repeats, since a lone `<h1>` may be the site's name or a section's.
    """
    names = {*names, *read_meta(root, "og:site_name")}
    typeset_names = {name.replace("'", "’") for name in names}
    names = sorted(names | typeset_names, key=len, reverse=True)
    declared = [_remove_site_names(title, names) for title in (*read_meta(root, "og:title"), _read_title_element(root))]
    title = next((title for title in declared if title and title not in names), "")
    candidates = [get_text(heading) for heading in get_body(root).iter(*HEADINGS)]
    candidates = [text for text in (guessed, *candidates) if text and text not in names]
    if not title:
        return candidates[0] if candidates else guessed
    return max((text for text in candidates if _is_main_part(text, title)), key=len, default=title)


def find_headline(root: HtmlElement, title: str) -> HtmlElement | None:
    """Return the heading that shows the title, whatever its punctuation. Of several, the highest in rank."""
    wanted = keep_letters(title) or title
    texts = ((heading, get_text(heading)) for heading in get_body(root).iter(*HEADINGS))
    shown = [heading for heading, text in texts if (keep_letters(text) or text) == wanted]
    return min(shown, key=lambda heading: (is_inside(heading, "nav", "aside"), str(heading.tag)), default=None)


def _read_title_element(root: HtmlElement) -> str:
    return collapse_whitespace(root.findtext("head/title"))


def _remove_site_names(title: str, names: list[str]) -> str:
    for name in map(re.escape, names):
        title = re.sub(rf"{_SEPARATOR}{name}$|^{name}(?!: ){_SEPARATOR}", "", title)
    return title


def _is_main_part(text: str, title: str) -> bool:
    """Return whether the title is the text, alone or with a name that we do not know after or before it."""
    if text not in title:
        return False
    return bool(re.search(rf"^{re.escape(text)}(?:$|(?!: ){_SEPARATOR})|(?!: ){_SEPARATOR}{re.escape(text)}$", title))


def mark_anchors(root: HtmlElement) -> None:
    """Set `ANCHOR` on each heading, to its real anchor or to nothing, and remove its permalink sign."""
    first_with_name: dict[str, HtmlElement] = {}
    for element in [*root.xpath("//*[@id]"), *root.xpath("//a[@name]")]:
        first_with_name.setdefault(_get_target_name(element), element)
    for heading in list(root.iter(*HEADINGS)):
        heading.set(ANCHOR, _find_anchor(heading, first_with_name))
        for link in list(heading.iter("a")):
            if not any(letter.isalnum() for letter in get_text(link)):
                drop([link])
            elif "#" in link.get("href", ""):
                link.drop_tag()


def _find_anchor(heading: HtmlElement, first_with_name: dict[str, HtmlElement]) -> str:
    """Return the name that scrolls to the heading, or empty.

    Where a name is repeated, a browser goes to its first use.
    """
    for element in _list_possible_targets(heading):
        name = _get_target_name(element)
        if name and first_with_name.get(name) is element:
            return name
    return ""


def _get_target_name(element: HtmlElement) -> str:
    return element.get("id") or (element.get("name", "") if element.tag == "a" else "")


def _list_possible_targets(heading: HtmlElement) -> list[HtmlElement]:
    """List the elements that may hold the heading's id.

    Generators put it on the heading, inside it, just before it, or on the section that it opens.
    """
    targets = [heading, *heading.iter("a", "span", "div")]
    before, parent = heading.getprevious(), heading.getparent()
    if before is not None and not get_text(before) and not (before.tail or "").strip():
        targets += before.iter("a", "span")
    if before is None and parent is not None and parent.tag in ("section", "div", "a"):
        targets.append(parent)
    return targets
