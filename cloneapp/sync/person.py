"""Finds a person's name, photo and links on their home and about pages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from cloneapp.corpus.urls import get_host, is_same_site, page_key, resolve_url
from cloneapp.sync.page.headings import read_site_names, split_title
from cloneapp.sync.page.metadata import read_structured_data, tidy_names
from cloneapp.sync.page.tree import (
    collapse_whitespace,
    find_base_address,
    get_text,
    is_inside,
    keep_letters,
    read_meta,
    select,
)

_PLACEHOLDER = re.compile(
    r"admin(?:istrator)?|author|root|unknown|user|(?:john|jane) doe|your? (?:\w\. )?name.*|first ?name.*"
    r"|.*@.*|\S+\.[a-z]{2,}",
    re.I,
)
_PARTICLES = frozenset("al bin da de del della der di do dos du el la le ten ter van von y".split())
# What sites are called, and people are not.
_SITE_WORDS = frozenset(
    """about blog weblog notes notebook journal diary log home homepage page site website portfolio welcome hello hi
    code coding dev developer engineer engineering software tech technology data science systems lab labs group studio
    thoughts musings ramblings writing writings digital garden personal academic research curriculum vitae resume
    profile biography theme starter""".split()
)
_WORD = r"[^\W\d_a-zà-öø-ÿ][\w'’-]*(?:(?<=\b\w)\.)?"
_NAME = rf"{_WORD}(?: (?:(?:{'|'.join(_PARTICLES)}) )*{_WORD}){{0,3}}"
_INTRODUCTIONS = (
    re.compile(rf"(?i:my name is|je m[’']appelle|ich heiße|me llamo|mi chiamo|meu nome é) ({_NAME})"),
    re.compile(rf"(?:^|(?i:hi|hello|hey|there|welcome)\W+)I(?:[’']m| am) ({_NAME})(?=\s*[^\w\s]| and\b|$)"),
    re.compile(rf"^({_NAME}) is an? "),
)
_COPYRIGHT = re.compile(rf"(?:©|\(c\)|Copyright)[\s©,\d–-]*(?:Copyright[\s\d–-]*)?(?:by )?({_NAME})")
_PHOTO_WORD = re.compile(
    r"avatar|portrait|headshot|(?:profile?|prof|author|bio)[-_ ]*(?:pic|photo|im)|\bprofile\b", re.I
)
# The host of each service, the path of a profile there, and its label.
_SERVICES = {
    "github.com": (r"[\w-]+", "GitHub"), "gitlab.com": (r"[\w.-]+", "GitLab"), "codeberg.org": (r"[\w.-]+", "Codeberg"),
    "linkedin.com": (r"in/[^/]+", "LinkedIn"), "twitter.com": (r"(?!share|intent)\w+", "Twitter"),
    "x.com": (r"(?!share|intent)\w+", "X"), "bsky.app": (r"profile/[^/]+", "Bluesky"),
    "scholar.google.com": (r"citations", "Google Scholar"), "orcid.org": (r"[\dX-]+", "ORCID"),
    "stackoverflow.com": (r"users/.+", "Stack Overflow"), "speakerdeck.com": (r"\w+", "Speaker Deck"),
}  # fmt: skip
_MAX_LINKS = 8


@dataclass(frozen=True)
class OwnPage:
    """The home page or an about page, without its hidden parts."""

    address: str
    root: HtmlElement
    paragraphs: tuple[str, ...] = ()  # the owner's words on it; none for a home page that is only a list


def find_name(pages: list[OwnPage], authors: Iterable[str]) -> str:
    """Return the owner's name, or empty. `authors` are those of the feed and of most posts. The home page is first."""
    roots = [page.root for page in pages]
    in_markup = [
        *(person.get("name") for root in roots for person in _list_people(root)),
        *(get_text(name) for root in roots for name in select(root, ".h-card .p-name, .h-card.p-name")[:1]),
        *(name for root in roots for name in read_meta(root, "author")),
        *authors,
    ]
    declared = [name for name in tidy_names(in_markup) if not _PLACEHOLDER.fullmatch(name)]
    openings = [
        *(text for root in roots for text in _list_headings(root)),
        *(text for page in pages for text in page.paragraphs[:3]),
    ]
    said = [found[1] for text in openings for pattern in _INTRODUCTIONS if (found := pattern.search(text))]
    said = [name for name in said if _is_name(name)]
    shown = [name for name in _list_shown_names(pages) if _is_name(name) and " " in name]
    titles = read_site_names(roots[0])
    ranked = [
        *(name for name in declared if " " in name and _is_name(name) and name not in titles),
        *(name for name in said if " " in name),
        *(name for name in (*declared, *shown) for first in said if name.startswith(f"{first} ")),
        *said,
        *(name for name in declared if " " in name and _is_name(name)),
        *shown,
        *(name for name in declared if name not in titles or (" " not in name and name.lower() not in _SITE_WORDS)),
    ]
    return next((name for name in ranked if not _PLACEHOLDER.fullmatch(name)), "")


def _list_shown_names(pages: list[OwnPage]) -> Iterator[str]:
    """Yield what may be a name: the heading over a bio, "Ada Example's blog", and the holder of the copyright."""
    for page in pages:
        if page.paragraphs:
            yield from _list_headings(page.root)
            yield from split_title(page.root)[:1]
    for title in sorted(read_site_names(pages[0].root)):
        yield from re.findall(rf"^({_NAME})[’']s\b", title)
    titles = read_site_names(pages[0].root)  # many themes give the copyright to the site
    for footer in select(pages[0].root, "footer, .footer, #footer"):
        yield from (name for name in _COPYRIGHT.findall(get_text(footer)) if name not in titles)


