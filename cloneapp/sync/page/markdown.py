"""Converts a page's text to Markdown in which only the page's own elements are markup."""

import copy
import re
from itertools import product
from typing import Any
from urllib.parse import quote, urljoin

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement
from lxml import etree, html
from lxml.html import HtmlElement
from markdownify import MarkdownConverter

from cloneapp.corpus.sections import find_headings
from cloneapp.corpus.tags import is_quoting
from cloneapp.sync.page.formulas import mark_raised_and_lowered
from cloneapp.sync.page.headings import ANCHOR
from cloneapp.sync.page.tree import HEADINGS, drop, get_classes, get_text, is_inside, select, serialize

_INLINE = ("a", "b", "strong", "i", "em", "code", "kbd", "samp", "del", "s", "q")
_BLOCKS = ("p", "div", "blockquote", "pre", "ul", "ol", "li", "table", *HEADINGS)
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption")
_CONVERTED = (*_INLINE, *_BLOCKS, *_TABLE_PARTS, "br", "hr", "img")
_PLAIN_BLOCKS = (
    "body", "main", "article", "section", "header", "footer", "aside", "figure", "figcaption", "details", "summary",
    "dl", "dt", "dd", "address", "center", "form", "fieldset", "nav",
)  # fmt: skip
_LINE_NUMBERS = ".gutter, .linenos, .lineno, .rouge-gutter, .lnt, .ln, .line-numbers-rows, .prompt.input_prompt"
_MARKUP = re.compile(r"[`\[\]|]|\\(?![^\W_])|(?<!\s)\*|\*(?!\s)|(?<![^\W_])_|_(?![^\W_])|~(?=~|$)|(?<![^~])~|!$")
_LINE_OPENING = re.compile(r"^(\s*\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[#>+*-])")
_UNWRAPPED = "cloneapp-unwrapped"  # all are stripped at once, since `drop_tag` counts through the siblings
_NUMBER = "data-cloneapp-number"  # on the items of a numbered list, and on the first row of a table
_WIDE = "[\u3000-\u9fff\uff00-\uffef]"


def escape(text: str, *, starts_line: bool = True) -> str:
    """Return the text on one line, written so that Markdown shows it as it is."""
    text = re.sub(r"\s+", " ", re.sub(rf"(?<={_WIDE})\n(?={_WIDE})", "", text))
    text = re.sub(r"&(?=#?\w)", "&amp;", text).replace("<", "&lt;")
    text = re.sub(r"(?<![\sA-Za-z=-])>", "&gt;", text)  # it could close an autolink
    text = _MARKUP.sub(r"\\\g<0>", text).replace("$$", "$&#36;")
    if starts_line:
        text = _LINE_OPENING.sub(r"\1\\\2", re.sub(r"^(\s*)=", r"\1&#61;", text))
    return text


def convert_to_markdown(main: HtmlElement, base: str) -> str:
    """Return the element's text, with its links made absolute from `base`."""
    wrapper = html.Element("div")
    wrapper.append(copy.deepcopy(main))
    wrapper[0].tail = None
    wrapper[0].attrib.pop("class", None)  # WordPress puts a post's format there, such as `format-quote`
    _simplify(wrapper)
    soup = BeautifulSoup(serialize(wrapper), "html.parser")
    converter = _Converter(base=base, bullets="-")
    return str(converter.convert_soup(soup)).strip()


def _simplify(main: HtmlElement) -> None:
    """Leave only the elements that Markdown has, in the places where it allows them."""
    drop(select(main, _LINE_NUMBERS))
    drop(link for link in select(main, "a[href^='#']") if _is_footnote_link(link))
    _drop_bad_numbers(main)
    mark_raised_and_lowered(main)
    for code in list(main.iter("pre")):
        _flatten_code(code)
    _flatten_layout_tables(main)
    for element in reversed(list(main.iterdescendants())):
        _give_markdown_tag(element)
    etree.strip_tags(main, _UNWRAPPED)
    etree.strip_attributes(main, _NUMBER)
    for ordered in main.iter("ol"):
        for number, item in enumerate(ordered.iterchildren("li"), int(ordered.get("start", "1"))):
            item.set(_NUMBER, str(number))
    for table in main.iter("table"):
        if (first_row := next(table.iter("tr"), None)) is not None:
            first_row.set(_NUMBER, "1")


