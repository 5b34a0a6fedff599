"""What a published site says of its owner, for `cloneapp init --from`."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urljoin

import tomlkit
from lxml.html import HtmlElement

from cloneapp.corpus import headers, prose
from cloneapp.corpus.documents import Genre
from cloneapp.corpus.urls import get_host, page_key
from cloneapp.settings import Settings, SyncSource, read_toml
from cloneapp.sync import limits, person
from cloneapp.sync.fetching import FetchFailed
from cloneapp.sync.folder import SavedPost, SourceFolder
from cloneapp.sync.listing import Listing, Method
from cloneapp.sync.page import kinds
from cloneapp.sync.page.headings import split_title
from cloneapp.sync.page.metadata import Metadata, read_declared_language, read_description
from cloneapp.sync.page.reading import LeftOut, find_about_links
from cloneapp.sync.page.tree import get_text, parse, select
from cloneapp.sync.page.visibility import remove_unseen
from cloneapp.sync.run import SyncReport
from cloneapp.sync.sources import remember_source, save_settings

_TAGLINE_SELECTOR = ".site-description, .wp-block-site-tagline, .site-subtitle, .site-tagline, .tagline"
_TAGLINE_CHARS = 160
_THEMES_TAGLINE = re.compile(
    r"\btheme\b|\]\(|write an awesome description|just another \w+ site|^personal description$", re.I
)
_BIO_CHARS = 8000  # the persona is in every prompt
_MIN_LANGUAGE_SHARE = 0.05  # a stray post does not make a language of the site
_PHOTO_TYPES = {"jpg": rb"\xff\xd8\xff", "png": rb"\x89PNG", "gif": rb"GIF8", "webp": rb"RIFF....WEBP"}
_IMAGE = re.compile(r"\[?!\[(?:\\.|[^\]\\])*\]\([^)]*\)(?:\]\([^)]*\))?")
_HEADING = re.compile(r"#+ (.*?)(?: \{#.*\})?")


@dataclass(frozen=True)
class Photo:
    """A picture of the owner. It has no content if it could not be fetched."""

    address: str
    content: bytes = b""
    suffix: str = ""


@dataclass(frozen=True)
class Owner:
    """The details that `init --from` takes from a source. What was not found is empty."""

    source: SyncSource
    home: str
    name: str
    tagline: str
    languages: tuple[str, ...]  # the commonest first
    bios: dict[str, str]  # the home and about pages as a persona's Markdown, by language
    bio_addresses: tuple[str, ...]
    counts: Counter[Genre]
    demo_count: int
    links: dict[str, str]
    photo: Photo | None
    cv_address: str

    def with_introduction(self, persona: str, language: str) -> str:
        """Return the persona's outline, with the owner's bio before its first heading."""
        bio = self.bios.get(language)
        return persona.replace("\n## ", f"\n{bio}\n\n## ", 1) if bio else persona


def find_owner(settings: Settings, source: SyncSource, listing: Listing, report: SyncReport) -> Owner:
    """Read the owner from the home and about pages, the feed, and the posts that `report` tells of."""
    is_site = listing.method not in (Method.GITHUB, Method.PDFS)
    home = "" if listing.method is Method.PDFS else listing.scope.root
    root = listing.fetch_page(home) if is_site else parse(b"")
    feed = listing.feed.metadata if listing.feed else Metadata()
    languages = _find_main_languages(report) or [
        read_declared_language(root) or feed.language or settings.default_locale
    ]
    saved = _list_posts_in_use(settings, source, listing)

    pages = [person.OwnPage(home, root)]
    bios: dict[str, list[str]] = {}
    bio_pages = _select_bio_pages(saved, home, root) if is_site else [post for post in saved if post.genre == "page"]
    for post in bio_pages:
        header, body = headers.parse(headers.read_text(post.file))
        bios.setdefault(header.text("lang") or languages[0], []).extend(_split_into_blocks(body))
        paragraphs = tuple(prose.iter_own_paragraphs(body))
        if not is_site or page_key(post.address) == page_key(home):
            pages[0] = person.OwnPage(home, root, paragraphs)
        else:
            pages.append(person.OwnPage(post.address, listing.fetch_page(post.address), paragraphs))
    for page in pages:
        remove_unseen(page.root)

    name = person.find_name(pages, [*feed.authors[:1], _find_main_author(report.authors)])
    return Owner(
        source=source,
        home=home,
        name=name,
        tagline=_find_tagline(root, descriptions=[read_description(root), feed.description], name=name),
        languages=tuple(dict.fromkeys([*languages, *bios])),
        bios={language: _join_blocks(blocks, name) for language, blocks in bios.items()},
        bio_addresses=tuple(post.address for post in bio_pages),
        counts=Counter(post.genre for post in saved),
        demo_count=sum(len(report.left_out.get(reason, ())) for reason in (LeftOut.DEMO, LeftOut.DEMO_UNLINKED)),
        links=person.find_links(pages),
        photo=_fetch_photo(listing, person.find_photos(pages, name)),
        cv_address=person.find_cv_link(pages),
    )


def _list_posts_in_use(settings: Settings, source: SyncSource, listing: Listing) -> list[SavedPost]:
    """Return the source's posts, with those that another source was the first to hold."""
    posts = {}
    for each in (*settings.sources, source):
        for key, post in SourceFolder.for_source(settings, each).read_posts().items():
            if key in listing.pages and not (post.is_withdrawn or post.is_held_back):
                posts[key] = post
    return list(posts.values())


