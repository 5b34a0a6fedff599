"""Puts a page that React streamed back together, as its scripts would."""

import re

from lxml.html import HtmlElement

STREAMED_PART = "cloneapp-part"  # the tag that is left around each part
# React sends a part in a hidden element, then calls `$RC(boundary, part)` or `$RS(part, placeholder)`.
_STREAMED = re.compile(r"""\$R([CRS])\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']""")


def place_streamed_parts(root: HtmlElement) -> None:
    """Move each part that React streamed to its place, in place of "Loading…". The tree must still have comments."""
    calls = [call for script in root.iter("script") for call in _STREAMED.findall(script.text or "")]
    by_id = {element.get("id"): element for element in root.xpath("//*[@id]")} if calls else {}
    for function, first, second in calls:
        place_id, part_id = (second, first) if function == "S" else (first, second)
        place, part = by_id.pop(place_id, None), by_id.pop(part_id, None)
        if place is None or part is None or place.getparent() is None or part in place.iterancestors():
            continue
        if function != "S":
            _remove_fallback(place)
        tail = place.tail
        place.clear()
        place.tag, place.text, place.tail = STREAMED_PART, part.text, tail
        place.extend(list(part))
        part.text = None


def _remove_fallback(boundary: HtmlElement) -> None:
    """Remove what follows a boundary's `<template>`, up to the `<!--/$-->` that closes it."""
    fallback: list[HtmlElement] = []
    depth = 1
    for node in boundary.itersiblings():
        if not isinstance(node.tag, str):
            depth += -1 if node.text == "/$" else (node.text or "").startswith("$")
        if depth == 0:
            boundary.tail = None
            for element in fallback:
                element.getparent().remove(element)  # type: ignore[union-attr]
            return
        fallback.append(node)
