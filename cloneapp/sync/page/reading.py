"""Reads one page into a post, or into the reason why it is not one."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

from lxml.html import HtmlElement

from cloneapp.corpus import prose
from cloneapp.corpus.documents import Genre
from cloneapp.corpus.fields import extract_opening
from cloneapp.corpus.urls import get_host, page_key
from cloneapp.languages.identify import LANGUAGES, identify
from cloneapp.sync.page import kinds, main_text
from cloneapp.sync.page.embeds import mark_embeds
from cloneapp.sync.page.headings import find_headline, mark_anchors, read_site_names, split_title
from cloneapp.sync.page.lists import InternalLinks, is_mostly_headings
from cloneapp.sync.page.markdown import convert_to_markdown
from cloneapp.sync.page.metadata import (
    Metadata,
    is_marked_as_article,
    is_marked_as_profile,
    read_declared_language,
    read_description,
    read_metadata,
)
from cloneapp.sync.page.tree import (
    drop,
    find_base_address,
    get_body,
    get_classes,
    get_text,
    list_link_targets,
    parse_fragment,
    select,
)
from cloneapp.sync.page.visibility import (
    StyleSheet,
    UnseenParts,
    decode_protected_emails,
    find_hidden_by_style,
    remove_non_text,
    remove_unseen,
    repeats_opening,
)

_SHORT_TEXT_CHARS = 200
_ONE_SENTENCE_BYTES = 50
_SURE_OF_LANGUAGE, _LIKELY_LANGUAGE = 0.99, 0.6
_MAX_TRANSLATIONS = 100
_SHORTEST_BIO_BYTES = 120  # less is a greeting or a motto
_PAGE_BODY_CLASS = re.compile(r"page-id-\d+|page-template")  # of WordPress and Ghost


class LeftOut(Enum):
    """Why an address gives no post, in the words of the report."""

    LIST = "home, tag, archive or list page"
    NOINDEX = "noindex"
    LOCKED = "behind a password"
    LEGAL = "legal page"
    EXCLUDED = "left out by include or exclude"
    UNLISTED = "not in the sitemap"
    UNLINKED = "a draft, or linked from nowhere"
    GONE = "not found"
    MOVED = "redirects or repeats another page"
    MOVED_TEMPORARILY = "redirects for the moment"
    NOT_HTML = "not a web page"
    OTHER_HOST = "on a host that you did not name"
    OTHER_SOURCE = "already held from another source"
    NO_TEXT = "no text found"
    REFUSED = "the site refuses to show it"
    DISALLOWED = "disallowed by robots.txt"
    WALL = "the same page as at other addresses"
    DEMO = "a theme's sample page"
    DEMO_UNLINKED = "linked from nowhere, among a theme's sample pages"
    NOT_OWN = "a fork, or someone else's repository"
    WITHDRAWN = "no longer in the source"
    NOT_PDF = "not a PDF"
    SCAN = "a PDF with no text, such as a scan"
    CV = "a CV, which cloneapp profile reads for your approval"
    HELD_BACK = "held back by a flag in its synced file"


@dataclass(frozen=True)
class Post:
    """A page that is worth keeping, as Markdown."""

    address: str
    metadata: Metadata
    markdown: str
    genre: Genre = "post"


def _skip_style_sheet(address: str) -> StyleSheet:
    return StyleSheet()


@dataclass(frozen=True)
class PageReader:
    """Reads the pages of the site whose home page is at `home`."""

    home: str
    selector: str = ""
    linked_sheet: Callable[[str], StyleSheet] = _skip_style_sheet
    site_names: frozenset[str] = frozenset()
    site_description: str = ""  # themes repeat it on a page that has none
    about_pages: frozenset[str] = frozenset()  # the keys of those that the home page links to as "About"
    wrong_language: tuple[str, str] | None = None  # what the theme declares, and what the home page is written in

    @classmethod
    def for_site(
        cls, home: str, root: HtmlElement, selector: str, linked_sheet: Callable[[str], StyleSheet]
    ) -> "PageReader":
        """Return a reader that knows what the site's home page, `root`, says of the site."""
        reader = cls(
            home=home,
            selector=selector,
            linked_sheet=linked_sheet,
            site_names=read_site_names(root),
            site_description=read_description(root),
            about_pages=find_about_links(root, home),
        )
        remove_non_text(root)
        declared = read_declared_language(root)
        written, probability = identify(" ".join(map(get_text, root.iter("p"))))
        is_wrong = declared in LANGUAGES and written != declared and probability > _SURE_OF_LANGUAGE
        return replace(reader, wrong_language=(declared, written)) if is_wrong else reader

    def read(self, root: HtmlElement, address: str, from_feed: Metadata | None = None) -> Post | LeftOut:
        """Return the post on a parsed page, or why it has none.

        This changes `root`. The details in `from_feed` win over those that are guessed from the page.
        """
        if not from_feed and kinds.is_marked_as_list(root):
            return LeftOut.LIST
        base = find_base_address(root, address)
        is_front_page = not from_feed and kinds.is_front_page(address, self.home)
        is_article = bool(from_feed) or is_marked_as_article(root)
        is_owner_page = is_front_page or self._is_owner_page(root, address)
        decode_protected_emails(root)
        mark_anchors(root)
        unseen = remove_unseen(root, find_hidden_by_style(root, base, self.linked_sheet))
        mark_embeds(root, base=base, home=self.home, has_own_cards=is_owner_page)
        metadata = _merge_metadata(
            read_metadata(root, address=address, base=base, site_names=self.site_names), from_feed
        )
        if kinds.is_legal_title(metadata.title) and not (is_front_page or metadata.date):
            return LeftOut.LEGAL
        if is_front_page:
            metadata = replace(metadata, title=split_title(root)[0] or get_host(address), tags=(), description="")
        remove_non_text(root)

        headline = find_headline(root, metadata.title)
        selected = select(root, self.selector) if self.selector and not is_front_page else []
        boilerplate = main_text.remove_boilerplate(root, kept=selected if headline is None else [*selected, headline])

        links = InternalLinks(address=address, base=base, home=self.home)
        may_be_list = not (is_article or is_owner_page)
        if may_be_list and links.is_page_of_previews(get_body(root), headline):
            return LeftOut.LIST
        if not is_article and kinds.is_blog_index(address, self.home) and links.count(get_body(root)) > 1:
            return LeftOut.LIST
        if is_front_page:
            links.remove_previews(get_body(root))
        if headline is not None:
            drop([headline])
        if selected or (self.selector and not is_owner_page):
            main: HtmlElement | None = main_text.combine_elements([one for one in selected if one is not headline])
        else:
            main = main_text.find_whole_text(root) if is_owner_page else main_text.find_main_text(root)
        if _is_locked(main, unseen):
            return LeftOut.LOCKED
        if main is None or not get_text(main):
            return LeftOut.LIST if is_front_page else LeftOut.NO_TEXT
        if may_be_list and (links.dominate(main) or is_mostly_headings(main)):
            return LeftOut.LIST

        if not is_owner_page:
            links.remove_cards(main)
            links.remove_link_lists(main)
        main_text.trim_ends(main, keeps_header=is_owner_page)
        if not is_owner_page:
            links.remove_edge_links(main)
        markdown = convert_to_markdown(main, base)
        if is_front_page and not _is_bio(markdown):
            return LeftOut.LIST
        if not markdown:
            return LeftOut.NO_TEXT
        is_page = not from_feed and (is_owner_page or self._is_standing_page(root, address, metadata))
        metadata = replace(
            metadata,
            date=None if is_page else metadata.date,
            authors=() if is_page else metadata.authors,
            language=self._find_language(metadata.language, markdown),
            description=self._filter_description(metadata.description, unseen, boilerplate),
            translations=self.select_translations(metadata.translations, address),
        )
        return Post(address, metadata, markdown, "page" if is_page else "post")

    def read_entry(self, content: str, address: str, metadata: Metadata) -> Post | LeftOut:
        """Return the post in a feed's own copy of the text."""
        root = parse_fragment(content)
        decode_protected_emails(root)
        mark_anchors(root)
        unseen = remove_unseen(root, find_hidden_by_style(root, address, _skip_style_sheet))
        remove_non_text(root)
        mark_embeds(root, base=address, home=self.home, has_own_cards=False)
        headline = find_headline(root, metadata.title)
        if headline is not None:
            drop([headline])
        main_text.remove_boilerplate(root, kept=[])
        if _is_locked(get_body(root), unseen):
            return LeftOut.LOCKED
        markdown = convert_to_markdown(get_body(root), address)
        if not markdown:
            return LeftOut.NO_TEXT
        return Post(address, replace(metadata, language=self._find_language(metadata.language, markdown)), markdown)

    def select_translations(self, addresses: tuple[str, ...], own: str) -> tuple[str, ...]:
        """Return the addresses that translate the page at `own`.

        Some themes give a home page for a post that has none.
        """
        others = (address for address in addresses if address and page_key(address) != page_key(own))
        posts = (address for address in others if not kinds.is_home(address, self.home))
        return tuple(dict.fromkeys(posts))[:_MAX_TRANSLATIONS]

    def _is_owner_page(self, root: HtmlElement, address: str) -> bool:
        is_linked_as_about = page_key(address) in self.about_pages
        return is_linked_as_about or kinds.is_owner_page(address, self.home) or is_marked_as_profile(root)

    def _find_language(self, declared: str, markdown: str) -> str:
        """Return the declared language, unless the text is plainly in another: many themes always say `en`."""
        if declared and declared not in LANGUAGES:
            return declared
        opening = re.sub(r"`[^`]*`|https?://\S+", " ", extract_opening(markdown))
        language, probability = identify(opening)
        if len(opening.encode()) >= _ONE_SENTENCE_BYTES and probability > _SURE_OF_LANGUAGE:
            return language
        is_as_declared = language == declared and probability > _LIKELY_LANGUAGE
        if self.wrong_language and self.wrong_language[0] == declared and not is_as_declared:
            return self.wrong_language[1]
        return declared

    def _is_standing_page(self, root: HtmlElement, address: str, metadata: Metadata) -> bool:
        """Return whether it is a page such as "Contact", rather than a post."""
        if not metadata.date and kinds.is_top_level(address, self.home):
            return True
        return any(_PAGE_BODY_CLASS.fullmatch(name) for name in get_classes(get_body(root)))

    def _filter_description(self, description: str, unseen: UnseenParts, boilerplate: list[str]) -> str:
        """Return the description, or empty if it is the whole site's, or repeats text that is not the post's."""
        if (
            description == self.site_description
            or unseen.may_be_repeated(description)
            or repeats_opening(description, boilerplate)
        ):
            return ""
        return description


