"""Reads a Word .docx into lines: its page header, paragraphs, tables and text boxes."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.ns import qn
from lxml import etree

from cloneapp.cv.model import BODY_SIZE, Line, UnreadableCV, make_line
from cloneapp.cv.styles import section_kind
from cloneapp.cv.text import with_address

MAX_UNPACKED_BYTES = 60_000_000
MAX_XML_BYTES = 5_000_000
_OFF = ("0", "false", "off")
_MAX_STYLE_LEVELS = 10
_RUN_PARTS = {qn("w:tab"): "\t", qn("w:ptab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_OLD_COPY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # of a text box, for old Words


def read_word(path: Path) -> list[Line]:
    """The lines that Word shows: not hidden text, comments or tracked deletions."""
    try:
        with zipfile.ZipFile(path) as archive:
            parts = archive.infolist()
        xml_bytes = sum(part.file_size for part in parts if part.filename.endswith(".xml"))
        if xml_bytes > MAX_XML_BYTES or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise UnreadableCV("The document is too large once unpacked. Export it as a PDF, or give a shorter CV.")
        document = docx.Document(str(path))
    except (zipfile.BadZipFile, OpcError, KeyError, ValueError, etree.XMLSyntaxError):
        raise UnreadableCV("This is not a Word document, or it is damaged. Save it again as .docx or PDF.") from None
    lines: list[Line] = []
    for section in list(document.sections)[:1]:
        header = section.first_page_header if section.different_first_page_header_footer else section.header
        if not header.is_linked_to_previous:
            lines += _PartReader(document.styles.element, header.part).blocks(header.part.element)
    return [*lines, *_PartReader(document.styles.element, document.part).blocks(document.element.body)]


class _PartReader:
    """Reads one part of a document. It walks the XML, since templates keep their text in content controls."""

    def __init__(self, styles: Any, part: Any) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in styles.findall(qn("w:style"))}
        self._addresses = {key: link.target_ref for key, link in part.rels.items() if link.is_external}

    def blocks(self, parent: Any) -> Iterator[Line]:
        """The lines of the paragraphs, tables and text boxes under an element."""
        for element in _nearest(parent, "w:p", "w:tr"):
            if element.tag == qn("w:tr"):
                yield from self._row(element)
                continue
            yield from (line for line in self._paragraph(element) if line.cells)
            for box in _nearest(element, "w:txbxContent"):
                yield from self.blocks(box)

    def _row(self, row: Any) -> list[Line]:
        cells = [cell_lines for cell in _nearest(row, "w:tc") if (cell_lines := list(self.blocks(cell)))]
        are_columns = sum(len(cell) > 2 and any(section_kind(line.text) for line in cell) for cell in cells) > 1
        lines: list[Line] = []
        for first, *rest in cells:
            if are_columns:
                lines += [replace(first, starts_column=True), *rest]
            elif len(lines) == 1 and not first.is_bullet:  # a date or a label, and what stands beside it
                lines = [replace(lines[0], cells=lines[0].cells + first.cells), *rest]
            else:
                lines += [first, *rest]
        return lines

    def _paragraph(self, paragraph: Any) -> list[Line]:
        formats = [paragraph, *self._style_chain(_property([paragraph], "w:pPr/w:pStyle"))]
        runs = [run for run in _nearest(paragraph, "w:r") if _run_text(run).strip()]
        if not runs:
            return []
        first_run = [runs[0], *self._style_chain(_property(runs[:1], "w:rPr/w:rStyle")), *formats[1:]]
        half_points = _property(first_run, "w:rPr/w:sz") or ""
        size = int(half_points) / 2 if half_points.isdecimal() else BODY_SIZE
        is_bold = _is_on(first_run, "w:rPr/w:b")
        is_bullet = _property(formats, "w:pPr/w:numPr/w:numId") not in (None, "0")
        first, *rest = self._text(paragraph).strip().split("\n")
        if is_bullet:
            return [make_line(" ".join([first, *rest]), size=size, is_bold=is_bold, is_bullet=True)]
        return [make_line(first, size=size, is_bold=is_bold), *map(make_line, rest)]

    def _text(self, paragraph: Any) -> str:
        """The paragraph's text, in which each link's address follows its label."""
        text = ""
        for element in _nearest(paragraph, "w:r", "w:hyperlink"):
            if element.tag == qn("w:r"):
                text += _run_text(element)
            else:
                label = "".join(map(_run_text, _nearest(element, "w:r")))
                text += with_address(label, self._addresses.get(element.get(qn("r:id")), ""))
        return text

    def _style_chain(self, name: str | None) -> list[Any]:
        """The style, then each that it is based on."""
        chain: list[Any] = []
        while name in self._styles and len(chain) < _MAX_STYLE_LEVELS:
            chain.append(self._styles[name])
            name = _property(chain[-1:], "w:basedOn")
        return chain


def _nearest(parent: Any, *tags: str) -> Iterator[Any]:
    """The descendants with one of the tags, but not those inside one another."""
    for child in parent:
        if child.tag in map(qn, tags):
            yield child
        elif child.tag not in (_OLD_COPY, qn("w:del"), qn("w:moveFrom")):
            yield from _nearest(child, *tags)


def _run_text(run: Any) -> str:
    if _is_on([run], "w:rPr/w:vanish"):
        return ""
    return "".join((part.text or "") if part.tag == qn("w:t") else _RUN_PARTS.get(part.tag, "") for part in run)


def _property(elements: list[Any], path: str) -> str | None:
    """A property's value in the first element that sets it."""
    for element in elements:
        found = element.find("/".join(map(qn, path.split("/"))))
        if found is not None:
            return str(found.get(qn("w:val"), "true"))
    return None


def _is_on(elements: list[Any], path: str) -> bool:
    return _property(elements, path) not in (None, *_OFF)
