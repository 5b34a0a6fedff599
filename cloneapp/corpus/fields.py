"""A document's dates, language, excerpt and other fields, from its header and its text."""

import datetime
import re
from collections.abc import Iterable

from cloneapp.corpus import flags, prose
from cloneapp.corpus.dates import find_start_time, parse_date
from cloneapp.corpus.documents import Problem, Section
from cloneapp.corpus.headers import Header
from cloneapp.corpus.sections import split_sections
from cloneapp.languages.identify import detect_language
from cloneapp.settings import Settings

TITLE_CHARS = 300
_MAX_TAGS, _TAG_CHARS = 50, 100
_SLUG_CHARS = 200
_EXCERPT_KEYS = ("excerpt", "description", "summary", "abstract", "subtitle")
_EXCERPT_TOKENS = 60
_OPENING_CHARS, _LONGEST_OPENING = 400, 4000
_KANA = re.compile("[\u3041-\u30fa]")
_MIN_KANA, _MIN_KANA_SHARE = 20, 0.25
_MOVING_DATE = re.compile("modified|created|^today$|^now$", re.I)  # Eleventy's and Quarto's


def read_dates(header: Header, keys: tuple[str, ...], path: str) -> tuple[list[datetime.datetime], Problem | None]:
    """Return the dates under `keys`, and a problem if one cannot be read."""
    dates, problem = [], None
    for written in header.listed(*keys):
        if flags.is_yes_or_no(written) or _MOVING_DATE.search(written):
            continue
        try:
            dates.append(find_start_time(parse_date(written), written))
        except ValueError as error:
            message = f"The date {written[:60]!r} {error}, so it is not used. Write it as YYYY-MM-DD."
            problem = Problem(path, message, header.find_line(written))
    return dates, problem


def extract_opening(body: str) -> str:
    """Return enough of the owner's first sentences to tell their language, and to stand for the post."""
    opening = ""
    for sentence in prose.iter_own_sentences(body[:_LONGEST_OPENING]):
        opening += f"{sentence} "
        if len(opening) > _OPENING_CHARS:
            break
    return opening.strip()


def detect_prose_language(text: str) -> str:
    """Return the language of the text apart from its code and addresses; empty when it is too short to tell."""
    words = re.sub(r"`[^`]*`|https?://\S+", " ", text)
    # The identifier says the same of these, but takes 1.8 s over the 2,000 posts of a Japanese blog.
    if len(_KANA.findall(words)) > max(_MIN_KANA, len(words) * _MIN_KANA_SHARE):
        return "ja"
    return detect_language(words)


def make_excerpt(header: Header, opening: str) -> str:
    """Return the header's description, or else the opening, shortened."""
    described = header.text(*_EXCERPT_KEYS)
    excerpt = prose.strip_markdown(prose.clean(described)) if described else opening
    return prose.shorten(excerpt, _EXCERPT_TOKENS * len(excerpt) // prose.estimate_tokens(excerpt))


def split_post(body: str, settings: Settings) -> tuple[Section, ...]:
    """Split a post into sections. One with a title alone gets an empty section, so that search finds it."""
    return split_sections(body, settings.section_chars, settings.overlap_chars) or (Section("", "", ""),)


def clean_labels(words: Iterable[str]) -> tuple[str, ...]:
    """Return tags or categories, few and short enough for a page and a prompt."""
    return tuple(word[:_TAG_CHARS] for word in prose.clean_words(tuple(words))[:_MAX_TAGS])


def sanitize_slug(slug: str) -> str:
    """Return the slug as one part of an address on our pages."""
    return re.sub(r"[^\w.@~+-]+", "-", slug)[:_SLUG_CHARS].strip("-.") or "post"
