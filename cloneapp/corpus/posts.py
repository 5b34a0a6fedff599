"""Reads one file under `posts_dir` into a post, or into the reason why it is not one."""

import datetime
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from cloneapp.corpus import fields, flags, folders, headers, prose, publication
from cloneapp.corpus.dates import ALWAYS, NEVER, find_date_in_path, find_start_time
from cloneapp.corpus.documents import Document, Problem
from cloneapp.corpus.folders import find_opt_in_key, read_authors
from cloneapp.corpus.generators import GeneratorConfig
from cloneapp.corpus.headers import NOTEBOOKS, Header, Unreadable
from cloneapp.corpus.links import find_images, list_image_sources
from cloneapp.corpus.permalinks import PERMALINK_KEYS, AddressParts, MissingField, guess_url, read_published_url
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.sections import take_title
from cloneapp.languages.identify import KNOWN_CODES, LANGUAGES, parse_language_code
from cloneapp.markup import find_fences
from cloneapp.settings import Settings

_DATE_KEYS = (
    "date", "pubdate", "publishdate", "publisheddate", "publishedat", "publishedon", "datepublished",
    "pubdatetime", "published", "created", "createdat", "datecreated",
)  # fmt: skip
_EXPIRY_KEYS = ("expirydate", "unpublishdate")
_DATE_PREFIX = re.compile(r"\d{4}-\d\d-\d\d[-_ ](?=.)")
_HIDES_CODE = re.compile(r"\b(?:echo|include)\s*+[:=]\s*+(?:false|f)\b", re.I)
_CHUNK = re.compile(r"\s*+[`~]++\s*+\{[A-Za-z]")
_DEFAULTS = re.compile(r"opts_chunk\$set\([^`]*+")


@dataclass(frozen=True)
class BlogFolder:
    """`posts_dir`, with the settings and the generator's rules under which its files are read."""

    root: Path
    config: GeneratorConfig
    settings: Settings
    locales: Collection[str]


def read_post(path: str, folder: BlogFolder) -> PostFile:
    """Judge a file by itself. The rules that involve other files, and today's date, come later."""
    place, file, settings = PurePosixPath(path), folder.root / path, folder.settings
    if folders.is_folder_data(f"{folder.root.name}/{path}"):
        return PostFile(path, "skipped", hides_folder=folders.data_hides_folder(file, settings))
    if reason := publication.explain_draft_path(place):
        return PostFile(path, "draft", reason=reason)
    is_index = publication.is_folder_index(place)
    reason = publication.explain_filtered_path(place, settings) or publication.explain_non_post_path(place)
    if reason and not is_index:
        return PostFile(path, "skipped", reason=reason)
    if not file.resolve().is_relative_to(folder.root):
        reason = "It links out of the folder. Copy it in."
        hides = is_index and folders.may_hide_folder(file)
        return PostFile(path, "skipped", problem=Problem(path, reason), reason=reason, hides_folder=hides)
    try:
        header, body = headers.parse(headers.read_text(file))
        found = _judge_file(place, header, body, folder)
    except Unreadable as error:
        message = str(error)
        hides = (is_index or publication.is_bundle_index(place)) and folders.may_hide_folder(file)
        if hides:
            message += " Until then its folder is left out too, since it may be marked as a draft."
        return PostFile(path, "error", problem=Problem(path, message, error.line, fatal=True), hides_folder=hides)
    return replace(found, opt_in_key=find_opt_in_key(header.without(settings.ignored_flags), folder.config.generator))


def _judge_file(place: PurePosixPath, header: Header, body: str, folder: BlogFolder) -> PostFile:
    """Return the file as a post, unless its header or its text says that it is none."""
    path, settings = str(place), folder.settings
    if publication.is_folder_index(place):
        hides = folders.index_hides_folder(header, body, settings)
        return PostFile(path, "skipped", reason="It is a section's index.", hides_folder=hides)
    if reason := publication.explain_widget(header):
        hides = publication.is_bundle_index(place)
        return PostFile(path, "skipped", reason=reason, hides_folder=hides)
    if reason := publication.explain_draft_flag(header, body, settings):
        return PostFile(path, "draft", reason=reason)
    if reason := publication.explain_non_post_header(header):
        return PostFile(path, "skipped", reason=reason)
    is_live = bool(read_published_url(header))
    if not is_live and (reason := folders.explain_unbuilt(folder.root, path, header, folder.config, settings)):
        return PostFile(path, "draft", reason=reason)
    if place.suffix.lower() in NOTEBOOKS:
        body = _remove_hidden_chunks(header, body)
    body = prose.clean(body, mdx=place.suffix.lower() == ".mdx", links_by_name=True)
    title, body = take_title(body, header.text("title"))
    if not is_live and (reason := publication.explain_draft_text(title, body)):
        return PostFile(path, "draft", reason=reason)
    if not title and not body.strip():
        return PostFile(path, "skipped", reason="It has no text.")
    return _build_post(place, header, title, body, folder)


