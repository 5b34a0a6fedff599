"""Reads the PDFs that the owner names, by file, folder or address, as papers."""

import io
import logging
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from statistics import median
from urllib.parse import quote

import pypdf

from cloneapp.corpus.fields import detect_prose_language
from cloneapp.corpus.publication import explain_draft_path, explain_filtered_address
from cloneapp.corpus.synced import FILE_SCHEME
from cloneapp.corpus.urls import Scope, get_path
from cloneapp.settings import Settings
from cloneapp.sync import limits
from cloneapp.sync.fetching import Download, FetchFailed, OtherHost, is_pdf, read_if_changed
from cloneapp.sync.folder import Visit
from cloneapp.sync.listing import Listing, Method
from cloneapp.sync.page.markdown import escape
from cloneapp.sync.page.metadata import MAX_TITLE_CHARS, Metadata, header_says_noindex, tidy_names
from cloneapp.sync.page.reading import LeftOut, Post
from cloneapp.sync.page.tree import collapse_whitespace, keep_letters
from cloneapp.sync.page_visitor import Finding, Unchanged
from cloneapp.sync.sitemaps import ListedPage

_CV = re.compile(r"(?<![a-z])(?:cv|curriculum.vit(?:ae|æ)|r[eé]sum[eé]|lebenslauf)(?![a-z])|履歴書|職務経歴書", re.I)
_CV_HEADING = re.compile(
    r"(?:.{0,40}\W)?(?:curriculum vit(?:ae|æ)|lebenslauf|履\s*歴\s*書|職務経歴書)(?:\W.{0,40})?", re.I
)
_CV_SECTION = re.compile(r"(?:\w+ )?(?:experience|education|skills|employment|expériences?|formation|学歴|職歴)", re.I)
_NUMBER = r"(?:\d\d?(?:\.\d\d?){0,2}\.?|[IVX]{1,4}\.)"
_REFERENCES = re.compile(rf"(?:{_NUMBER} )?(?:references|bibliography|références|bibliographie|参考文献)", re.I)
_AFTER_REFERENCES = re.compile(r"(?:appendix|appendices|annexe|付録|chapter \d)\b.{0,60}", re.I)
_HEADING = re.compile(
    rf"{_NUMBER} +[^\W\d_a-z][^.,;=]{{2,60}}(?<![\d-])"
    r"|(?i:abstract|introduction|conclusions?|acknowledge?ments?|résumé|概要)"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_SENTENCE_ENDS = (".", "!", "?", ":", "。")
_SHORT_LINE = 0.8  # of the usual length: such a line ends its paragraph


class PdfFiles:
    """Fetches the files of a listing from this machine."""

    def __init__(self, files: dict[str, Path]) -> None:
        self._files = files  # by address

    def get(self, address: str, *, max_bytes: int, cache_headers: dict[str, str] | None = None) -> Download:
        """Read the address's file, unless it is as it was."""
        return read_if_changed(address, self._files[address], max_bytes, cache_headers)


def holds_papers(path: Path) -> bool:
    """Return whether the path is a PDF, or a folder of them. A built site's PDFs are never read: one may be a CV."""
    if not path.is_dir():
        return path.is_file() and path.suffix.lower() == ".pdf"
    suffixes = {file.suffix.lower() for file in path.rglob("*")}
    return ".pdf" in suffixes and suffixes.isdisjoint((".html", ".htm"))


def list_files(path: Path, url: str) -> Listing:
    """List a PDF, or those in a folder. Each is cited under `url`, or else by a page of ours."""
    root = f"{url.rstrip('/')}/" if url else FILE_SCHEME
    files: dict[str, Path] = {}
    listing = Listing(Method.PDFS, Scope(FILE_SCHEME), PdfFiles(files))
    if path.is_file():
        files[url if url and not url.endswith("/") else root + quote(path.name, errors="replace")] = path
    for file in sorted(path.rglob("*.[pP][dD][fF]")):
        name = PurePosixPath(file.relative_to(path).as_posix())
        address = root + quote(str(name), errors="replace")
        if explain_draft_path(name) or any(part.startswith((".", "_")) for part in name.parts):
            listing.leave_out(address, LeftOut.UNLINKED)
        elif file.is_file() and file.resolve().is_relative_to(path.resolve()):
            files[address] = file
    for address in files:
        listing.add(ListedPage(address))
    return listing


class PaperVisitor:
    """Reads the PDFs of a listing."""

    def __init__(self, settings: Settings, listing: Listing) -> None:
        self._settings, self._fetcher = settings, listing.fetcher

    def visit(self, listed: ListedPage, last_visit: Visit, saved_title: str) -> Finding:
        """Return the paper, or why the address gives none. Raise FetchFailed."""
        address, name = listed.address, PurePosixPath(get_path(listed.address)).stem
        if explain_filtered_address(address, self._settings):
            return Finding(address, LeftOut.EXCLUDED)
        try:
            download = self._fetcher.get(address, max_bytes=limits.MAX_PDF_BYTES, cache_headers=last_visit.conditions)
        except OtherHost:
            if not saved_title:
                raise
            return Finding(address, LeftOut.OTHER_HOST)
        except FetchFailed as error:
            if not error.is_refusal:
                raise
            return Finding(address, LeftOut.GONE if error.is_gone else LeftOut.REFUSED)
        if header_says_noindex(download.robots):
            return Finding(address, LeftOut.NOINDEX)
        if download.is_unchanged:
            return Finding(address, last_visit.left_out or Unchanged(), last_visit)
        return Finding(
            address, read_paper(download.body, address, name), Visit(address, conditions=download.cache_headers)
        )


def read_paper(body: bytes, address: str, name: str) -> Post | LeftOut:
    """Return the PDF's text without its references, or why it has none. `name` is the file's. Raise FetchFailed."""
    if not is_pdf(body):
        return LeftOut.NOT_PDF
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports every harmless oddity
    try:
        reader = pypdf.PdfReader(io.BytesIO(body))
        if len(reader.pages) > limits.MAX_PDF_PAGES:
            raise FetchFailed(f"is over the limit of {limits.MAX_PDF_PAGES} pages")
        pages = [_split_lines(page.extract_text()) for page in reader.pages]
        if not any(pages):
            return LeftOut.SCAN
        details = reader.metadata or pypdf.DocumentInformation()
        title = _find_title(reader.pages[0], collapse_whitespace(details.title), " ".join(pages[0])) or name
        authors = tidy_names([details.author])
    except FetchFailed:
        raise
    except pypdf.errors.FileNotDecryptedError:
        return LeftOut.LOCKED
    except Exception:  # a damaged file raises nearly anything
        raise FetchFailed("is damaged. Export it again") from None
    if _is_cv(name, pages[0]):
        return LeftOut.CV
    markdown = "\n\n".join(_write_blocks(_remove_references(_remove_margins(pages))))
    metadata = Metadata(title=title[:MAX_TITLE_CHARS], language=detect_prose_language(markdown[:3000]), authors=authors)
    return Post(address, metadata, markdown, "paper")


def _is_cv(name: str, first_page: list[str]) -> bool:
    """Return whether it is named or laid out as a CV, which may hold a birthday or a street address."""
    sections = {line.lower() for line in first_page if _CV_SECTION.fullmatch(line)}
    return bool(_CV.search(name)) or any(map(_CV_HEADING.fullmatch, first_page[:5])) or len(sections) > 1


def _split_lines(text: str) -> list[str]:
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return [line for line in map(collapse_whitespace, text.splitlines()) if line]


def _find_title(page: pypdf.PageObject, declared: str, text: str) -> str:
    """Return the declared title if the page shows it, and else the words in its largest type."""
    if len(declared) > 3 and keep_letters(declared) in keep_letters(text):
        return declared
    by_size: dict[int, list[str]] = {}

    def note(words: str, page_matrix: list[float], matrix: list[float], font: object, size: float) -> None:
        is_upright = abs(matrix[1]) + abs(page_matrix[1]) < 0.01  # unlike arXiv's stamp in the margin
        if is_upright and words.strip():
            by_size.setdefault(round(size * math.hypot(*matrix[:2]) * math.hypot(*page_matrix[:2])), []).append(words)

    page.extract_text(visitor_text=note)
    lines = (" ".join(_split_lines(" ".join(by_size[size]))) for size in sorted(by_size, reverse=True))
    largest = next((line for line in lines if len(line) > 3), "")
    return largest if len(by_size) > 1 and len(largest) <= MAX_TITLE_CHARS else ""


def _remove_margins(pages: list[list[str]]) -> list[str]:
    """Return all the lines but page numbers, and headers and footers that are repeated."""

    def strip_page_number(line: str) -> str:
        return re.sub(r"^\d+\b|\b\d+$", "", line).strip()

    repeats = Counter(
        mark for lines in pages for mark in {strip_page_number(line) for line in (*lines[:1], *lines[-1:])}
    )
    kept = []
    for lines in pages:
        for index, line in enumerate(lines):
            is_at_edge = index in (0, len(lines) - 1) and len(lines) > 2
            if not (is_at_edge and (not strip_page_number(line) or repeats[strip_page_number(line)] > 2)):
                kept.append(line)
    return kept


def _remove_references(lines: list[str]) -> list[str]:
    """Remove the lists of references. A "References" line in the first quarter is part of the table of contents."""
    kept, is_in_list = [], False
    for index, line in enumerate(lines):
        if _REFERENCES.fullmatch(line) and index > len(lines) / 4:
            is_in_list = True
        elif _AFTER_REFERENCES.fullmatch(line):
            is_in_list = False
        if not is_in_list:
            kept.append(line)
    return kept


def _write_blocks(lines: list[str]) -> Iterator[str]:
    """Yield the lines as Markdown headings and paragraphs."""
    usual_length = median(map(len, lines)) if lines else 0
    paragraph: list[str] = []
    for line in [*lines, ""]:
        is_heading = bool(_HEADING.fullmatch(line))
        if line and not is_heading:
            paragraph.append(line)
        is_last = line.endswith(_SENTENCE_ENDS) and len(line) < _SHORT_LINE * usual_length
        if paragraph and (is_heading or is_last or not line):
            yield escape(re.sub(r"(?<=[a-zé])-\n(?=[a-zé])", "", "\n".join(paragraph)))
            paragraph = []
        if is_heading:
            yield "## " + escape(line).replace("{", "&#123;")