def find_about_links(root: HtmlElement, home: str) -> frozenset[str]:
    """Return the keys of the pages that the home page, `root`, links to with words such as "About me"."""
    links = (link for link in root.iter("a") if kinds.ABOUT.fullmatch(get_text(link).lower().replace(" ", "-")))
    targets = list_link_targets(links, find_base_address(root, home))
    return frozenset(page_key(target) for target in targets if not kinds.is_list_address(target, home))


def _is_bio(markdown: str) -> bool:
    """Return whether what is left of a home page without its lists of posts is enough to tell of someone."""
    sentences = (sentence for sentence in prose.list_own_sentences(markdown) if not sentence.endswith(("…", "...")))
    return sum(len(sentence.encode()) for sentence in sentences if len(sentence.encode()) > 25) >= _SHORTEST_BIO_BYTES


def _is_locked(main: HtmlElement | None, unseen: UnseenParts) -> bool:
    """Return whether the page has a locked part, and hardly any text beside it."""
    return unseen.has_lock and (main is None or len(get_text(main)) < _SHORT_TEXT_CHARS)


def _merge_metadata(page: Metadata, feed: Metadata | None) -> Metadata:
    """Return the page's details, with the feed's in place of those that are guessed from a page."""
    if not feed:
        return page
    return replace(
        page,
        title=feed.title or page.title,
        date=feed.date or page.date,
        tags=feed.tags or page.tags,
        language=page.language or feed.language,
        authors=feed.authors or page.authors,
    )
