"""Removes what a page holds but does not show: hidden elements, and the parts behind a password."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from lxml.html import HtmlElement

from cloneapp.sync.page.formulas import write_formulas
from cloneapp.sync.page.tree import HEADINGS, body_of, classes_of, drop, is_inside, letters_of, text_of

_NEVER_TEXT = (
    "script", "style", "template", "noscript", "svg", "iframe", "object", "canvas", "audio", "video", "dialog",
    "button", "select", "textarea", "datalist", "rp", "rt", "noembed", "noframes",
)  # fmt: skip
_HIDDEN_CLASS = re.compile(
    r"(?:(?:is|u|content|js|tw|uk|visually)[-_]?)?(?:hidden|hide|invisible|private|secret)"
    r"(?:[-_]+(?:content|text|block|section|note|part))?|d-none|sr-only|screen-reader-text"
)
_SHOWN_WHEN_WIDE = re.compile(r"(?:(?:sm|md|lg|xl):|d-(?:sm|md|lg|xl)-)(?:block|flex|grid|inline|table)")
_LOCKED_NAME = re.compile(
    r"encrypt|staticrypt|cipher-?text|password-(?:form|protect)|protected-content|paywall|upgrade-cta|(?:members?|subscribers?)-only"
)
_SUBJECT_CLASS = re.compile(r"(?:tag|category|topic|language|lang|post_tag|page|slug)-")  # such as `tag-encryption`
_UNSEEN_STYLE = re.compile(
    r"(?<![\w-])(?:display:none|visibility:(?:hidden|collapse)|(?:opacity|font-size):0(?![.\d])"
    r"|(?:left|top|text-indent):-\d{4})|content-visibility:hidden"
)
_NOT_YET_SHOWN = re.compile(r"visibility:hidden|opacity:0(?![.\d])")
_OVERLAP_CHARS = 16


@dataclass(frozen=True)
class UnseenParts:
    """What was taken out of a page."""

    texts: tuple[str, ...]
    has_lock: bool

    def may_show_in(self, summary: str) -> bool:
        """Whether a summary may repeat some of it. Generators cut summaries from the source, hidden parts and all."""
        if self.has_lock:
            return True
        summary = letters_of(summary)
        texts = filter(None, map(letters_of, self.texts))
        return any(text[:_OVERLAP_CHARS] in summary or summary[:_OVERLAP_CHARS] in text for text in texts)


def runs_into(summary: str, texts: Iterable[str]) -> bool:
    """Whether a summary holds the opening of one of the texts, as when it was cut from a post and its comments."""
    summary = letters_of(summary)
    openings = (letters_of(text)[:_OVERLAP_CHARS] for text in texts)
    return any(len(opening) == _OVERLAP_CHARS and opening in summary for opening in openings)


def remove_unseen(root: HtmlElement, hidden_by_style: Iterable[HtmlElement] = ()) -> UnseenParts:
    """Take the hidden and locked elements out of the body."""
    _reveal_what_scripts_show(root)
    elements = list(body_of(root).iterdescendants())
    locked = [element for element in elements if _is_locked(element)]
    locked += root.xpath("//form[.//input[@type='password']][not(.//h1)]")
    hidden = [*hidden_by_style, *filter(_is_hidden, elements)]
    texts = (text_of(element) for element in hidden if not is_inside(element, "nav", "header", "footer"))
    # A password form beside the text is for signing in, and locks nothing.
    has_lock = any(not is_inside(element, "nav", "aside", "footer") for element in locked)
    removed = UnseenParts(tuple(text for text in texts if len(text) > 3), has_lock=has_lock)
    drop([*locked, *hidden])
    return removed


def remove_non_text(root: HtmlElement) -> None:
    """Take out scripts, controls and embedded media. A formula is kept as text."""
    write_formulas(root)
    drop(body_of(root).iter(*_NEVER_TEXT))


def _reveal_what_scripts_show(root: HtmlElement) -> None:
    """Undo the styles with which a theme holds its text back until a script has loaded fonts or slid it in."""
    if root.find(".//script") is None:
        return
    body = body_of(root)
    paragraphs = [one for one in body.iter("p") if not is_inside(one, "nav", "header", "footer", "aside", "noscript")]
    chars_within: Counter[HtmlElement] = Counter()
    for paragraph in paragraphs:
        chars_within.update(dict.fromkeys(paragraph.iterancestors(), len(text_of(paragraph))))
    for element in body.xpath(".//*[@style or contains(@class, 'invisible')]"):
        declarations = _declarations(element)
        kept = [declaration for declaration in declarations if not _NOT_YET_SHOWN.match(declaration)]
        slides_in = "opacity:0" in declarations and any(one.startswith("transform:") for one in declarations)
        holds_most = chars_within[element] > chars_within[body] / 2
        is_the_article = holds_most and (
            chars_within[element] == chars_within[body] or next(element.iter("main", "article", "h1"), None) is not None
        )
        if slides_in or is_the_article:
            element.set("style", ";".join(kept))
            element.classes.discard("invisible")


def _declarations(element: HtmlElement) -> list[str]:
    return re.sub(r"\s+|/\*[^*]*\*/", "", element.get("style", "")).lower().split(";")


def _is_hidden(element: HtmlElement) -> bool:
    if "hidden" in element.attrib or element.get("aria-hidden", "").lower() == "true":
        return True
    if any(map(_UNSEEN_STYLE.match, _declarations(element))):
        return True
    classes = classes_of(element)
    return any(map(_HIDDEN_CLASS.fullmatch, classes)) and not any(map(_SHOWN_WHEN_WIDE.match, classes))


def _is_locked(element: HtmlElement) -> bool:
    if any(re.match(r"data-(?:password|encrypted|cipher)", str(name)) for name in element.attrib):
        return True
    names = [str(element.tag), *(name for name in classes_of(element) if not _SUBJECT_CLASS.match(name))]
    is_named_by_heading = len(element) > 0 and element[0].tag in HEADINGS
    if element.tag in ("div", "form") and not is_named_by_heading:
        names.append(element.get("id", "").lower())  # other ids are anchors, such as `#encryption`
    return any(map(_LOCKED_NAME.search, names))
