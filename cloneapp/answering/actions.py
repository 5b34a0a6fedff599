"""What the clone can hand over: the CV, the booking page, the message form, the fit page, and the owner's links."""

import re
from urllib.parse import quote, urlsplit

from cloneapp.answering.events import Action
from cloneapp.answering.verbatim import section_markdown, with_inline_links
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import shorten, strip_markdown
from cloneapp.corpus.snapshot import Corpus
from cloneapp.markup import INLINE_CODE, BlockKind, read_blocks

Links = dict[Action, str]  # each with its context: the opening words of the text that it belongs to

_LABEL_CHARS, _VAGUE_LABEL_CHARS = 80, 10
_CONTEXT_CHARS, _LEAST_CONTEXT_CHARS = 120, 12
_LINK = re.compile(
    rf"{INLINE_CODE}|(?<!!)\[(?P<label>[^\[\]\n]{{1,200}})\]\(<?(?P<url>https?://(?:[^\s()<>]|\([^\s()]*\))+)>?[ )]"
)
_DESCRIPTIONS = {
    "cv": "the author's CV, to download",
    "booking": "a page to book a call with the real author",
    "contact": "a form to send the real author a message",
    "fit": "a page that checks a pasted job offer against the author's writing",
}


def list_site_actions(corpus: Corpus, locale: str) -> list[Action]:
    """Return what the site's settings make available."""
    settings, actions = corpus.settings, []
    if settings.cv:
        actions.append(Action("cv", corpus.say(locale, "download_cv"), f"/static/{quote(settings.cv)}"))
    if settings.booking_url:
        actions.append(Action("booking", corpus.say(locale, "book_call"), settings.booking_url))
    actions.append(Action("contact", corpus.say(locale, "contact_title"), f"/{locale}/contact"))
    if "fit" in settings.routes:
        actions.append(Action("fit", corpus.say(locale, "fit_title"), f"/{locale}/fit"))
    return [*actions, *(Action("link", label, url) for label, url in settings.links.items())]


def find_passage_links(passage: Passage, shown: str) -> Links:
    """Return the links in the owner's own prose of a section, whose labels are in the part of it that is `shown`."""
    links = find_markdown_links(section_markdown(passage), passage)
    text = " ".join(map(strip_markdown, shown.split("\n"))) if links else ""
    return {link: context for link, context in links.items() if link.label.rstrip("…") in text}


def find_markdown_links(markdown: str, passage: Passage) -> Links:
    """Return the links to other sites in some Markdown of a passage's document, apart from code and quotations."""
    if "[" not in markdown:
        return {}
    lines = with_inline_links(markdown, passage.document).split("\n")
    links: dict[str, tuple[Action, str]] = {}
    context = ""
    for block in read_blocks("\n".join(lines)):
        if block.kind in (BlockKind.CODE, BlockKind.QUOTATION):
            continue
        text = " ".join(lines[block.start : block.end])
        # A row of links belongs to the text above it.
        if block.kind is BlockKind.HEADING or len(strip_markdown(_LINK.sub("", text))) >= _LEAST_CONTEXT_CHARS:
            context = shorten(strip_markdown(text.lstrip("#-*+| ")), _CONTEXT_CHARS)
        for found in _LINK.finditer(text):
            if found["url"] and (label := shorten(strip_markdown(found["label"]), _LABEL_CHARS)):
                links.setdefault(found["url"], (Action("link", label, found["url"]), context))
    return dict(links.values())


def describe_action(action: Action, context: str) -> str:
    """Return an action's line in a prompt. A label such as "PDF" or "here" needs its context to mean anything."""
    if action.kind != "link":
        return f"{action.label}: {_DESCRIPTIONS[action.kind]}"
    is_vague = context and len(action.label) <= _VAGUE_LABEL_CHARS
    return f"{action.label}: a link to {action.url}" + (f" (beside: {context})" if is_vague else "")


def link_host(action: Action) -> str:
    """Return the site that a link leads to, for showing beside a label such as "here"."""
    return (urlsplit(action.url).hostname or "").removeprefix("www.")