def _drop_bad_numbers(main: HtmlElement) -> None:
    for element, name in product(main.iter("ol", "td", "th"), ("start", "colspan")):
        if not re.fullmatch(r"[0-9]{1,3}", element.get(name, "1")):
            del element.attrib[name]  # markdownify fails on other digits, such as `²`


def _flatten_layout_tables(main: HtmlElement) -> None:
    """Turn a table into plain blocks if it holds what a Markdown table cannot."""
    for table in main.iter("table"):
        if next(table.iterdescendants("pre", "blockquote", "table", *HEADINGS), None) is not None:
            for part in list(table.iter(*_TABLE_PARTS)):
                part.tag = "div"


def _give_markdown_tag(element: HtmlElement) -> None:
    """Give the element the nearest tag that Markdown has, or leave only its content."""
    is_stray_table_part = element.tag in _TABLE_PARTS and element.tag != "table" and not is_inside(element, "table")
    if element.tag in ("div", "p", "figure", "aside") and _is_quotation(element):
        element.tag = "blockquote"
    elif element.tag in _PLAIN_BLOCKS or is_stray_table_part:
        element.tag = "div"
    elif element.tag == "strike":
        element.tag = "del"
    elif element.tag in ("del", "s") and _has_block(element):  # taken back, and Markdown cannot strike out a block
        element.clear(keep_tail=True)
        element.tag = _UNWRAPPED
    elif element.tag not in _CONVERTED or (element.tag in _INLINE and not _can_be_inline(element)):
        element.tag = _UNWRAPPED


def _flatten_code(code: HtmlElement) -> None:
    """Replace a highlighter's elements by their text, and keep the language's name."""
    nearby = [*code.iter("code"), code, *list(code.iterancestors())[:2]]
    names = " ".join(f"{element.get('class', '')} lang-{element.get('data-lang', '')}" for element in nearby)
    language = re.search(r"\blang(?:uage)?-([a-z][a-z0-9+#]{0,19})(?!\S)", names.lower())
    for line_end in code.iter("br", "div"):
        if not (line_end.text_content().endswith("\n") or (line_end.tail or "").startswith("\n")):
            line_end.tail = "\n" + (line_end.tail or "")
    text = code.text_content()
    code.clear(keep_tail=True)
    code.text = text
    code.set("lang", language[1] if language else "")


def _is_footnote_link(link: HtmlElement) -> bool:
    """Return whether it is a note's number, which would join the figure before it, or the arrow back from a note."""
    is_raised = is_inside(link, "sup") or link.find("sup") is not None
    return is_raised or get_text(link).startswith("↩")


def _is_quotation(element: HtmlElement) -> bool:
    is_named_so = any(is_quoting(name) for name in get_classes(element) if not name.startswith(("tag-", "category-")))
    return is_named_so and element.find(".//blockquote") is None and not is_inside(element, "blockquote")


def _can_be_inline(element: HtmlElement) -> bool:
    if element.tag == "a" and element.get("href", "#").startswith("#"):
        return False
    has_content = bool(get_text(element)) or element.find(".//img") is not None
    return has_content and not _has_block(element) and not is_inside(element, str(element.tag))


def _has_block(element: HtmlElement) -> bool:
    return next(element.iterdescendants(*_BLOCKS), None) is not None