def _remove_hidden_chunks(header: Header, body: str) -> str:
    """Return a notebook without the code that its published page may not show, which is where keys and set-up go."""
    lines = body.split("\n")
    chunks = [block for block in find_fences(body) if _CHUNK.match(lines[block.start])]
    hides_all = _HIDES_CODE.search(header.source) or any(map(_HIDES_CODE.search, _DEFAULTS.findall(body)))
    hidden: set[int] = set()
    for chunk in chunks:
        options = [line for line in lines[chunk.start : chunk.end] if line.lstrip().startswith(("#|", "//|", "%%|"))]
        if hides_all or any(map(_HIDES_CODE.search, [lines[chunk.start], *options])):
            hidden.update(range(chunk.start, chunk.end))
    return "\n".join(line for number, line in enumerate(lines) if number not in hidden)


def _build_post(place: PurePosixPath, header: Header, title: str, body: str, folder: BlogFolder) -> PostFile:
    """Build the post from a file that is published."""
    path, settings = str(place), folder.settings
    opening = fields.extract_opening(body)
    locale, neutral_path = _split_locale(place, header, f"{title} {opening}", folder)
    name = neutral_path.name
    if name.lower() in ("index", "readme") and neutral_path.parent.name:
        name = neutral_path.parent.name
    stem = unicodedata.normalize("NFC", _DATE_PREFIX.sub("", name, 1))
    title = prose.shorten(title or _derive_title(stem, opening), fields.TITLE_CHARS)
    dates, problem = fields.read_dates(header, _DATE_KEYS, path)
    dates += [find_start_time(day) for day in map(find_date_in_path, (path, header.text(*PERMALINK_KEYS))) if day]
    date = dates[0].date() if dates else None
    expiries, bad_expiry = fields.read_dates(header, _EXPIRY_KEYS, path)
    if bad_expiry:
        expiries += _list_lower_bounds(header, _EXPIRY_KEYS)
    slug = header.text("slug").strip("/") or stem
    parts = AddressParts(neutral_path=neutral_path, slug=slug, title=title, date=date, locale=locale, header=header)
    try:
        url = read_published_url(header) or guess_url(parts, settings, folder.config.generator)
    except MissingField as missing:
        url, problem = "", problem or Problem(path, str(missing))
    if url:
        body = prose.link_omissions(body, url)
    post = Document(
        kind="post",
        path=path,
        locale=locale,
        slug=fields.sanitize_slug(slug),
        title=title,
        body=body,
        sections=fields.split_post(body, settings),
        translation_key=header.text("translationkey") or str(neutral_path),
        url=url,
        date=date,
        excerpt=fields.make_excerpt(header, opening),
        categories=fields.clean_labels(header.words("categories") or _read_one_or_more(header, "category")),
        tags=fields.clean_labels(header.words("tags", "tag", "topics", "keywords")),
    )
    sources = list_image_sources(body)
    return PostFile(
        path,
        "published",
        post=post,
        problem=problem or bad_expiry,
        image_sources=sources,
        images=find_images(sources, path, folder.root),
        authors=read_authors(header) or read_authors(folder.config.inherit_defaults(path, header)),
        start=max([*dates, *_list_lower_bounds(header, _DATE_KEYS)], default=ALWAYS),
        expiry=min(expiries, default=NEVER),
        is_claimed=flags.is_set(header, "clone") or bool(read_published_url(header)),
        is_taken_in=flags.is_set(header, "clone"),
    )


def _list_lower_bounds(header: Header, keys: tuple[str, ...]) -> list[datetime.datetime]:
    """Return 31 December before each year in the values, as a lower bound for a date that cannot be parsed."""
    years = re.findall(r"(?<![\d+:-])(2\d{3})\b", " ".join(header.listed(*keys)))
    return [find_start_time(datetime.date(int(year), 1, 1) - datetime.timedelta(1)) for year in years]


def _read_one_or_more(header: Header, key: str) -> tuple[str, ...]:
    return (one,) if (one := header.text(key)) else header.words(key)


def _split_locale(place: PurePosixPath, header: Header, text: str, folder: BlogFolder) -> tuple[str, PurePosixPath]:
    """Return the post's language, and the path that its translations share: without that language or the extension."""
    bare = place.with_suffix("")
    # Each part of the path that could name a language, with the path that is left without it.
    candidates = [(bare.suffix[1:], bare.with_name(bare.stem))] if bare.stem.strip(".") else []
    for index, name in enumerate(bare.parts[:-1]):
        candidates.append((name, PurePosixPath(*bare.parts[:index], *bare.parts[index + 1 :])))
    for name, neutral_path in candidates:
        if code := parse_language_code(name, folder.locales):
            return code, neutral_path
    if bare.stem == "index" and (code := parse_language_code(bare.suffix[1:], KNOWN_CODES)):
        return code, bare.with_name("index")
    # `it/` and `cs/` may as well be subjects, so the header or the text must not say otherwise.
    declared = parse_language_code(header.text("lang", "language", "locale"), {*folder.locales, *KNOWN_CODES})
    own = declared or fields.detect_prose_language(text)
    for name, neutral_path in candidates:
        code = parse_language_code(name, {*LANGUAGES, own})
        if code and own in ("", code):
            return code, neutral_path
    return own or folder.settings.default_locale, bare


def _derive_title(stem: str, opening: str) -> str:
    """Return the file's name as a title, or the first words when the name is a number or an id."""
    is_wordy = re.search(r"[^\W\d_]{2}", stem) and not re.fullmatch(r"[0-9a-f-]{12,}|index", stem)
    if is_wordy or not opening:
        words = stem if " " in stem else re.sub(r"[-_]+", " ", stem)
        return words[:1].upper() + words[1:]
    return prose.shorten(opening, 60)
