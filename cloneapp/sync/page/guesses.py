"""Asks trafilatura what a page does not state plainly. Its own Markdown loses ids and quotations, so is not used."""

import copy
import datetime
import html
import logging
import warnings

from lxml.html import HtmlElement

from cloneapp.sync.page.tree import parse_fragment

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support")  # for its downloader, which is never called
    import trafilatura
    from trafilatura.settings import Document

for _name in ("trafilatura", "htmldate"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)  # the report says which pages gave no text


def guess_metadata(root: HtmlElement, address: str) -> Document:
    """The title, author and date. A date is taken from markup or the address, never from a sentence."""
    dates = {"extensive_search": False, "original_date": True}
    return trafilatura.extract_metadata(root, default_url=address, date_config=dates)


def guess_date(line: str) -> datetime.date | None:
    """The date in a few words, in any usual form."""
    root = parse_fragment(f"<p class=date>{html.escape(line)}</p>")
    found = trafilatura.extract_metadata(root, date_config={"extensive_search": False}).date
    return datetime.date.fromisoformat(found) if found else None


def guess_main_text(root: HtmlElement) -> str:
    """The words of the main text, without white space."""
    found = trafilatura.bare_extraction(copy.deepcopy(root), fast=True, include_comments=False, favor_recall=True)
    return "".join("".join(found.body.itertext()).split()) if isinstance(found, Document) else ""
