"""Lists every post, page and project with its status, and leaves one out or takes it back. Nothing is fetched."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Literal

from cloneapp.corpus import headers, publication, synced
from cloneapp.corpus.blog import fingerprint
from cloneapp.corpus.permalinks import read_published_url
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.publication import EXACTLY
from cloneapp.corpus.snapshot import Corpus
from cloneapp.owner.editing import NotSaved, change_files
from cloneapp.owner.site_toml import read_site_toml
from cloneapp.settings import Settings

Status = Literal["in use", "left out", "draft", "skipped", "error"]
_GENRES = ("page", "project", "paper", "post", "")  # the order of the list


@dataclass(frozen=True)
class Row:
    """One file, or one address that the owner has left out."""

    place: str  # its path under `posts_dir`, or its published address
    status: Status
    title: str = ""
    genre: str = ""
    reason: str = ""
    url: str = ""

    @property
    def id(self) -> str:
        return fingerprint([self.place])

    @property
    def has_switch(self) -> bool:
        return self.status in ("in use", "left out")


def list_rows(corpus: Corpus) -> list[Row]:
    """Return the rows: pages and projects first, then the newest posts, then the files not in use. Raises NotSaved."""
    exclude = read_site_toml(corpus.settings).settings.exclude
    left_out = {entry.removeprefix(EXACTLY) for entry in exclude if entry.startswith(EXACTLY)}
    newest_first = {post.path: rank for rank, post in enumerate(corpus.blog.posts)}
    files = sorted(corpus.blog.files, key=lambda file: newest_first.get(file.path, len(newest_first)))
    rows = [_make_row(file, left_out, corpus.settings) for file in files]
    unlisted = sorted(left_out - {row.place for row in rows})  # sync keeps no file for an address that is left out
    rows += [Row(place, "left out") for place in unlisted]
    return sorted(rows, key=lambda row: _GENRES.index(row.genre))


def switch(corpus: Corpus, row_id: str, *, use: bool) -> Row:
    """Add a row to `exclude`, or take it out, and return it as it will be. Raises NotSaved."""
    row = next((row for row in list_rows(corpus) if row.id == row_id), None)
    if not row:
        raise NotSaved("That is no longer among your sources. Reload the page.")
    toml, entry = read_site_toml(corpus.settings), EXACTLY + row.place
    others = tuple(other for other in toml.settings.exclude if other != entry)
    summary = "Took a source back into use" if use else "Left a source out"
    change_files(corpus.settings, summary, toml.edit({"exclude": others if use else (*others, entry)}))
    if not use:
        return replace(row, status="left out")
    if reason := _why_filtered_out(row.place, toml.settings.model_copy(update={"exclude": others})):
        return replace(row, status="skipped", reason=reason)
    is_fetched = "://" in row.place and not row.url
    return replace(row, status="in use", reason="It is back after the next cloneapp sync at the latest." * is_fetched)


def _make_row(file: PostFile, left_out: set[str], settings: Settings) -> Row:
    is_synced, post = synced.is_synced(file.path), file.post
    place = (post.url if post and "://" in post.url else _read_address(file, settings)) if is_synced else file.path
    if post:
        return Row(place, "left out" if place in left_out else "in use", post.title, post.genre, url=post.url)
    if place in left_out:
        return Row(place, "left out", _read_header(file, settings).text("title"))
    status: Status = "error" if file.status == "published" else file.status
    return Row(place, status, reason=file.reason or (file.problem.message if file.problem else ""))


def _read_address(file: PostFile, settings: Settings) -> str:
    header = _read_header(file, settings)
    with suppress(headers.Unreadable):
        return read_published_url(header) or synced.read_file_address(header) or file.path
    return file.path


def _read_header(file: PostFile, settings: Settings) -> headers.Header:
    folder = settings.site if synced.is_synced(file.path) else settings.posts
    with suppress(headers.Unreadable):
        return headers.parse(headers.read_text(folder / file.path))[0]
    return headers.Header({})


def _why_filtered_out(place: str, settings: Settings) -> str:
    if "://" in place:
        return publication.explain_filtered_address(place, settings)
    return publication.explain_filtered_path(PurePath(place), settings)
