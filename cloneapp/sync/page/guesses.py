"""Asks trafilatura what a page does not state plainly. Its own Markdown loses ids and quotations, so is not used."""

import copy
import logging
import warnings

from lxml.html import HtmlElement

from cloneapp.sync.page.tree import drop, select

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support")  # for its downloader, which is never called
    import trafilatura
    from trafilatura.settings import Document

for _name in ("trafilatura", "htmldate"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)  # the report says which pages gave no text


def guess_metadata(root: HtmlElement, address: str) -> Document:
    """Return the title and the date. A date is taken from markup, never from a sentence, a quotation or a comment."""
    root = copy.deepcopy(root)
    drop(select(root, "blockquote, #comments, .comments, .comment, .webmentions, .related, .related-posts"))
    dates = {"extensive_search": False, "original_date": True}
    return trafilatura.extract_metadata(root, default_url=address, date_config=dates)


def guess_main_text(root: HtmlElement) -> str:
    """Return the words of the main text, without white space."""
    found = trafilatura.bare_extraction(copy.deepcopy(root), fast=True, include_comments=False, favor_recall=True)
    return "".join("".join(found.body.itertext()).split()) if isinstance(found, Document) else ""