def _list_headings(root: HtmlElement) -> list[str]:
    return [get_text(heading) for heading in select(root, "h1, .author__name")[:3]]


def find_surnames(titles: Iterable[str]) -> set[str]:
    """Return the last word of each title that may be a full name."""
    return {title.split()[-1] for title in titles if " " in title and _is_name(title)}


def _is_name(text: str) -> bool:
    """Return whether it is written as a name is, in words that a site's title would not have."""
    words = {word.lower() for word in text.split() if len(word) > 2} - _PARTICLES
    is_common = words & _SITE_WORDS or words & {"the", "and", "this", "who", "what"}
    return bool(re.fullmatch(_NAME, text)) and not is_common and not text.endswith(("'s", "’s"))


def _list_people(root: HtmlElement) -> list[dict[str, Any]]:
    """Return the people in the page's JSON-LD: by themselves, or as its subject or author."""
    items = list(read_structured_data(root))
    inner = [item.get(key) for item in items for key in ("mainEntity", "author")]
    return [item for item in (*items, *inner) if isinstance(item, dict) and "Person" in str(item.get("@type"))]


def find_photos(pages: list[OwnPage], name: str) -> list[str]:
    """Return the addresses of the pictures that the pages declare as the owner's, the surest first."""
    declared: list[str] = []
    named: list[str] = []
    for page in pages:
        base = find_base_address(page.root, page.address)
        images = [person.get("image") for person in _list_people(page.root)]
        images = [image.get("url") if isinstance(image, dict) else image for image in images]
        images += [image.get("src") for image in select(page.root, "img.u-photo")]
        if read_meta(page.root, "og:type") == ["profile"]:
            images += read_meta(page.root, "og:image")
        declared += [resolve_url(image, base) for image in images if isinstance(image, str) and image]
        portraits = [image for image in page.root.iter("img") if _is_portrait(image, name)]
        sources = {resolve_url(image.get("src", ""), base) for image in portraits if image.get("src")}
        if len(sources) == 1:  # several are a team's, or those of people who comment
            named += sources
    return list(dict.fromkeys(filter(None, (*declared, *named))))


def _is_portrait(image: HtmlElement, name: str) -> bool:
    classes = (element.get("class", "") for element in (image, *list(image.iterancestors())[:5]))
    words = " ".join([*classes, image.get("alt", ""), image.get("src", "").rpartition("/")[2]])
    shows_name = bool(name) and " " in name and keep_letters(name) in keep_letters(image.get("alt", ""))
    is_logo = "logo" in f"{image.get('alt')} {image.get('src')}".lower()
    return (shows_name or bool(_PHOTO_WORD.search(words))) and not is_logo and not is_inside(image, "blockquote")


def find_links(pages: list[OwnPage]) -> dict[str, str]:
    """Return the owner's profiles elsewhere, by label: `rel="me"`, `sameAs`, and links named only for a service."""
    links: dict[str, str] = {}
    for page in pages:
        for written in _list_profile_links(page.root):
            address = resolve_url(written)
            is_new = address and page_key(address) not in map(page_key, links.values())
            if is_new and not is_same_site(address, page.address):
                links.setdefault(_find_service(address) or get_host(address).removeprefix("www."), address)
    return dict(list(links.items())[:_MAX_LINKS])


def _list_profile_links(root: HtmlElement) -> Iterator[str]:
    yield from (link.get("href", "") for link in select(root, "a[rel~=me], link[rel~=me]"))
    for item in read_structured_data(root):
        for holder in (item, item.get("mainEntity"), item.get("author")):
            same_as = holder.get("sameAs") if isinstance(holder, dict) else None
            yield from (one for one in (same_as if isinstance(same_as, list) else [same_as]) if isinstance(one, str))
    for link in root.iter("a"):
        service, words = _find_service(resolve_url(link.get("href", ""))), keep_letters(get_text(link))
        # A link with a person's name as its words may be to a colleague's profile.
        is_bare = service and (words in keep_letters(service) or words == f"my{keep_letters(service)}")
        if is_bare and link.find(".//img") is None and not is_inside(link, "blockquote"):
            yield link.get("href", "")


def _find_service(address: str) -> str:
    """Return the label of the service on which the address is a profile, or empty."""
    host = re.sub(r"^(?:www|[a-z]{2})\.(?=.*\.)", "", get_host(address))
    path, label = _SERVICES.get(host, ("", ""))
    return label if re.fullmatch(path, urlsplit(address).path.strip("/")) else ""


def find_cv_link(pages: list[OwnPage]) -> str:
    """Return the address of a PDF that the pages offer as a CV, or empty. It is not fetched."""
    for page in pages:
        for link in page.root.iter("a"):
            address = resolve_url(link.get("href", ""), find_base_address(page.root, page.address))
            words = collapse_whitespace(f"{get_text(link)} {link.get('title', '')} {address.rpartition('/')[2]}")
            if urlsplit(address).path.lower().endswith(".pdf") and re.search(
                r"(?<![a-z])(?:cv|r[eé]sum[eé]|vitae)", words, re.I
            ):
                return address
    return ""
