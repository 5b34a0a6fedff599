"""Names all that the reading of a post depends on, apart from its own file and its images."""

import sys
from importlib import metadata
from pathlib import Path

import cloneapp
from cloneapp.corpus.blog import fingerprint
from cloneapp.corpus.dates import now
from cloneapp.settings import Settings

READING_LIBRARIES = (
    "dateparser", "markdown-it-py", "numpy", "py3langid", "pydantic", "pystemmer", "python-frontmatter", "pyyaml",
    "text-unidecode",
)  # fmt: skip
READING_SETTINGS = (
    "posts", "include", "exclude", "ignored_flags", "default_locale", "post_url", "blog_url", "section_chars",
    "overlap_chars",
)  # fmt: skip


def describe_program(package: Path) -> str:
    """A fingerprint of the package's source, the libraries that read posts, and Python itself."""
    sources = (path.read_bytes().decode() for path in sorted(package.rglob("[!.]*.py")))
    return fingerprint([sys.version, sys.byteorder, *map(metadata.version, READING_LIBRARIES), *sources])


# Taken on import: a server that outlives an upgrade must not store its old readings under the new code's name.
_PROGRAM = describe_program(Path(cloneapp.__file__).parent)


def cache_key(settings: Settings) -> str:
    """Changes whenever an unchanged file could be read differently. A date with no zone is read in the server's."""
    return fingerprint([_PROGRAM, now().utcoffset(), *(getattr(settings, name) for name in READING_SETTINGS)])
