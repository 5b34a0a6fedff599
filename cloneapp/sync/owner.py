"""What a published site says of its owner, for `cloneapp init --from`."""

import re
from collections import Counter
from dataclasses import dataclass
from urllib.parse import urljoin

import tomlkit
from lxml.html import HtmlElement

from cloneapp.corpus import headers, prose
from cloneapp.corpus.urls import host_of
from cloneapp.markup import Kind, read_blocks
from cloneapp.settings import Settings, Source, read_toml
from cloneapp.sync.folder import SourceFolder
from cloneapp.sync.listing import Listing
from cloneapp.sync.page import kinds
from cloneapp.sync.page.hidden import remove_non_text, remove_unseen
from cloneapp.sync.page.markdown import escape
from cloneapp.sync.page.metadata import Metadata, read_metadata, structured_data
from cloneapp.sync.page.titles import title_parts
from cloneapp.sync.page.tree import meta_contents, one_line, select, text_of
from cloneapp.sync.report import Report
from cloneapp.sync.sources import remember

_NOT_A_NAME = re.compile(r"admin(?:istrator)?|author|root|unknown|user|john doe|.*(?:@|://).*|.{61,}", re.I)
_TAGLINE_SELECTOR = ".site-description, .wp-block-site-tagline, .site-subtitle, .site-tagline, .tagline"
_TAGLINE_CHARS = 160
_INTRODUCTION_CHARS = 600
_SHORTEST_PARAGRAPH_BYTES = 40
_MIN_LANGUAGE_SHARE = 0.05  # a stray post does not make a language of the site


@dataclass(frozen=True)
class Owner:
    """The details that `init --from` takes from a site. A text that was not found is empty."""

    source: Source
    home: str
    name: str
    tagline: str
    languages: tuple[str, ...]  # the commonest first
    introductions: dict[str, str]  # the opening of the about page as Markdown, by language

    def with_introduction(self, persona: str, language: str) -> str:
        """The persona's outline, with the opening of the about page before its first heading."""
        introduction = self.introductions.get(language)
        return persona.replace("\n## ", f"\n{introduction}\n\n## ", 1) if introduction else persona


def find_owner(settings: Settings, source: Source, listing: Listing, report: Report) -> Owner:
    """Read the owner from the home page, the feed and the posts that `report` tells of."""
    home = listing.scope.root
    root = listing.home_page()
    remove_unseen(root)
    page = read_metadata(root, address=home, base=home)
    feed = listing.feed.metadata if listing.feed else Metadata()
    about_pages = _about_pages(SourceFolder.of(settings, source), home)
    about_titles = [header.text("title") for header, _ in about_pages]
    possible_names = [  # the surest first
        *_structured_names(root),
        *meta_contents(root, "author"),
        *feed.authors[:1],
        _main_author(report.authors),
        *page.authors[:1],
        *filter(_is_full_name, about_titles),
        *meta_contents(root, "og:site_name"),
        feed.title,
        page.title,
    ]
    name = next((name for name in possible_names if name and not _NOT_A_NAME.fullmatch(name)), "")
    remove_non_text(root)
    languages = _main_languages(report) or [page.language or feed.language or settings.default_locale]
    return Owner(
        source=source,
        home=home,
        name=name,
        tagline=_tagline(root, descriptions=[page.description, feed.description], name=name),
        languages=tuple(languages),
        introductions={header.text("lang") or languages[0]: _opening(body) for header, body in about_pages},
    )


def _tagline(root: HtmlElement, *, descriptions: list[str], name: str) -> str:
    """The theme's own tagline, or else a description of the site, or else the rest of the home page's title."""
    shown = [text_of(element) for element in select(root, _TAGLINE_SELECTOR)]
    in_title = [part for part in title_parts(root)[1:] if " " in part]
    for line in (*shown, *descriptions, *in_title):
        is_cut_from_a_post = line.endswith(("…", "..."))
        if line and line != name and not is_cut_from_a_post:
            return prose.shorten(line, _TAGLINE_CHARS)
    return ""


def _main_languages(report: Report) -> list[str]:
    """The languages of the posts, the commonest first."""
    needed = _MIN_LANGUAGE_SHARE * report.post_count
    return [code for code, count in report.languages.most_common() if code and count >= needed]


def write_settings(settings: Settings, owner: Owner) -> None:
    """Add the source to site.toml, with the tagline and the site's address in place of the outline's examples."""
    links = tomlkit.inline_table()
    links[host_of(owner.home).removeprefix("www.")] = owner.home
    values = {"tagline": owner.tagline, "links": links, "embed_origins": [urljoin(owner.home, "/").rstrip("/")]}
    path = settings.content / "site.toml"
    text = path.read_text(encoding="utf-8-sig")
    already_set = read_toml(path)
    for key, value in values.items():
        example = re.search(rf"^# {key} = .*\n", text, re.M)
        if example and value and key not in already_set:
            text = text.replace(example[0], tomlkit.dumps({key: value}), 1)
    path.write_text(text, encoding="utf-8")
    remember(settings, owner.source)


def _structured_names(root: HtmlElement) -> list[str]:
    """The names that JSON-LD gives to a person, or to the site's author."""
    items = [*structured_data(root)]
    items += [item["author"] for item in items if isinstance(item.get("author"), dict)]
    people = (item.get("name") for item in items if "Person" in str(item.get("@type")))
    return [one_line(name) for name in people if isinstance(name, str)]


def _main_author(authors: Counter[str]) -> str:
    """Who signs over half of the posts, or empty."""
    return next((author for author, count in authors.items() if count > authors.total() / 2), "")


def _about_pages(folder: SourceFolder, home: str) -> list[tuple[headers.Header, str]]:
    """The header and Markdown of each synced about page."""
    files = (
        post.file
        for post in folder.read_posts().values()
        if kinds.is_about(post.address, home) and not (post.is_withdrawn or post.is_held_back)
    )
    return [headers.parse(headers.read_text(file)) for file in files]


def _is_full_name(title: str) -> bool:
    """Whether an about page's title is "Ada Example", rather than "About Me"."""
    words = title.split()
    is_generic = any(kinds.ABOUT.fullmatch("-".join(words[:count]).lower()) for count in (1, 2))
    return 2 <= len(words) <= 4 and all(word.istitle() and word[-1].isalpha() for word in words) and not is_generic


def _opening(markdown: str) -> str:
    """The first paragraphs, as words alone. One that a persona's reader would take for markup is passed over."""
    lines = markdown.split("\n")
    paragraphs: list[str] = []
    for number, block in enumerate(read_blocks(markdown)):
        if number == 0 and block.kind is Kind.HEADING:
            continue
        if block.kind is not Kind.PARAGRAPH or sum(map(len, paragraphs)) > _INTRODUCTION_CHARS:
            break
        words = escape(prose.plain(" ".join(lines[block.start : block.end])))
        in_a_document = f"{words}\n\n."
        is_plain = prose.clean(in_a_document) == in_a_document
        if is_plain and len(words.encode()) >= _SHORTEST_PARAGRAPH_BYTES:
            paragraphs.append(words)
    return "\n\n".join(paragraphs)
