"""Reads one file under `posts_dir` into a post, or into the reason why it is not one."""

import datetime
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from cloneapp.corpus import headers, prose, publication
from cloneapp.corpus.dates import ALWAYS, NEVER, date_in_path, moment, parse_date
from cloneapp.corpus.documents import Document, Problem, Section, Status
from cloneapp.corpus.headers import Header, Unreadable
from cloneapp.corpus.links import external_url, find_images
from cloneapp.corpus.sections import split_sections, take_title
from cloneapp.languages.identify import LANGUAGES, identify, language_code
from cloneapp.settings import Settings

_DATE_KEYS = (
    "date", "pubdate", "publishdate", "publisheddate", "publishedat", "publishedon", "datepublished",
    "pubdatetime", "published", "created", "createdat", "datecreated",
)  # fmt: skip
_EXCERPT_KEYS = ("excerpt", "description", "summary", "abstract", "subtitle")
_PERMALINK_KEYS = ("permalink", "path", "url")
_DATE_PREFIX = re.compile(r"\d{4}-\d\d-\d\d[-_ ](?=.)")
_EXCERPT_TOKENS = 60


@dataclass(frozen=True)
class PostFile:
    path: str
    status: Status
    post: Document | None = None
    problem: Problem | None = None
    images: tuple[tuple[str, str], ...] = ()  # as written, and the file under `posts_dir`
    authors: tuple[str, ...] = ()
    start: datetime.datetime = ALWAYS
    expiry: datetime.datetime = NEVER
    hides_folder: bool = False
    is_page: bool = False  # an about or projects page: searched and cited, but in no list of posts
    translations: tuple[str, ...] = ()  # the `work` of each post that it names as a translation


def read_post(path: str, settings: Settings, locales: Collection[str]) -> PostFile:
    place = PurePosixPath(path)
    is_index = place.name.startswith("_index.")
    if publication.is_folder_data(f"{settings.posts.name}/{path}"):
        text = (settings.posts / path).read_text(encoding="utf-8-sig", errors="replace")
        return PostFile(path, "skipped", hides_folder=publication.data_hides_folder(text))
    if publication.draft_by_path(place):
        return PostFile(path, "draft")
    if publication.left_out_by_path(place, settings) and not is_index:
        return PostFile(path, "skipped")
    try:
        if not (settings.posts / path).resolve().is_relative_to(settings.posts):
            return PostFile(path, "skipped", problem=Problem(path, "It links out of the folder. Copy it in."))
        header, body = headers.parse(headers.read_text(settings.posts / path))
    except Unreadable as error:
        hides = (is_index or publication.is_bundle_index(place)) and publication.may_hide_folder(settings.posts / path)
        message = f"{error}" + " Until then its folder is left out too, since it may be marked as a draft." * hides
        return PostFile(path, "error", problem=Problem(path, message, error.line, fatal=True), hides_folder=hides)
    if is_index:
        return PostFile(path, "skipped", hides_folder=publication.hides_folder(header))
    if publication.draft_by_header(header):
        return PostFile(path, "draft")
    if publication.left_out_by_header(header):
        return PostFile(path, "skipped")
    body = prose.clean(body, mdx=place.suffix == ".mdx", links_by_name=True)
    return _published(place, header, body, settings, locales)


