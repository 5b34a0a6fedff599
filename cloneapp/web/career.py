"""Lays out the about page: dated entries as a timeline, and projects as cards. No word is added or dropped."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from markupsafe import Markup

from cloneapp.corpus.documents import Document
from cloneapp.web.context import corpus
from cloneapp.web.documents import document_html

_TAG = re.compile(r"""<(/?)(\w+)(?:"[^"]*"|'[^']*'|[^>"'])*>""")  # sanitised HTML has no other <
_VOID_TAGS = ("br", "hr", "img", "input", "wbr")
_YEAR = r"(?<!\d)(?:19|20)\d\d(?!\d)"
_RANGE = rf"{_YEAR}[^<>,()]{{0,6}}(?:[-–—~〜～]|\b(?:to|à|bis)\b)"
_PERIOD = re.compile(
    rf"\s*[(（](?=[^()（）<>]{{0,30}}{_YEAR})(?P<enclosed>[^()（）<>]{{4,50}})[)）]\s*$"
    rf"|\s*[,|·、]\s*(?=[^,|·、<>]{{0,12}}{_RANGE})(?P<trailing>[^,|·、<>()（）]{{5,40}})$"
)
_BOLD_LEAD = re.compile(r"\s*(?P<paragraph><p>)?<strong>(?P<title>.*?)</strong>\s*(?:[:：]|(?=<|$))\s*", re.S)
_PROJECTS = re.compile(r"\bproje(?:ct|t|kt)|\bproyect|\bprogett|open.source|プロジェクト|個人開発|项目", re.I)

Layout = Literal["prose", "timeline", "cards"]


@dataclass(frozen=True)
class Entry:
    """A job, a degree or a project."""

    title: Markup
    body: Markup
    period: Markup
    attributes: Markup  # of its heading, with the id that citations point to


@dataclass(frozen=True)
class Part:
    """A section of the persona: its heading and opening text, then its entries."""

    opening: Markup
    layout: Layout = "prose"
    entries: tuple[Entry, ...] = ()


@dataclass(frozen=True)
class _Element:
    tag: str
    start_tag: str
    inner: str
    html: str


def persona_parts(document: Document) -> tuple[Part, ...]:
    """Return the persona's sections, each with the layout that its shape allows."""
    return _lay_out(document_html(document))


def synced_projects(persona: Document) -> list[Document]:
    """Return the projects that the persona does not link to: those with a description first, then the newest."""
    linked = {url.rstrip("/.").lower() for url in re.findall(r"https?://[^\s<>()]+", persona.body)}
    projects = [post for post in corpus().blog.posts if post.genre == "project" and post.url.lower() not in linked]
    return sorted(
        projects, key=lambda post: (bool(post.excerpt), post.updated or post.date or datetime.date.min), reverse=True
    )


@lru_cache(maxsize=16)
def _lay_out(html: str) -> tuple[Part, ...]:
    opening, *sections = _group_elements("h2", list(_split_elements(html)))
    return (Part(_join(opening)), *map(_lay_out_section, sections))


def _lay_out_section(elements: Sequence[_Element]) -> Part:
    opening, *groups = _group_elements("h3", elements)
    is_projects = bool(_PROJECTS.search(elements[0].inner))
    if groups:
        entries = [_make_entry(heading.inner, _join(rest), heading.start_tag[3:-1]) for heading, *rest in groups]
        is_dated = 2 * sum(bool(re.search(_YEAR, heading.inner)) for heading, *_ in groups) >= len(groups)
    elif elements[-1].tag == "ul":
        opening = opening[:-1]
        entries = [_read_list_entry(item.inner) for item in _split_elements(elements[-1].inner)]
        is_dated = all(
            re.search(_YEAR, entry.title + entry.period) or re.search(_RANGE, entry.body[:120]) for entry in entries
        )
    else:
        return Part(_join(elements))
    if is_projects or is_dated:
        return Part(_join(opening), "cards" if is_projects else "timeline", tuple(entries))
    return Part(_join(elements))


def _read_list_entry(item: str) -> Entry:
    """Take a list item's bold opening as its title, if a colon or a line's end sets it apart."""
    lead = _BOLD_LEAD.match(item)
    if not lead or "<strong>" in lead["title"] or "</strong>" in lead["title"]:
        return _make_entry("", item)
    return _make_entry(
        lead["title"].rstrip(" :："), (lead["paragraph"] or "") + item[lead.end() :].removeprefix("<br>")
    )


def _make_entry(title: str, body: str, attributes: str = "") -> Entry:
    period = ""
    if (found := _PERIOD.search(title)) and found.start():
        title, period = title[: found.start()], found["enclosed"] or found["trailing"]
    return Entry(Markup(title), Markup(body), Markup(period), Markup(attributes))


def _split_elements(html: str) -> Iterator[_Element]:
    """Yield the outermost elements of sanitised HTML. Text between two goes with the second."""
    depth = end = 0
    opened = None
    for tag in _TAG.finditer(html):
        if depth == 0:
            opened = tag
        if tag[1]:
            depth -= 1
        elif tag[2] not in _VOID_TAGS and not tag[0].endswith("/>"):
            depth += 1
        if depth == 0 and opened:
            yield _Element(opened[2], opened[0], html[opened.end() : tag.start()], html[end : tag.end()])
            end = tag.end()
    if html[end:].strip():
        yield _Element("", "", html[end:], html[end:])


def _group_elements(tag: str, elements: Sequence[_Element]) -> list[list[_Element]]:
    """Split the elements before each one with the tag. The first group may be empty."""
    groups: list[list[_Element]] = [[]]
    for element in elements:
        if element.tag == tag:
            groups.append([])
        groups[-1].append(element)
    return groups


def _join(elements: Sequence[_Element]) -> Markup:
    return Markup("".join(element.html for element in elements))
