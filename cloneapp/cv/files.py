"""Opens a CV's file, whatever its format, within stated limits."""

from pathlib import Path

from cloneapp import SetupError
from cloneapp.corpus import headers
from cloneapp.cv.json_resume import read_json_resume
from cloneapp.cv.model import CV, Line, UnreadableCV
from cloneapp.cv.pdf import read_pdf
from cloneapp.cv.sections import cv_from_lines
from cloneapp.cv.text import read_markdown, read_plain_text
from cloneapp.cv.word import read_word

MAX_BYTES = 20_000_000
MAX_CHARS = 60_000
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # which also wraps a .docx that has a password
_IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
_OTHER_FORMATS = (".doc", ".rtf", ".odt", ".pages", ".html", ".htm", ".tex", ".yaml", ".yml", ".xls", ".xlsx")
_FORMATS = "Give a PDF, a Word .docx, a JSON Resume, Markdown or text."


def read_cv(path: Path) -> CV:
    """The CV without its private details. Raises SetupError, naming the file and the mend."""
    try:
        return _read(path)
    except (UnreadableCV, headers.Unreadable) as error:
        raise SetupError(f"{path}: {error}") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from None


def _read(path: Path) -> CV:
    if path.stat().st_size > MAX_BYTES:
        raise UnreadableCV(f"The file is over {MAX_BYTES // 1_000_000} MB. Export it again without its pictures.")
    with path.open("rb") as file:
        start = file.read(1024)
    suffix = path.suffix.lower()
    if start.startswith(_OLD_OFFICE):
        raise UnreadableCV("This is an old Word .doc, or has a password. Save it as .docx or PDF, with no password.")
    if start.startswith(_IMAGES):
        raise UnreadableCV(f"This is a picture or a scan, with no text to read. {_FORMATS}")
    if start.startswith(b"%PDF") or suffix == ".pdf":
        return _from_lines(read_pdf(path))
    if suffix in _OTHER_FORMATS:
        raise UnreadableCV(f"{suffix} files are not read. {_FORMATS}")
    if start.startswith(b"PK\3\4") or suffix == ".docx":
        return _from_lines(read_word(path))
    text = headers.read_text(path)
    _refuse_if_long(len(text))
    if suffix == ".json":
        return read_json_resume(text)
    if suffix in (".md", ".markdown", ".mdx"):
        return _from_lines(read_markdown(text))
    return _from_lines(read_plain_text(text))


def _from_lines(lines: list[Line]) -> CV:
    lines = [line for line in lines if line.cells]
    if not lines:
        raise UnreadableCV(f"The file holds no text. {_FORMATS}")
    _refuse_if_long(sum(len(line.text) for line in lines))
    return cv_from_lines(lines)


def _refuse_if_long(characters: int) -> None:
    if characters > MAX_CHARS:
        raise UnreadableCV(f"The text is over {MAX_CHARS:,} characters, too long for a persona. Give a shorter CV.")
