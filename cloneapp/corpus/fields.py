"""A document's dates, language, excerpt and other fields, from its header and its text."""

import datetime
import re
from collections.abc import Iterable

from cloneapp.corpus import flags, prose
from cloneapp.corpus.dates import parse_date, starting_time
from cloneapp.corpus.documents import Problem, Section
from cloneapp.corpus.headers import Header
from cloneapp.corpus.sections import split_sections
from cloneapp.languages.identify import clear_language
from cloneapp.settings import Settings

TITLE_CHARS = 300
_MOST_TAGS, _TAG_CHARS = 50, 100
_SLUG_CHARS = 200
_EXCERPT_KEYS = ("excerpt", "description", "summary", "abstract", "subtitle")
_EXCERPT_TOKENS = 60
_OPENING_CHARS, _LONGEST_OPENING = 400, 4000
_KANA = re.compile("[\u3041-\u30fa]")
_FEWEST_TELLING_KANA, _TELLING_KANA_SHARE = 20, 0.25
_MOVING_DATE = re.compile("modified|created|^today$|^now$", re.I)  # Eleventy's and Quarto's


def read_dates(header: Header, keys: tuple[str, ...], path: str) -> tuple[list[datetime.datetime], Problem | None]:
    """The dates under `keys`, and a problem if one cannot be read."""
    dates, problem = [], None
    for written in header.listed(*keys):
        if flags.is_yes_or_no(written) or _MOVING_DATE.search(written):
            continue
        try:
            dates.append(starting_time(parse_date(written), written))
        except ValueError as error:
            message = f"The date {written[:60]!r} {error}, so it is not used. Write it as YYYY-MM-DD."
            problem = Problem(path, message, header.line_of(written))
    return dates, problem


def opening_of(body: str) -> str:
    """Enough of the owner's first sentences to tell their language, and to stand for the post."""
    opening = ""
    for sentence in prose.each_own_sentence(body[:_LONGEST_OPENING]):
        opening += f"{sentence} "
        if len(opening) > _OPENING_CHARS:
            break
    return opening.strip()


def language_of_prose(text: str) -> str:
    """The language of the text apart from its code and addresses; empty when it is too short to tell."""
    words = re.sub(r"`[^`]*`|https?://\S+", " ", text)
    # The identifier says the same of these, but takes 1.8 s over the 2,000 posts of a Japanese blog.
    if len(_KANA.findall(words)) > max(_FEWEST_TELLING_KANA, len(words) * _TELLING_KANA_SHARE):
        return "ja"
    return clear_language(words)


def excerpt_of(header: Header, opening: str) -> str:
    """The header's description, or else the opening, shortened."""
    described = header.text(*_EXCERPT_KEYS)
    excerpt = prose.plain(prose.clean(described)) if described else opening
    return prose.shorten(excerpt, _EXCERPT_TOKENS * len(excerpt) // prose.estimate_tokens(excerpt))


def sections_of(body: str, settings: Settings) -> tuple[Section, ...]:
    """A post's sections. One with a title alone gets an empty section, so that search finds it."""
    return split_sections(body, settings.section_chars, settings.overlap_chars) or (Section("", "", ""),)


def labels(words: Iterable[str]) -> tuple[str, ...]:
    """Tags or categories, few and short enough for a page and a prompt."""
    return tuple(word[:_TAG_CHARS] for word in prose.public_words(tuple(words))[:_MOST_TAGS])


def safe_slug(slug: str) -> str:
    """The slug as one part of an address on our pages."""
    return re.sub(r"[^\w.@~+-]+", "-", slug)[:_SLUG_CHARS].strip("-.") or "post"