def _select_bio_pages(saved: list[SavedPost], home: str, root: HtmlElement) -> list[SavedPost]:
    """Return the home pages that hold a bio, and then the about pages. A CV waits for `cloneapp profile`."""
    linked = find_about_links(root, home)
    pages = [post for post in saved if post.genre == "page" and not kinds.is_cv(post.address, home)]
    front = [post for post in pages if kinds.is_front_page(post.address, home)]
    about = [post for post in pages if kinds.is_about(post.address, home) or page_key(post.address) in linked]
    return [*front, *(post for post in about if post not in front)]


def _fetch_photo(listing: Listing, addresses: list[str]) -> Photo | None:
    """Return the first picture that the site itself serves. Another host is never asked."""
    for address in addresses:
        with suppress(FetchFailed):
            content = listing.fetcher.get(address, max_bytes=limits.MAX_PHOTO_BYTES).body
            for suffix, start in _PHOTO_TYPES.items():
                if re.match(start, content, re.S):
                    return Photo(address, content, suffix)
    return Photo(addresses[0]) if addresses else None


def _find_tagline(root: HtmlElement, *, descriptions: list[str], name: str) -> str:
    """Return the theme's own tagline, or else a description of the site, or else the rest of the home page's title."""
    shown = [get_text(element) for element in select(root, _TAGLINE_SELECTOR)]
    in_title = [part for part in split_title(root)[1:] if " " in part]
    for line in (*shown, *descriptions, *in_title):
        is_cut_from_a_post = line.endswith(("…", "..."))
        is_a_title = line == name or kinds.ABOUT.fullmatch(line.lower().replace(" ", "-"))
        if line and not (is_a_title or is_cut_from_a_post or _THEMES_TAGLINE.search(line)):
            return prose.shorten(line, _TAGLINE_CHARS)
    return ""


def _find_main_languages(report: SyncReport) -> list[str]:
    """Return the languages of the posts, the commonest first."""
    needed = _MIN_LANGUAGE_SHARE * report.post_count
    return [code for code, count in report.languages.most_common() if code and count >= needed]


def _find_main_author(authors: Counter[str]) -> str:
    """Return who signs over half of the posts, or empty."""
    return next((author for author, count in authors.items() if count > authors.total() / 2), "")


def _split_into_blocks(markdown: str) -> list[str]:
    """Return a page's blocks as a persona holds them: no pictures, no code, and headings from the second level."""
    without_code = re.sub(r"^(`{3,}).*?^\1$", "", markdown, flags=re.M | re.S)
    blocks = [_IMAGE.sub("", block).strip() for block in without_code.split("\n\n")]
    top = min((len(block.split()[0]) for block in blocks if _HEADING.fullmatch(block)), default=0)
    kept = []
    for block in blocks:
        if heading := _HEADING.fullmatch(block):
            block = f"{'##' if len(block.split()[0]) == top else '###'} {heading[1]}"
        in_a_document = f"{block}\n\n."
        # A persona's reader takes some visible text, such as `{% if %}`, for markup that hides what follows.
        if block.strip("-") and prose.clean(in_a_document).split() == in_a_document.split():
            kept.append(block)
    return kept


def _join_blocks(blocks: list[str], name: str) -> str:
    """Return the blocks that fit in a persona, each once, from the first that is not a heading."""
    kept: list[str] = []
    for block in dict.fromkeys(blocks):
        if sum(map(len, kept)) + len(block) > _BIO_CHARS:
            break
        if not block.startswith("#") or (kept and block.lstrip("# ") != name):
            kept.append(block)
    while kept and kept[-1].startswith("#"):
        kept.pop()
    return "\n\n".join(kept)


def write_settings(settings: Settings, owner: Owner) -> None:
    """Add the source to site.toml, with the owner's details in place of the outline's examples. Save their photo."""
    path = settings.content / "site.toml"
    text = path.read_text(encoding="utf-8-sig")
    already_set = read_toml(path)
    links = tomlkit.inline_table()
    values: dict[str, object] = {"tagline": owner.tagline, "links": links}
    if owner.home:
        links[get_host(owner.home).removeprefix("www.")] = owner.home
    if owner.home and not owner.counts["project"]:
        values["embed_origins"] = [urljoin(owner.home, "/").rstrip("/")]
    links.update(owner.links)
    if owner.photo and owner.photo.content and "photo" not in already_set:
        file = settings.site / "static" / f"photo.{owner.photo.suffix}"
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(owner.photo.content)
            values["photo"] = file.name
    for key, value in values.items():
        example = re.search(rf"^# {key} = .*\n", text, re.M)
        if example and value and key not in already_set:
            text = text.replace(example[0], tomlkit.dumps({key: value}), 1)
    if already_set.get("name") == "":
        text = text.replace('\nname = ""\n', "\n" + tomlkit.dumps({"name": owner.name}), 1)
    save_settings(path, text)
    remember_source(settings, owner.source)
