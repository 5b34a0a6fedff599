"""Reads what a persona is drafted from: a file in any format, within stated limits, or a synced page."""

import io
import logging
from dataclasses import dataclass
from pathlib import Path

from cloneapp import SetupError
from cloneapp.corpus import headers, prose
from cloneapp.corpus.snapshot import Corpus
from cloneapp.cv import linkedin
from cloneapp.cv.json_resume import read_json_resume
from cloneapp.cv.persona import format_resume
from cloneapp.cv.resume import Resume
from cloneapp.cv.text import UnreadableCV, escape, text_to_markdown, tidy

MAX_BYTES = 20_000_000
MAX_ZIP_BYTES = 500_000_000
MAX_CHARS = 60_000
MAX_PAGES = 20
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # which also wraps a .docx that has a password
_IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
_OTHER_FORMATS = ".doc .rtf .odt .pages .html .htm .tex .yaml .yml .xls .xlsx .csv".split()
_FORMATS = "Give a PDF, a Word .docx, a JSON Resume, LinkedIn's zip, Markdown or text."


@dataclass(frozen=True)
class Source:
    """One account of the owner's career."""

    name: str  # a file's name, or a page's address
    text: str  # all that was read
    markdown: str = ""  # the same, as it goes into a draft that Claude does not write
    resume: Resume | None = None  # for a format that code reads
    pdf: bytes = b""  # what Claude is sent in place of the text
    scanned_pages: int = 0  # of the PDF, with no text to read
    owner_name: str = ""  # where a header declares it
    left_out: tuple[str, ...] = ()
    is_page: bool = False


def read_source(path: Path) -> Source:
    """Read a CV or a LinkedIn export. Raises SetupError, naming the file and the fix."""
    try:
        source = _read_by_format(path)
        _refuse_if_long(source.text)
        if not source.text.strip() and not source.scanned_pages:
            raise UnreadableCV(f"The file holds no text. {_FORMATS}")
    except (UnreadableCV, headers.Unreadable) as error:
        raise SetupError(f"{path}: {error}") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from None
    return source


def list_page_sources(corpus: Corpus) -> list[Source]:
    """Return the synced pages about the owner, in the site's main language where they have several."""
    pages = sorted((page for page in corpus.blog.posts if page.genre == "page"), key=lambda page: page.url)
    return [
        Source(page.url, f"{page.title}\n{page.body}", f"## {escape(page.title)}\n\n{page.body.strip()}", is_page=True)
        for page in corpus.for_reader(pages, corpus.settings.default_locale)
    ]


def make_text_source(name: str, text: str, *, pdf: bytes = b"", scanned_pages: int = 0) -> Source:
    """Make a source of plain text."""
    _refuse_if_long(text)
    lines = "\n".join(filter(None, map(tidy, text.splitlines())))
    return Source(name, lines, text_to_markdown(text), pdf=pdf, scanned_pages=scanned_pages)


def _read_by_format(path: Path) -> Source:
    suffix = path.suffix.lower()
    if path.is_dir() or suffix == ".zip":
        if path.stat().st_size > MAX_ZIP_BYTES:
            raise UnreadableCV(f"The zip is over {MAX_ZIP_BYTES // 1_000_000} MB. Unpack it, and give the folder.")
        return _make_resume_source(path, linkedin.read_linkedin(path), [linkedin.NOT_READ])
    if path.stat().st_size > MAX_BYTES:
        raise UnreadableCV(f"The file is over {MAX_BYTES // 1_000_000} MB. Export it again without its pictures.")
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(_OLD_OFFICE):
        raise UnreadableCV("This is an old Word .doc, or has a password. Save it as .docx or PDF, with no password.")
    if start.startswith(_IMAGES):
        raise UnreadableCV("This is a picture. Save it as a PDF, which Claude can read: use --with-claude.")
    if start.startswith(b"%PDF") or suffix == ".pdf":
        return _read_pdf(path)
    if suffix in _OTHER_FORMATS:
        raise UnreadableCV(f"{suffix} files are not read. {_FORMATS}")
    if start.startswith(b"PK\3\4") or suffix == ".docx":
        from cloneapp.cv.word import read_word  # late, to keep python-docx and lxml out of the server's memory

        return make_text_source(path.name, read_word(path))
    text = headers.read_text(path)
    if suffix == ".json":
        return _make_resume_source(path, *read_json_resume(text))
    if suffix in (".md", ".markdown", ".mdx"):
        _refuse_if_long(text)
        header, body = headers.parse(text, bare=False)
        name, body = header.text("name", "author"), prose.clean(body).strip()
        return Source(path.name, f"{name}\n{body}".strip(), body, owner_name=name)
    return make_text_source(path.name, text)


def _make_resume_source(path: Path, resume: Resume, left_out: list[str]) -> Source:
    return Source(path.name, format_resume(resume), resume=resume, left_out=tuple(left_out))


def _read_pdf(path: Path) -> Source:
    import pypdf  # late, to keep it out of the server's memory

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports every harmless oddity
    data = path.read_bytes()
    pages: list[str] = []
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if len(reader.pages) > MAX_PAGES:
            raise UnreadableCV(f"The PDF has over {MAX_PAGES} pages. Give a shorter CV.")
        for page in reader.pages:
            pages.append(page.extract_text())
            _refuse_if_long("".join(pages))
        if reader.is_encrypted:  # it opens with no password, but Claude takes no encrypted file
            copy = io.BytesIO()
            pypdf.PdfWriter(clone_from=reader).write(copy)
            data = copy.getvalue()
    except UnreadableCV:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise UnreadableCV("The PDF is encrypted. Save a copy with no password.") from None
    except Exception:  # a damaged file raises nearly anything
        raise UnreadableCV("This is not a PDF, or it is damaged. Export it again.") from None
    return make_text_source(
        path.name, "\n\n".join(pages), pdf=data, scanned_pages=sum(not tidy(page) for page in pages)
    )


def _refuse_if_long(text: str) -> None:
    if len(text) > MAX_CHARS:
        raise UnreadableCV(f"The text is over {MAX_CHARS:,} characters, too long for a persona. Give a shorter CV.")
