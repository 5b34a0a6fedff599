"""Reads the text of a Word .docx: its page header, paragraphs, tables and text boxes."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.ns import qn
from lxml import etree

from cloneapp.cv.text import UnreadableCV

MAX_UNPACKED_BYTES = 60_000_000
MAX_XML_BYTES = 5_000_000
_RUN_PARTS = {qn("w:tab"): "\t", qn("w:ptab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_OLD_COPY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # of a text box, for old Words


def read_word(path: Path) -> str:
    """Return the text that Word shows: no hidden text, comments or tracked deletions. Raises UnreadableCV.

    It walks the XML, since python-docx skips the content controls and text boxes in which templates keep their text.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            parts = archive.infolist()
        xml_bytes = sum(part.file_size for part in parts if part.filename.endswith(".xml"))
        if xml_bytes > MAX_XML_BYTES or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise UnreadableCV("The document is too large once unpacked. Export it as a PDF, or give a shorter CV.")
        document = docx.Document(str(path))
    except (zipfile.BadZipFile, zlib.error, RuntimeError, OpcError, KeyError, ValueError, etree.XMLSyntaxError):
        raise UnreadableCV("This is not a Word document, or it is damaged. Save it again as .docx or PDF.") from None
    above: list[str] = []
    below: list[str] = []
    for section in list(document.sections)[:1]:
        is_special = section.different_first_page_header_footer
        header = section.first_page_header if is_special else section.header
        footer = section.first_page_footer if is_special else section.footer
        for lines, margin in ((above, header), (below, footer)):
            if not margin.is_linked_to_previous:
                lines += _read_blocks(margin.part.element, margin.part)
    return "\n\n".join([*above, *_read_blocks(document.element.body, document.part), *below])


def _read_blocks(parent: Any, part: Any) -> Iterator[str]:
    """Yield each paragraph under an element. A table row whose cells hold one paragraph each is one."""
    for element in _find_outermost(parent, "w:p", "w:tr"):
        if element.tag == qn("w:tr"):
            cells = [list(_read_blocks(cell, part)) for cell in _find_outermost(element, "w:tc")]
            paragraphs = [paragraph for cell in cells for paragraph in cell]
            yield from paragraphs if any(len(cell) > 1 for cell in cells) else ["\t".join(paragraphs)]
            continue
        if text := _read_paragraph(element, part).strip():
            is_item = element.xpath("w:pPr/w:numPr/w:numId[@w:val != '0']") or "ListBullet" in (element.style or "")
            yield f"• {text}" if is_item else text
        for box in _find_outermost(element, "w:txbxContent"):
            yield from _read_blocks(box, part)


def _read_paragraph(paragraph: Any, part: Any) -> str:
    """Return the paragraph's text, in which a link's web address follows its label."""
    text = ""
    for element in _find_outermost(paragraph, "w:r", "w:hyperlink"):
        if element.tag == qn("w:r"):
            text += _read_run(element)
            continue
        label = "".join(map(_read_run, _find_outermost(element, "w:r")))
        link = part.rels.get(element.get(qn("r:id")))
        address = link.target_ref if link and label.strip() and link.target_ref.startswith("http") else ""
        is_in_label = "." in label and label.strip().lower() in address.lower()
        text += f"{label} ({address})" if address and not is_in_label else label
    return text


def _read_run(run: Any) -> str:
    if run.xpath("w:rPr/w:vanish[not(@w:val = '0' or @w:val = 'false' or @w:val = 'off')]"):
        return ""
    return "".join((part.text or "") if part.tag == qn("w:t") else _RUN_PARTS.get(part.tag, "") for part in run)


def _find_outermost(parent: Any, *tags: str) -> Iterator[Any]:
    """Yield the descendants with one of the tags, but not those inside one another."""
    for child in parent:
        if child.tag in map(qn, tags):
            yield child
        elif child.tag not in (_OLD_COPY, qn("w:del"), qn("w:moveFrom")):
            yield from _find_outermost(child, *tags)
