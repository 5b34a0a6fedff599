"""Reads the files that `cloneapp sync` wrote. Each was found on a published site, so no draft is guessed."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, get_args
from urllib.parse import quote, unquote, urlsplit

from pydantic import TypeAdapter, ValidationError

from cloneapp.corpus import fields, flags, headers, prose, publication
from cloneapp.corpus.documents import Document, Genre, Problem, Section
from cloneapp.corpus.headers import Header, Unreadable
from cloneapp.corpus.permalinks import read_published_url
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.sections import split_sections, take_title
from cloneapp.corpus.urls import make_safe_name, page_key, resolve_url
from cloneapp.languages.identify import KNOWN_CODES, parse_language_code
from cloneapp.settings import Settings, SyncSource

if TYPE_CHECKING:
    from cloneapp.corpus.blog import Stamp

PREFIX = "data/synced/"  # what a synced file's path starts with, beside the paths under `posts_dir`
WRITTEN_BY = "cloneapp sync"  # the header's `written_by`, in the files that sync may replace or remove
FILE_SCHEME = "file:"  # starts the address of a PDF that is published nowhere
# In a source's folder:
WITHDRAWN = "withdrawn"  # the folder of posts that are kept aside
STATE_FILE = ".state.json"
FAILURE_FILE = ".failure.json"
_SOURCE_FOLDER = re.compile(r"(?:.*-)?[0-9a-f]{10}")  # as `name_source_folder` makes them
_GENRES: dict[str, Genre] = {genre: genre for genre in get_args(Genre)}
_EXCERPT_CHARS = 240
_PAGE_ENDING = re.compile(r"(?:^|/)index\.\w+$|\.(?:html?|php|aspx?|pdf)$", re.I)


@dataclass(frozen=True)
class Failure:
    """Why the last run could not bring a source up to date."""

    message: str
    urgent_from: float  # when it starts to count against the site's health, in seconds since the epoch

    @property
    def is_urgent(self) -> bool:
        return time.time() >= self.urgent_from


FAILURE = TypeAdapter(Failure)


def locate_synced_folder(settings: Settings) -> Path:
    """Return the folder that holds a folder for each source."""
    return settings.data / "synced"


def is_synced(path: str) -> bool:
    """Return whether a post's path is that of a file under `data/synced`."""
    return path.startswith(PREFIX)


def name_source_folder(source: SyncSource) -> str:
    """Return the name of the source's folder, which is the same for all spellings of its address."""
    address = resolve_url(source.source)
    return make_safe_name(page_key(address) if address else source.source)


def list_source_folders(settings: Settings) -> frozenset[str]:
    """Return the names of the sources' folders."""
    return _name_folders(settings.sources)


@lru_cache(maxsize=1)
def _name_folders(sources: tuple[SyncSource, ...]) -> frozenset[str]:
    return frozenset(map(name_source_folder, sources))


def select_files(stamps: Mapping[str, Stamp], settings: Settings) -> dict[str, Stamp]:
    """Return the stamps of the posts among the files under `data/synced`, by the posts' paths.

    A file whose source is not in site.toml gets no inode, so it is read again when its source goes or returns.
    """
    known = list_source_folders(settings)
    return {
        PREFIX + path: stamp if path.partition("/")[0] in known else (*stamp[:3], 0)
        for path, stamp in stamps.items()
        if "/." not in f"/{path}"
    }


def read_failure(folder: Path) -> Failure | None:
    """Return the failure that the last run recorded in a source's folder, if any."""
    with suppress(OSError, ValidationError):
        return FAILURE.validate_json((folder / FAILURE_FILE).read_bytes())
    return None


def list_failures(settings: Settings) -> list[Failure]:
    """Return the failure of each source whose last run had one."""
    failures = (read_failure(locate_synced_folder(settings) / name) for name in sorted(list_source_folders(settings)))
    return [failure for failure in failures if failure]


def read_visited_addresses(settings: Settings) -> list[str]:
    """Return every address that the sources listed at their last run, whether or not it gave a post."""
    addresses = []
    for name in sorted(list_source_folders(settings)):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            state = json.loads((locate_synced_folder(settings) / name / STATE_FILE).read_bytes())
            addresses += [str(visit["address"]) for visit in state["visits"].values()]
    return addresses


def read_genre(header: Header) -> Genre:
    """Return whether the file is a post, a page, a project or a paper."""
    return _GENRES.get(header.text("kind"), "post")


def read_file_address(header: Header) -> str:
    """Return the address that stands for a paper which is published nowhere, or empty for any other file."""
    is_local = header.text("kind") == "paper" and header.texts("file") and not header.text("publishedurl")
    return FILE_SCHEME + quote(header.texts("file")[0]) if is_local else ""


def find_hold_flag(header: Header) -> str:
    """Return the flag with which the owner keeps a synced file out of use, such as `draft: true`, or empty."""
    if publication.is_kept_back(header):
        return "clone: false"
    if header.text("writtenby") != WRITTEN_BY:
        return flags.find_hiding_flag(header, ("draft",))
    return flags.find_draft_flag(header.without(["tags"]))  # the tags are the published page's