class _Converter(MarkdownConverter):  # type: ignore[misc]
    """Escapes all text, and keeps heading anchors.

    markdownify puts `_noformat` among `parent_tags` inside code, and `_inline` inside a heading or a table's cell.
    """

    def process_text(self, el: NavigableString, parent_tags: set[str]) -> str:
        if "_noformat" in parent_tags:
            return str(el) if "pre" in parent_tags else re.sub(r"\s+", " ", el)
        before, after = el.previous_sibling, el.next_sibling
        follows_words = isinstance(before, Tag) and before.name in ("code", "q", "kbd", "samp", "a")
        text = escape(str(el), starts_line=not (follows_words and self._writes_anything(before)))
        if parent_tags.intersection(HEADINGS):
            text = text.replace("{", "&#123;")  # or it could pass for the heading's id
        if _is_line_edge(before, el):
            text = text.lstrip()
        return text.rstrip() if _is_line_edge(after, el) else text

    def _writes_anything(self, element: Any) -> bool:
        """Return whether the element will write anything, so that the text after it does not start a line."""
        return bool(
            element.name != "a" or (element.get_text().strip() and self._resolve_safe_address(element.get("href")))
        )

    def _resolve_safe_address(self, written: Any) -> str:
        try:
            address = urljoin(self.options["base"], str(written or "").strip())
        except ValueError:
            return ""
        is_safe = written and address.lower().startswith(("http://", "https://", "mailto:"))
        return quote(address, safe="/:?#@&=+,;%") if is_safe else ""

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        target = self._resolve_safe_address(el.get("href"))
        if "_noformat" in parent_tags or not target or not text.strip():
            return text
        before = " " if text.startswith(" ") else ""
        after = " " if text.endswith(" ") else ""
        return f"{before}[{' '.join(text.split())}]({target}){after}"

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        source = self._resolve_safe_address(el.get("data-src") or el.get("src"))
        if not source or parent_tags & {"_noformat", "_inline"}:
            return ""
        alt = " ".join(str(el.get("alt", "")).split())
        return f"![{escape(alt)}]({source})"

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if parent_tags & {"_noformat", "_inline"}:
            return " "
        return "\n\n" if _is_line_edge(el.previous_sibling, el) else "  \n"

    def convert_hr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return " " if parent_tags & {"_noformat", "_inline"} else "\n\n---\n\n"

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # markdownify would count the items before each one.
        bullet = f"{el[_NUMBER]}. " if el.has_attr(_NUMBER) else "- "
        first, *rest = text.strip().split("\n")
        return "\n".join([bullet + first, *(line and " " * len(bullet) + line for line in rest), ""]) if first else "\n"

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # markdownify would search the whole table for a header at each `<tbody>`.
        if not el.has_attr(_NUMBER):
            return f"|{text}\n"
        columns = sum(max(1, int(str(cell.get("colspan", "1")))) for cell in el.find_all(["td", "th"]))
        return f"|{text}\n|{' --- |' * columns}\n"

    def convert_q(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"“{text}”"

    def convert_blockquote(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags:
            return f" “{' '.join(text.split())}” "
        return "\n" + str(super().convert_blockquote(el, text, parent_tags))

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags:
            return escape(text)
        code = re.sub(r"\r\n?", "\n", text).rstrip().lstrip("\n")
        if not code:
            return "\n\n"
        longest_run = max((len(run) for run in re.findall(r"`+", code)), default=0)
        fence = "`" * max(3, longest_run + 1)
        return f"\n\n{fence}{el.get('lang', '')}\n{code}\n{fence}\n\n"

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        words = re.sub(r" (#+)$", r" \\\1", " ".join(text.split()))
        if "_inline" in parent_tags:
            return f" {words} "
        if not words:
            return "\n\n"
        line = _append_anchor(f"{'#' * n} {words}", str(el.get(ANCHOR, "")))
        return f"\n\n{line}\n\n"


def _append_anchor(heading: str, anchor: str) -> str:
    """Return the heading's line with `{#anchor}`, or without if the clone would not read the same anchor back."""
    if not anchor or "\n" in anchor:
        return heading
    line = heading + " {#" + anchor.replace("#", "&#35;") + "}"
    anchors_read = [found.own_id for found in find_headings(line)]
    return line if anchors_read == [anchor] else heading


def _is_line_edge(sibling: Any, text: PageElement) -> bool:
    """Return whether a line starts or ends between a text and its sibling, so that a space there means nothing."""
    if sibling is None:
        return text.parent is None or text.parent.name not in _INLINE
    return sibling.name in (*_BLOCKS, *_TABLE_PARTS, "br", "hr")
