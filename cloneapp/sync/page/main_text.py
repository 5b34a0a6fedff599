"""Finds the element that holds a page's own text, and removes the theme's boilerplate from around and inside it."""

import copy
import re
from collections import Counter

from lxml import etree, html
from lxml.html import HtmlElement

from cloneapp.sync.page.guesses import guess_main_text
from cloneapp.sync.page.headings import ANCHOR
from cloneapp.sync.page.tree import (
    HEADINGS,
    drop,
    ends_with_element,
    get_body,
    get_classes,
    get_text,
    is_inside,
    select,
)

# What themes and microformats call the body of a post, the surest first.
_CONTENT_SELECTORS = (
    "[itemprop~=articleBody], .e-content",
    ".entry-content, .post-content, .post-body, .gh-content, .available-content",
    ".article-content, .article-body, .article-entry, .post__content, .article__content, #quarto-document-content",
    ".markdown-body, .markdown, .prose, [class*='-markdown']",
)
_BOILERPLATE_CLASS = re.compile(
    r"(?:(?:post|entry|article|blog|site|page|wp-block(?:-post)?|jp|js|p|u|gh|quarto)[-_]+)?"
    r"(?:comments?|commentlist|disqus|giscus|utterances|webmentions?|replies|respond|related|relatedposts|recommended"
    r"|read-next|share|sharing|sharedaddy|social|sidebar|widget|breadcrumbs?|pagination|paginator|pager|prev-?next"
    r"|nav|navbar|navigation|menu|toc|table-of-contents|newsletter|subscribe|subscription|tags|tagcloud|categories|meta"
    r"|metadata|byline|author-(?:bio|box|card|info)|copyright|license|reward|donate|footer|cookie|skip-link|headerlink)"
    r"(?:[-_].*)?"
)
_BOILERPLATE_ID = re.compile(
    r"comments?(?:[-_](?:area|list|section|container))?|disqus_thread|respond|sidebar|footer|toc|tableofcontents|webmentions"
)
_BOILERPLATE_ROLES = ("navigation", "banner", "contentinfo", "complementary", "search", "doc-toc", "doc-backlink")
_WRAPPERS = ("div", "main", "article", "section", "form", "center", "table", "tbody", "tr", "td")
_PROSE = ("p", "pre", "blockquote", "li", *HEADINGS[1:])
_MOST_OF_THE_TEXT = 0.8
_REACH_CHARS = 30_000
_SHORTEST_PARAGRAPH_BYTES = 80


def remove_boilerplate(root: HtmlElement, kept: list[HtmlElement]) -> list[str]:
    """Remove navigation, comments and the like, and return their texts. Spare `kept`, and what wraps it."""
    content = [element for selector in _CONTENT_SELECTORS for element in select(root, selector)[:1]]
    content = [element for element in content if not _is_in_comments(element)]
    landmarks = [*kept, *content, *root.xpath("(//main)[1]")]
    spared = {element for landmark in landmarks for element in (landmark, *landmark.iterancestors())}
    spared |= {aside for text in content for aside in text.iter("aside") if not _is_named_as_boilerplate(aside)}
    unspared = (element for element in get_body(root).iterdescendants() if element not in spared)
    boilerplate = [element for element in unspared if _is_boilerplate(element)]
    texts = [get_text(element) for element in boilerplate]
    drop(boilerplate)
    return texts


def find_main_text(root: HtmlElement) -> HtmlElement | None:
    """Return the element that the theme names as the text, or else the one that holds what trafilatura takes for it."""
    for selector in _CONTENT_SELECTORS:
        named = _select_outermost(select(root, selector))
        sizes = [len(get_text(element)) for element in named]
        if sum(sizes) and max(sizes) >= _MOST_OF_THE_TEXT * sum(sizes):
            return named[sizes.index(max(sizes))]
    text = guess_main_text(root)
    return _find_smallest_container(text, get_body(root)) if text else None


def find_whole_text(root: HtmlElement) -> HtmlElement | None:
    """Return the element with all the text of a page about the owner, which is often in several boxes."""
    body = get_body(root)
    drop(
        header
        for header in body.xpath("header | */header[not(ancestor::main | ancestor::article)]")
        if not _has_paragraph(header)
    )
    parts = [*select(body, "main, [role=main]")[:1], *filter(_is_paragraph, body.iter("p"))]
    if (usual := find_main_text(root)) is not None:
        parts.append(usual)
    if not parts:
        return None
    around = [parts[0], *parts[0].iterancestors()]
    levels = {element: level for level, element in enumerate(around)}
    highest = max(next(levels[above] for above in (part, *part.iterancestors()) if above in levels) for part in parts)
    return around[highest]


def _has_paragraph(element: HtmlElement) -> bool:
    return any(map(_is_paragraph, element.iter("p")))


