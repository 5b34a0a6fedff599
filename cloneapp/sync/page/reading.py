"""Reads one page into a post, or into the reason why it is not one."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

from lxml.html import HtmlElement

from cloneapp.corpus.fields import opening_of
from cloneapp.corpus.urls import page_key
from cloneapp.languages.identify import LANGUAGES, identify
from cloneapp.sync.page import kinds, main_text
from cloneapp.sync.page.anchors import mark_anchors
from cloneapp.sync.page.hidden import UnseenParts, remove_non_text, remove_unseen, runs_into
from cloneapp.sync.page.lists import InternalLinks, is_mostly_headings
from cloneapp.sync.page.markdown import to_markdown
from cloneapp.sync.page.metadata import Metadata, date_under, read_metadata, says_it_is_an_article
from cloneapp.sync.page.styles import StyleSheet, hidden_by_style
from cloneapp.sync.page.titles import find_headline
from cloneapp.sync.page.tree import base_of, body_of, classes_of, drop, parse_fragment, select, text_of

_SHORT_TEXT_CHARS = 200
_ONE_SENTENCE_BYTES = 50
_SURE_OF_LANGUAGE = 0.99
_MAX_TRANSLATIONS = 100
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


@dataclass(frozen=True)
class Post:
    """A page that is worth keeping, as Markdown."""

    address: str
    metadata: Metadata
    markdown: str
    is_page: bool = False  # such as an about or projects page


def _no_style_sheet(address: str) -> StyleSheet:
    return StyleSheet()


@dataclass(frozen=True)
class PageReader:
    """Reads the pages of the site whose home page is at `home`."""

    home: str
    selector: str = ""
    linked_sheet: Callable[[str], StyleSheet] = _no_style_sheet
    site_names: frozenset[str] = frozenset()
    site_description: str = ""  # themes repeat it on a page that has none

    def read(self, root: HtmlElement, address: str, from_feed: Metadata | None = None) -> Post | LeftOut:
        """The post on a parsed page, which is changed on the way. What a feed says of it wins over guesses."""
        if not from_feed and kinds.says_it_is_a_list(root):
            return LeftOut.LIST
        base = base_of(root, address)
        is_article = bool(from_feed) or says_it_is_an_article(root)
        mark_anchors(root)
        unseen = remove_unseen(root, hidden_by_style(root, base, self.linked_sheet))
        metadata = _merged(read_metadata(root, address=address, base=base, site_names=self.site_names), from_feed)
        remove_non_text(root)

        headline = find_headline(root, metadata.title)
        if headline is not None and not metadata.date:
            metadata = replace(metadata, date=date_under(headline))
        selected = select(root, self.selector) if self.selector else []
        furniture = main_text.remove_furniture(root, kept=selected if headline is None else [*selected, headline])

        links = InternalLinks(address=address, base=base, home=self.home)
        is_owner_page = kinds.is_owner_page(address, self.home)
        may_be_list = not (is_article or is_owner_page)
        if may_be_list and links.is_page_of_previews(body_of(root), headline):
            return LeftOut.LIST
        main = self._main_text(root, selected, headline)
        if _is_locked(main, unseen):
            return LeftOut.LOCKED
        if main is None or not text_of(main):
            return LeftOut.NO_TEXT
        if may_be_list and (links.make_up_most_of(main) or is_mostly_headings(main)):
            return LeftOut.LIST

        if not is_owner_page:
            links.remove_cards(main)
            links.remove_link_lists(main)
        main_text.trim_ends(main)
        markdown = to_markdown(main, base)
        if not markdown:
            return LeftOut.NO_TEXT
        is_page = not from_feed and self._is_page(root, address, metadata)
        metadata = replace(
            metadata,
            date=None if is_page else metadata.date,
            language=_language(metadata.language, markdown),
            description=self._own_description(metadata.description, unseen, furniture),
            translations=self.translations_among(metadata.translations, address),
        )
        return Post(address, metadata, markdown, is_page=is_page)

    def read_entry(self, content: str, address: str, metadata: Metadata) -> Post | LeftOut:
        """The post in a feed's own copy of the text."""
        root = parse_fragment(content)
        mark_anchors(root)
        unseen = remove_unseen(root, hidden_by_style(root, address, _no_style_sheet))
        remove_non_text(root)
        headline = find_headline(root, metadata.title)
        if headline is not None:
            drop([headline])
        main_text.remove_furniture(root, kept=[])
        if _is_locked(body_of(root), unseen):
            return LeftOut.LOCKED
        markdown = to_markdown(body_of(root), address)
        if not markdown:
            return LeftOut.NO_TEXT
        return Post(address, replace(metadata, language=_language(metadata.language, markdown)), markdown)

    def translations_among(self, addresses: tuple[str, ...], own: str) -> tuple[str, ...]:
        """The addresses that translate the page at `own`. Some themes give a home page for a post that has none."""
        others = (address for address in addresses if address and page_key(address) != page_key(own))
        posts = (address for address in others if not kinds.is_home(address, self.home))
        return tuple(dict.fromkeys(posts))[:_MAX_TRANSLATIONS]

    def _main_text(
        self, root: HtmlElement, selected: list[HtmlElement], headline: HtmlElement | None
    ) -> HtmlElement | None:
        """Remove the headline, and return the element with the text: what the selector chose, if there is one."""
        if headline is not None:
            drop([headline])
        if self.selector:
            return main_text.copy_into_one([element for element in selected if element is not headline])
        return main_text.find_main_text(root)

    def _is_page(self, root: HtmlElement, address: str, metadata: Metadata) -> bool:
        """Whether it is a standing page, such as an about page, rather than a post."""
        if kinds.is_owner_page(address, self.home):
            return True
        if not metadata.date and kinds.is_top_level(address, self.home):
            return True
        return any(_PAGE_BODY_CLASS.fullmatch(name) for name in classes_of(body_of(root)))

    def _own_description(self, description: str, unseen: UnseenParts, furniture: list[str]) -> str:
        """The description, or empty if it is the whole site's, or repeats text that is not the post's."""
        if description == self.site_description or unseen.may_show_in(description) or runs_into(description, furniture):
            return ""
        return description


def _is_locked(main: HtmlElement | None, unseen: UnseenParts) -> bool:
    """Whether the page has a locked part, and hardly any text beside it."""
    return unseen.has_lock and (main is None or len(text_of(main)) < _SHORT_TEXT_CHARS)


def _merged(page: Metadata, feed: Metadata | None) -> Metadata:
    """The page's details, with the feed's in place of those that are guessed from a page."""
    if not feed:
        return page
    return replace(
        page,
        title=feed.title or page.title,
        date=feed.date or page.date,
        tags=feed.tags or page.tags,
        language=page.language or feed.language,
        author=feed.author or page.author,
    )


def _language(declared: str, markdown: str) -> str:
    """The declared language, unless the text is plainly in another: many themes say `en` whatever is written."""
    opening = re.sub(r"`[^`]*`|https?://\S+", " ", opening_of(markdown))
    if len(opening.encode()) < _ONE_SENTENCE_BYTES or (declared and declared not in LANGUAGES):
        return declared
    language, probability = identify(opening)
    return language if probability > _SURE_OF_LANGUAGE else declared
