"""Finds the id that a browser would scroll to for each heading."""

from lxml.html import HtmlElement

from cloneapp.sync.page.tree import HEADINGS, drop, text_of

ANCHOR = "data-cloneapp-anchor"  # the attribute in which a heading keeps its anchor


def mark_anchors(root: HtmlElement) -> None:
    """Set `ANCHOR` on each heading, to its real anchor or to nothing, and remove its permalink sign."""
    first_with_name: dict[str, HtmlElement] = {}
    for element in [*root.xpath("//*[@id]"), *root.xpath("//a[@name]")]:
        first_with_name.setdefault(_name_of(element), element)
    for heading in list(root.iter(*HEADINGS)):
        heading.set(ANCHOR, _anchor_of(heading, first_with_name))
        for link in list(heading.iter("a")):
            if not any(letter.isalnum() for letter in text_of(link)):
                drop([link])
            elif "#" in link.get("href", ""):
                link.drop_tag()


def _anchor_of(heading: HtmlElement, first_with_name: dict[str, HtmlElement]) -> str:
    """The name that scrolls to the heading, or empty. Where a name is repeated, a browser goes to its first use."""
    for element in _possible_targets(heading):
        name = _name_of(element)
        if name and first_with_name.get(name) is element:
            return name
    return ""


def _name_of(element: HtmlElement) -> str:
    return element.get("id") or (element.get("name", "") if element.tag == "a" else "")


def _possible_targets(heading: HtmlElement) -> list[HtmlElement]:
    """Where generators put the id: on the heading, inside it, just before it, or on the section that it opens."""
    targets = [heading, *heading.iter("a", "span", "div")]
    before, parent = heading.getprevious(), heading.getparent()
    if before is not None and not text_of(before) and not (before.tail or "").strip():
        targets += before.iter("a", "span")
    if before is None and parent is not None and parent.tag in ("section", "div", "a"):
        targets.append(parent)
    return targets