def _is_paragraph(element: HtmlElement) -> bool:
    return len(get_text(element).encode()) > _SHORTEST_PARAGRAPH_BYTES


def combine_elements(elements: list[HtmlElement]) -> HtmlElement:
    """Return one element with a copy of each of these, for a selector that matches several."""
    together = html.Element("div")
    for element in _select_outermost(elements):
        duplicate = copy.deepcopy(element)
        duplicate.tail = "\n"
        together.append(duplicate)
    return together


def trim_ends(main: HtmlElement, *, keeps_header: bool) -> None:
    """Remove the header above the text, and the last headings if what was under them has gone."""
    for heading in reversed(list(main.iterdescendants(*HEADINGS))):
        if not ends_with_element(main, heading):
            break
        drop([heading])
    header = main.find(".//header")
    if header is None or (keeps_header and _has_paragraph(header)):
        return
    if get_text(main).startswith(get_text(header)) and not header.xpath(".//h2 | .//h3"):
        drop([header])


def _select_outermost(elements: list[HtmlElement]) -> list[HtmlElement]:
    """Return the elements that are not inside another of them."""
    among = set(elements)
    return [element for element in elements if among.isdisjoint(element.iterancestors())]


def _find_smallest_container(text: str, element: HtmlElement) -> HtmlElement:
    """Go down through wrappers while one holds most of the text, and leaves no paragraph of it behind."""
    matching_chars = _count_matching_chars(text, element)

    def has_prose(part: HtmlElement) -> bool:
        return any(matching_chars[block] for block in part.iter(*_PROSE))

    while children := [child for child in element if child.tag in _WRAPPERS]:
        largest = max(children, key=lambda child: matching_chars[child])
        if matching_chars[largest] < _MOST_OF_THE_TEXT * matching_chars[element]:
            break
        is_marked_as_text = largest.tag in ("article", "main")
        others = (child for child in element if child is not largest and child.tag != "header")
        if not is_marked_as_text and any(has_prose(child) for child in others if _may_be_text(child)):
            break
        element = largest
    return element


def _count_matching_chars(text: str, root: HtmlElement) -> Counter[HtmlElement]:
    """Return how many characters of `text` each element holds. Each piece is sought only near where it is due."""
    counts: Counter[HtmlElement] = Counter()
    position = 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        holder = element if event == "start" else element.getparent()
        piece = "".join(((element.text if event == "start" else element.tail) or "").split())
        is_found = (
            len(piece) > 3 and text.find(piece[:60], max(0, position - _REACH_CHARS), position + _REACH_CHARS) >= 0
        )
        if is_found:
            position += len(piece)
        if holder is not None:
            counts[holder] += len(piece) * is_found + (counts[element] if event == "end" else 0)
    return counts


def _may_be_text(element: HtmlElement) -> bool:
    """Return whether the element is a paragraph or a section of the text, rather than one of the theme's boxes."""
    return element.tag not in ("div", "table") or (len(element) > 0 and bool(element[0].get(ANCHOR)))


def _is_boilerplate(element: HtmlElement) -> bool:
    has_boilerplate_tag = element.tag in ("nav", "aside", "footer", "form") or element.get("role") in _BOILERPLATE_ROLES
    is_comment = element.get("itemprop") == "comment"
    if not (_is_named_as_boilerplate(element) or has_boilerplate_tag or is_comment):
        return False
    is_footnote = "footnote" in element.get("class", "")
    return not is_footnote and not _is_in_a_sentence(element) and not is_inside(element, "pre", "code", "blockquote")


def _is_in_a_sentence(element: HtmlElement) -> bool:
    """Return whether it is some words of the text, such as a `<span class="comment">`, whatever its class."""
    line = element.getparent()
    if element.tag not in ("span", "em", "i", "b", "strong", "small", "mark") or line is None:
        return False
    has_words_beside = bool((line.text or "").strip() or (element.tail or "").strip())
    return "comment" in get_classes(element) or (line.tag in ("p", "li", "td") and has_words_beside)


def _is_named_as_boilerplate(element: HtmlElement) -> bool:
    return any(map(_BOILERPLATE_CLASS.fullmatch, get_classes(element))) or _has_boilerplate_id(element)


def _has_boilerplate_id(element: HtmlElement) -> bool:
    """Return whether its id is one such as `comments`.

    A heading's or section's id only repeats its words, so never is.
    """
    if element.tag in HEADINGS or any(re.fullmatch(r"level\d|section", name) for name in get_classes(element)):
        return False
    return bool(_BOILERPLATE_ID.fullmatch(element.get("id", "").lower()))


def _is_in_comments(element: HtmlElement) -> bool:
    names = (name for above in element.iterancestors() for name in (*get_classes(above), above.get("id", "")))
    return any(re.fullmatch(r"(?:[pu]-)?comment(?:s|-list)?|webmentions?|h-cite", name) for name in names)
