"""Finds the id that a browser would scroll to for each heading."""

from lxml.html import HtmlElement

from cloneapp.sync.page.tree import HEADINGS, drop, text_of

ANCHOR = "data-cloneapp-anchor"


def mark_anchors(root: HtmlElement) -> None:
    """Set `ANCHOR` on each heading, to its real anchor or to nothing, and remove its permalink sign."""
    first_with: dict[str, HtmlElement] = {}
    for element in [*root.xpath("//*[@id]"), *root.xpath("//a[@name]")]:
        first_with.setdefault(_name_of(element), element)
    for heading in list(root.iter(*HEADINGS)):
        named = (element for element in _bearers(heading) if first_with.get(_name_of(element)) is element)
        heading.set(ANCHOR, next(filter(None, map(_name_of, named)), ""))
        for link in list(heading.iter("a")):
            if not any(letter.isalnum() for letter in text_of(link)):
                drop([link])
            elif "#" in link.get("href", ""):
                link.drop_tag()


def _name_of(element: HtmlElement) -> str:
    return element.get("id") or (element.get("name", "") if element.tag == "a" else "")


def _bearers(heading: HtmlElement) -> list[HtmlElement]:
    """Where generators put the id: on the heading, inside it, just before it, or on the section that it opens."""
    bearers = [heading, *heading.iter("a", "span", "div")]
    before, parent = heading.getprevious(), heading.getparent()
    if before is not None and not text_of(before) and not (before.tail or "").strip():
        bearers += before.iter("a", "span")
    if before is None and parent is not None and parent.tag in ("section", "div", "a"):
        bearers.append(parent)
    return bearers
