"""Which files hold posts that we read, and which hold writing that only `cloneapp sync` can bring in."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from cloneapp.corpus.headers import Header
from cloneapp.corpus.publication import is_filtered_out, why_draft_by_path, why_no_post_by_path
from cloneapp.markup import fences
from cloneapp.settings import Settings

NOTEBOOKS = (".qmd", ".rmd", ".rmarkdown")
MARKDOWN = (".md", ".markdown", ".mdx", *NOTEBOOKS)
OTHER_FORMATS = (
    ".rst", ".adoc", ".asciidoc", ".ipynb", ".html", ".htm", ".org", ".textile", ".typ", ".mdoc", ".docx",
    ".xml", ".wxr", ".zip", ".json",
)  # fmt: skip
_EXPORT_NAME = re.compile("ghost|export|backup|posts|feed", re.I)  # most JSON is no export
_HIDES_CODE = re.compile(r"\b(?:echo|include)\s*+[:=]\s*+(?:false|f)\b", re.I)
_CHUNK = re.compile(r"\s*+[`~]++\s*+\{[A-Za-z]")
_DEFAULTS = re.compile(r"opts_chunk\$set\([^`]*+")


def count_other_formats(paths: Iterable[str], settings: Settings) -> Counter[str]:
    """By extension, how many of the files could be published writing."""
    counts: Counter[str] = Counter()
    for place in map(PurePosixPath, paths):
        is_data = place.suffix.lower() == ".json" and not _EXPORT_NAME.search(place.name)
        if not (is_data or why_draft_by_path(place) or why_no_post_by_path(place) or is_filtered_out(place, settings)):
            counts[place.suffix.lower()] += 1
    return counts


def without_hidden_chunks(header: Header, body: str) -> str:
    """A notebook without the code that its published page may not show, which is where keys and set-up go."""
    lines = body.split("\n")
    chunks = [block for block in fences(body) if _CHUNK.match(lines[block.start])]
    hides_all = _HIDES_CODE.search(header.source) or any(map(_HIDES_CODE.search, _DEFAULTS.findall(body)))
    hidden: set[int] = set()
    for chunk in chunks:
        options = [line for line in lines[chunk.start : chunk.end] if line.lstrip().startswith(("#|", "//|", "%%|"))]
        if hides_all or any(map(_HIDES_CODE.search, [lines[chunk.start], *options])):
            hidden.update(range(chunk.start, chunk.end))
    return "\n".join(line for number, line in enumerate(lines) if number not in hidden)
