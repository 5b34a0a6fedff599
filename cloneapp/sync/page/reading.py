"""Reads one page into a post, or into the reason why it is not one."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

from lxml.html import HtmlElement

from cloneapp.corpus.fields import opening_of
from cloneapp.languages.identify import LANGUAGES, identify
from cloneapp.sync.addresses import key_of
from cloneapp.sync.page import kinds, main_text, metadata
from cloneapp.sync.page.anchors import mark_anchors
from cloneapp.sync.page.hidden import remove_non_text, remove_unseen, runs_into
from cloneapp.sync.page.lists import OtherPosts, is_mostly_headings
from cloneapp.sync.page.markdown import to_markdown
from cloneapp.sync.page.metadata import Metadata
from cloneapp.sync.page.styles import Sheet, hidden_by_style
from cloneapp.sync.page.titles import find_headline
from cloneapp.sync.page.tree import base_of, body_of, classes_of, drop, parse_fragment, select, text_of

_SHORT_TEXT_CHARS = 200
_ONE_SENTENCE_BYTES = 50
_SURE_OF_LANGUAGE = 0.99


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
    DIVERTED = "redirects for the moment"
    NOT_HTML = "not a web page"
    OTHER_HOST = "on a host that you did not name"
    OTHER_SOURCE = "already held from another source"
    NO_TEXT = "no text found"


@dataclass(frozen=True)
class Post:
    address: str
    about: Metadata
    markdown: str
    is_page: bool = False  # such as an about or projects page


@dataclass(frozen=True)
class PageReader:
    """Reads the pages of the site whose home page is at `home`."""

    home: str
    selector: str = ""
    linked_sheet: Callable[[str], Sheet] = lambda address: Sheet()
    site_names: frozenset[str] = frozenset()
    site_description: str = ""  # themes repeat it on a page that has none

    def read(self, root: HtmlElement, address: str, from_feed: Metadata | None = None) -> Post | LeftOut:
        """The post on a parsed page, which is changed on the way. What a feed says of it wins over guesses."""
        if not from_feed and kinds.says_it_is_a_list(root):
            return LeftOut.LIST
        base = base_of(root, address)
        is_article = bool(from_feed) or metadata.says_it_is_an_article(root)
        mark_anchors(root)
        removed = remove_unseen(root, hidden_by_style(root, base, self.linked_sheet))
        about = _merged(metadata.read_metadata(root, address, base, self.site_names), from_feed)
        remove_non_text(root)

        headline = find_headline(root, about.title)
        if headline is not None and not about.date:
            about = replace(about, date=metadata.date_under(headline))
        chosen = select(root, self.selector) if self.selector else []
        furniture = main_text.remove_furniture(root, kept=chosen if headline is None else [*chosen, headline])
        is_owner_page = kinds.is_owner_page(address, self.home)
        other_posts = OtherPosts(address, base, self.home)
        may_be_list = not (is_article or is_owner_page)
        if may_be_list and other_posts.are_previewed(body_of(root), headline):
            return LeftOut.LIST

        drop([] if headline is None else [headline])
        chosen = [element for element in chosen if element is not headline]
        main = main_text.gather(chosen) if self.selector else main_text.find_main(root)
        size = 0 if main is None else len(text_of(main))
        if removed.has_lock and size < _SHORT_TEXT_CHARS:
            return LeftOut.LOCKED
        if main is None or not size:
            return LeftOut.NO_TEXT
        if may_be_list and (other_posts.fill(main) or is_mostly_headings(main)):
            return LeftOut.LIST
        if not is_owner_page:
            other_posts.remove_cards(main)
            other_posts.remove_link_lists(main)
        main_text.trim_ends(main)

        markdown = to_markdown(main, base)
        is_undated_page = not about.date and kinds.is_top_level(address, self.home)
        is_page = not from_feed and (is_owner_page or is_undated_page or _says_it_is_a_page(root))
        has_other_text = removed.shows_in(about.description) or runs_into(about.description, furniture)
        is_own_description = about.description != self.site_description and not has_other_text
        about = replace(
            about,
            date=None if is_page else about.date,
            language=_language(about.language, markdown),
            description=about.description if is_own_description else "",
            translations=self.translations_among(about.translations, address),
        )
        return Post(address, about, markdown, is_page) if markdown else LeftOut.NO_TEXT

    def read_entry(self, content: str, address: str, about: Metadata) -> Post | LeftOut:
        """The post in a feed's own copy of the text."""
        root = parse_fragment(content)
        mark_anchors(root)
        removed = remove_unseen(root, hidden_by_style(root, address, lambda address: Sheet()))
        remove_non_text(root)
        headline = find_headline(root, about.title)
        drop([] if headline is None else [headline])
        main_text.remove_furniture(root, kept=[])
        if removed.has_lock and len(text_of(body_of(root))) < _SHORT_TEXT_CHARS:
            return LeftOut.LOCKED
        markdown = to_markdown(body_of(root), address)
        about = replace(about, language=_language(about.language, markdown))
        return Post(address, about, markdown) if markdown else LeftOut.NO_TEXT

    def translations_among(self, addresses: tuple[str, ...], own: str) -> tuple[str, ...]:
        """Some themes give a language's home page for a post that has no translation."""
        others = (address for address in addresses if address and key_of(address) != key_of(own))
        return tuple(dict.fromkeys(address for address in others if not kinds.is_home(address, self.home)))[:100]


def _merged(page: Metadata, feed: Metadata | None) -> Metadata:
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


def _says_it_is_a_page(root: HtmlElement) -> bool:
    return any(re.fullmatch(r"page-id-\d+|page-template", name) for name in classes_of(body_of(root)))


def _language(declared: str, markdown: str) -> str:
    """The declared language, unless the text is plainly in another: many themes say `en` whatever is written."""
    opening = re.sub(r"`[^`]*`|https?://\S+", " ", opening_of(markdown))
    if len(opening.encode()) < _ONE_SENTENCE_BYTES or (declared and declared not in LANGUAGES):
        return declared
    language, probability = identify(opening)
    return language if probability > _SURE_OF_LANGUAGE else declared