def _published(
    place: PurePosixPath, header: Header, body: str, settings: Settings, locales: Collection[str]
) -> PostFile:
    path = str(place)
    title, body = take_title(body, header.text("title"))
    if publication.draft_by_text(title, body):
        return PostFile(path, "draft")
    if not title and not body.strip():
        return PostFile(path, "skipped")
    named_locale, work = _without_locale(place, locales)
    name = work.parent.name if work.name.lower() in ("index", "readme") and work.parent.name else work.name
    stem = unicodedata.normalize("NFC", _DATE_PREFIX.sub("", name, 1))
    opening = opening_of(body)
    title = title or _title_from(stem, opening)
    locale = (
        named_locale
        or language_code(header.text("lang", "language", "locale"), {*locales, *LANGUAGES})
        or text_locale(f"{title} {opening}", settings, locales)
    )
    permalink = header.text(*_PERMALINK_KEYS)
    dates, problem = read_dates(header, _DATE_KEYS, path)
    dates += map(moment, filter(None, map(date_in_path, (path, permalink))))
    date = dates[0].date() if dates else None
    slug = header.text("slug").strip("/") or stem
    url = external_url(settings, work, slug, header.text("slug"), permalink, date, locale)
    if url is None and not problem:
        problem = Problem(path, "post_url needs a date, so our own page is cited. Add date: YYYY-MM-DD.")
    post = Document(
        kind="post",
        path=path,
        locale=locale,
        slug=safe_slug(slug),
        title=title,
        body=body,
        sections=sections_of(body, settings),
        work=header.text("translationkey") or str(work),
        url=url or "",
        date=date,
        excerpt=excerpt_of(header, opening),
        categories=prose.public_words(header.words("categories") or _one_or_more(header, "category")),
        tags=prose.public_words(header.words("tags", "tag", "topics", "keywords")),
    )
    return PostFile(
        path,
        "published",
        post,
        problem,
        images=find_images(body, place, settings.posts),
        authors=_one_or_more(header, "author") or _one_or_more(header, "authors"),
        start=max([*dates, *_earliest_reading(header)], default=ALWAYS),
        expiry=min(read_dates(header, ("expirydate", "unpublishdate"), path)[0], default=NEVER),
    )


def safe_slug(slug: str) -> str:
    return re.sub(r"[^\w.@~+-]+", "-", slug).strip("-.") or "post"


def sections_of(body: str, settings: Settings) -> tuple[Section, ...]:
    return split_sections(body, settings.section_chars, settings.overlap_chars) or (Section("", "", ""),)


def excerpt_of(header: Header, opening: str) -> str:
    described = header.text(*_EXCERPT_KEYS)
    excerpt = prose.plain(prose.clean(described)) if described else opening
    return prose.shorten(excerpt, _EXCERPT_TOKENS * len(excerpt) // prose.estimate_tokens(excerpt))


def opening_of(body: str) -> str:
    """Enough of the owner's first sentences to tell their language, and to stand for the post."""
    opening = ""
    for sentence in prose.each_own_sentence(body[:4000]):
        opening += f"{sentence} "
        if len(opening) > 400:
            break
    return opening.strip()


def read_dates(header: Header, keys: tuple[str, ...], path: str) -> tuple[list[datetime.datetime], Problem | None]:
    dates, problem = [], None
    for written in header.texts(*keys):
        # Eleventy also takes "Last Modified" and "git Created".
        if publication.is_flag(written) or re.search("modified|created", written, re.I):
            continue
        try:
            dates.append(moment(parse_date(written), written))
        except ValueError as error:
            message = f"The date {written!r} {error}, so it is not used. Write it as YYYY-MM-DD."
            problem = Problem(path, message, header.line_of(written))
    return dates, problem


def _earliest_reading(header: Header) -> list[datetime.datetime]:
    """A date that cannot be read still schedules its post when its year is to come."""
    years = re.findall(r"(?<![\d+:-])(2\d{3})\b", " ".join(header.texts(*_DATE_KEYS)))
    return [moment(datetime.date(int(year), 1, 1) - datetime.timedelta(1)) for year in years]


def _one_or_more(header: Header, key: str) -> tuple[str, ...]:
    return (one,) if (one := header.text(key)) else header.words(key)


def _without_locale(place: PurePosixPath, locales: Collection[str]) -> tuple[str, PurePosixPath]:
    """The locale that a folder or suffix names, and the path without it or the extension."""
    bare = place.with_suffix("")
    if locale := language_code(bare.suffix[1:], locales):
        return locale, bare.with_suffix("")
    for index, folder in enumerate(bare.parts[:-1]):
        if locale := language_code(folder, locales):
            return locale, PurePosixPath(*bare.parts[:index], *bare.parts[index + 1 :])
    return "", bare


def text_locale(text: str, settings: Settings, locales: Collection[str]) -> str:
    language, probability = identify(re.sub(r"`[^`]*`|https?://\S+", " ", text), locales)
    return language if probability > 0.6 else settings.default_locale


def _title_from(stem: str, opening: str) -> str:
    is_wordy = re.search(r"[^\W\d_]{2}", stem) and not re.fullmatch(r"[0-9a-f-]{12,}|index", stem)
    if is_wordy or not opening:
        words = stem if " " in stem else re.sub(r"[-_]+", " ", stem)
        return words[:1].upper() + words[1:]
    return prose.shorten(opening, 60)