def _judge_by_place(path: str, header: Header, settings: Settings) -> str:
    """Return why a file is out of use because of the folder that it is in, or empty."""
    place = PurePosixPath(path.removeprefix(PREFIX))
    if header.text("writtenby") != WRITTEN_BY:
        return ""
    if _SOURCE_FOLDER.fullmatch(place.parts[0]) and place.parts[0] not in list_source_folders(settings):
        return "Its source is not among the [[sources]] of site.toml. To use it again, run cloneapp sync SOURCE."
    if place.parent.name == WITHDRAWN:
        cause = header.text("withdrawn") or "its page is gone"
        return f"It was withdrawn from its source ({cause}). It returns by itself with its page."
    return ""


def read_synced(path: str, settings: Settings, locales: Collection[str]) -> PostFile:
    """Read one synced file into a post, page, project or paper, or into the reason why it is out of use."""
    try:
        header, body = headers.parse(headers.read_text(locate_synced_folder(settings) / path.removeprefix(PREFIX)))
        url = read_published_url(header)
        address = url or read_file_address(header)
        if not address:
            raise Unreadable("The header has no published_url. Run cloneapp sync again, or move it to your posts.")
    except Unreadable as error:
        return PostFile(path, "error", problem=Problem(path, str(error), error.line, fatal=True))
    if reason := _judge_by_place(path, header, settings):
        return PostFile(path, "draft", reason=reason)
    if flag := find_hold_flag(header):
        return PostFile(path, "draft", reason=f"Its header has {flag}.")
    if reason := publication.explain_filtered_address(address, settings):
        return PostFile(path, "skipped", reason=reason)
    if header.text("writtenby") == WRITTEN_BY:
        # All of it was on a page, so what looks like a comment or a template here is the author's visible text.
        title, opening = header.text("title"), fields.extract_opening(body)
        is_project = header.text("kind") == "project"  # which opens with its languages and dates
        excerpt = prose.shorten(header.text("description") or ("" if is_project else opening), _EXCERPT_CHARS)
    else:
        title, body = take_title(prose.clean(body), header.text("title"))
        opening = fields.extract_opening(body)
        excerpt = fields.make_excerpt(header, opening)
    sections = split_sections(body, settings.section_chars, settings.overlap_chars, own_ids_only=True)
    dates, problem = fields.read_dates(header, ("date",), path)
    updates, _ = fields.read_dates(header, ("updated",), path)
    declared = parse_language_code(header.text("lang"), {*locales, *KNOWN_CODES})
    post = Document(
        kind="post",
        path=path,
        locale=declared or fields.detect_prose_language(f"{title} {opening}") or settings.default_locale,
        slug=_derive_slug(address),
        title=prose.shorten(title or _derive_slug(address), fields.TITLE_CHARS),
        body=body,
        sections=sections or (Section("", "", ""),),
        translation_key=_make_translation_key(url) if url else path,
        url=url,
        date=dates[0].date() if dates else None,
        excerpt=excerpt,
        tags=fields.clean_labels(header.words("tags")),
        categories=fields.clean_labels(header.listed("languages")),
        genre=read_genre(header),
        updated=updates[0].date() if updates else None,
    )
    translations = tuple(_make_translation_key(address) for address in header.words("translations"))
    return PostFile(
        path,
        "published",
        post,
        problem,
        authors=tuple(header.listed("authors")),
        is_taken_in=flags.is_set(header, "clone"),
        translations=translations,
    )


def _derive_slug(url: str) -> str:
    """Return the last part of the address, with its query, which is all that names a post in `/?p=12`."""
    address = urlsplit(url)
    name = _PAGE_ENDING.sub("", address.path).rstrip("/").rpartition("/")[2]
    return fields.sanitize_slug(unquote(f"{name}-{address.query}".strip("-")) or "home")


def _make_translation_key(url: str) -> str:
    """Return the `page_key` with its path first, since a key's folder stands for a topic."""
    host, _, path = page_key(url).partition("/")
    return f"{path}@{host}"


def join_translations(files: list[PostFile]) -> list[PostFile]:
    """Give one `translation_key` to the posts that name each other as translations, even one way or through a third."""
    groups: dict[str, set[str]] = {}
    for file in files:
        if file.post and file.translations:
            keys = (file.post.translation_key, *file.translations)
            group = set(keys).union(*(groups.get(key, ()) for key in keys))
            groups.update(dict.fromkeys(group, group))
    joined = []
    for file in files:
        if file.post and file.post.translation_key in groups:
            joined.append(
                replace(file, post=replace(file.post, translation_key=min(groups[file.post.translation_key])))
            )
        else:
            joined.append(file)
    return joined


def find_duplicates(posts: Iterable[Document]) -> list[tuple[Document, Document]]:
    """Return each post under `posts_dir` that was synced too, by its address or its title, with the synced copy."""
    posts = list(posts)
    synced = [post for post in posts if is_synced(post.path) and post.genre in ("post", "page")]
    by_address = {page_key(post.url): post for post in synced}
    by_title = {(post.locale, post.title.casefold()): post for post in synced}
    pairs = []
    for post in posts:
        copy = by_address.get(page_key(post.url)) or by_title.get((post.locale, post.title.casefold()))
        if copy and not is_synced(post.path):
            pairs.append((post, copy))
    return pairs
