"""Reads the files that `cloneapp sync` wrote. Each was found on a published site, so no draft is guessed."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from cloneapp.corpus import fields, flags, headers, prose, publication
from cloneapp.corpus.addresses import published_url
from cloneapp.corpus.documents import Document, Problem, Section
from cloneapp.corpus.headers import Unreadable
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.sections import split_sections, take_title
from cloneapp.languages.identify import KNOWN_CODES, language_code
from cloneapp.settings import Settings

PREFIX = "data/synced/"  # what a synced file's path starts with, beside the paths under `posts_dir`
WRITTEN_BY = "cloneapp sync"  # the header's `written_by`, in the files that sync may replace or remove
_EXCERPT_CHARS = 240
_PAGE_ENDING = re.compile(r"(?:^|/)index\.\w+$|\.(?:html?|php|aspx?)$", re.I)


def synced_folder(settings: Settings) -> Path:
    """The folder that holds a folder for each source."""
    return settings.data / "synced"


def is_synced(path: str) -> bool:
    """Whether a post's path is that of a file under `data/synced`."""
    return path.startswith(PREFIX)


def read_synced(path: str, settings: Settings, locales: Collection[str]) -> PostFile:
    """Read one synced file into a post or a page, or into the reason why it is neither."""
    try:
        header, body = headers.parse(headers.read_text(synced_folder(settings) / path.removeprefix(PREFIX)))
        url = published_url(header)
        if not url:
            raise Unreadable("The header has no published_url. Run cloneapp sync again, or move it to your posts.")
    except Unreadable as error:
        return PostFile(path, "error", problem=Problem(path, str(error), error.line, fatal=True))
    if flag := flags.hiding_flag(header, ("draft",)):
        return PostFile(path, "draft", reason=f"Its header has {flag}.")
    if reason := publication.why_address_filtered_out(url, settings):
        return PostFile(path, "skipped", reason=reason)
    if header.text("writtenby") == WRITTEN_BY:
        # All of it was on a page, so what looks like a comment or a template here is the author's visible text.
        title, opening = header.text("title"), fields.opening_of(body)
        excerpt = prose.shorten(header.text("description") or opening, _EXCERPT_CHARS)
    else:
        title, body = take_title(prose.clean(body), header.text("title"))
        opening = fields.opening_of(body)
        excerpt = fields.excerpt_of(header, opening)
    sections = split_sections(body, settings.section_chars, settings.overlap_chars, own_ids_only=True)
    dates, problem = fields.read_dates(header, ("date",), path)
    declared = language_code(header.text("lang"), {*locales, *KNOWN_CODES})
    post = Document(
        kind="post",
        path=path,
        locale=declared or fields.language_of_prose(f"{title} {opening}") or settings.default_locale,
        slug=_slug(url),
        title=prose.shorten(title or _slug(url), fields.TITLE_CHARS),
        body=body,
        sections=sections or (Section("", "", ""),),
        translation_key=_address_key(url),
        url=url,
        date=dates[0].date() if dates else None,
        excerpt=excerpt,
        tags=fields.labels(header.words("tags")),
        genre="page" if header.text("kind") == "page" else "post",
    )
    translations = tuple(_address_key(address) for address in header.words("translations"))
    return PostFile(
        path,
        "published",
        post,
        problem,
        authors=tuple(header.listed("authors")),
        is_taken_in=flags.is_set(header, "clone"),
        translations=translations,
    )


def _slug(url: str) -> str:
    """The last part of the address, with its query, which is all that names a post in `/?p=12`."""
    address = urlsplit(url)
    name = _PAGE_ENDING.sub("", address.path).rstrip("/").rpartition("/")[2]
    return fields.safe_slug(unquote(f"{name}-{address.query}".strip("-")) or "home")


def _address_key(url: str) -> str:
    """One name for the spellings of an address. The path comes first, since its folder stands for a topic."""
    host, _, rest = url.partition("#")[0].partition("://")[2].partition("/")
    return f"{unquote(rest).strip('/')}@{host.lower()}"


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


def held_twice(posts: Iterable[Document]) -> list[tuple[Document, Document]]:
    """Each post under `posts_dir` that was synced too, by its address or its title, with the synced copy."""
    posts = list(posts)
    synced = [post for post in posts if is_synced(post.path)]
    by_address = {_address_key(post.url): post for post in synced}
    by_title = {(post.locale, post.title.casefold()): post for post in synced}
    pairs = []
    for post in posts:
        copy = by_address.get(_address_key(post.url)) or by_title.get((post.locale, post.title.casefold()))
        if copy and not is_synced(post.path):
            pairs.append((post, copy))
    return pairs
