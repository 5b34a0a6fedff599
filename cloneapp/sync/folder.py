"""One source's folder under `data/synced`: its posts, those that are kept aside, and what the last run learned."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError

from cloneapp.corpus import flags, headers, synced
from cloneapp.corpus.documents import Genre
from cloneapp.corpus.urls import get_path, make_safe_name, page_key, resolve_url
from cloneapp.files import open_atomic
from cloneapp.settings import Settings, SyncSource
from cloneapp.sync import limits
from cloneapp.sync.page.reading import LeftOut, Post

_PARTIAL_FILE = re.compile(
    r"\..+\.[0-9a-f]{32}|\.partial-\d+"
)  # as `open_atomic` names them, and as earlier releases did


@dataclass(frozen=True, slots=True)
class Visit:
    """What an address gave when it was last read. It holds none of the page's words."""

    address: str
    modified: str = ""  # as its sitemap or feed said
    conditions: dict[str, str] = field(default_factory=dict)  # the download's `cache_headers`
    left_out: LeftOut | None = None
    had_page: bool = False  # False for a text that only a feed held
    had_text: bool = False  # the page itself has given the post, so a feed's copy may not stand in for it

    def forget_result(self) -> "Visit":
        """Return a copy without the result or the cache headers, so that the page is read again."""
        return Visit(self.address, had_page=self.had_page, had_text=self.had_text)


@dataclass(frozen=True, slots=True)
class HomeLinks:
    """The owner's own pages, such as "About", that the home page links to."""

    addresses: tuple[str, ...] = ()
    conditions: dict[str, str] = field(default_factory=dict)  # the home page's `cache_headers`


class SyncState(BaseModel):
    """What the last run learned. The files, not this, say which posts are held."""

    recipe: str = ""  # the version and settings with which the pages were read
    has_sitemap: bool = False
    is_feed: bool = False
    is_pdfs: bool = False
    visits: dict[str, Visit] = {}
    home_links: HomeLinks = HomeLinks()


@dataclass(frozen=True, slots=True)
class SavedPost:
    """A file that sync wrote."""

    file: Path
    address: str
    title: str
    date: str
    genre: Genre
    is_withdrawn: bool
    is_held_back: bool  # the owner has marked it, as with `draft: true`
    is_taken_in: bool  # the owner has given it `clone: true`


class SourceFolder:
    """Reads and writes one source's files."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def for_source(cls, settings: Settings, source: SyncSource) -> "SourceFolder":
        """Return the folder of a source."""
        return cls(synced.locate_synced_folder(settings) / synced.name_source_folder(source))

    def has_posts(self) -> bool:
        """Return whether it holds a post, in use or kept aside."""
        return any(map(self._read_post, self.path.rglob("*.md")))

    def read_posts(self) -> dict[str, SavedPost]:
        """Return each post that sync wrote here, in use or kept aside, by its `page_key`."""
        files = [*sorted(self.path.glob(f"{synced.WITHDRAWN}/*.md")), *sorted(self.path.glob("*.md"))]
        return {page_key(post.address): post for post in map(self._read_post, files) if post}

    def locate_post(self, key: str) -> Path:
        """Return where the post with this `page_key` is written."""
        _, _, path = key.partition("/")
        return self.path / f"{make_safe_name(path or key)}.md"

    def write_post(self, key: str, text: str) -> None:
        """Write or replace a post's file, and delete the copy that was kept aside."""
        file = self.locate_post(key)
        self._write_file(file, text)
        (self.path / synced.WITHDRAWN / file.name).unlink(missing_ok=True)

    def set_aside(self, post: SavedPost, reason: LeftOut) -> None:
        """Take a post out of use, and keep its file. A move needs no space, so this works on a full disk."""
        aside = self.path / synced.WITHDRAWN / post.file.name
        aside.parent.mkdir(exist_ok=True)
        post.file.replace(aside)
        with suppress(OSError, headers.Unreadable):  # the note is only for `check` to show
            text = headers.read_text(aside).replace("\nwritten_by:", f"\nwithdrawn: {reason.value}\nwritten_by:", 1)
            self._write_file(aside, text)

    def delete_post(self, post: SavedPost) -> None:
        """Delete a post for good, whether it is in use or kept aside."""
        for folder in (self.path, self.path / synced.WITHDRAWN):
            file = folder / post.file.name
            if self._read_post(file):
                file.unlink()

    def delete_all(self, posts: Iterable[SavedPost]) -> None:
        """Delete these posts and the state, and the folder unless it holds files that sync did not write."""
        for post in posts:
            self.delete_post(post)
        self.remove_partial_files()
        self.clear_failure()
        (self.path / synced.STATE_FILE).unlink(missing_ok=True)
        for folder in (self.path / synced.WITHDRAWN, self.path):
            with suppress(OSError):
                folder.rmdir()

    def remove_partial_files(self) -> None:
        """Delete what a run that was killed left half written."""
        for file in self.path.rglob(".*"):
            if _PARTIAL_FILE.fullmatch(file.name):
                file.unlink()

    def read_state(self) -> SyncState:
        """Return the last run's state, or an empty one if it is missing or damaged."""
        with suppress(FileNotFoundError, ValidationError):
            return SyncState.model_validate_json((self.path / synced.STATE_FILE).read_bytes())
        return SyncState()

    def write_state(self, state: SyncState) -> None:
        """Save the state for the next run."""
        self._write_file(self.path / synced.STATE_FILE, state.model_dump_json())

    def record_failure(self, message: str, *, is_urgent: bool) -> synced.Failure:
        """Save a failure for the overview and `/healthz`. One that is not urgent becomes so if it lasts."""
        urgent_from = time.time() + (0 if is_urgent else limits.PATIENCE_SECONDS)
        if earlier := synced.read_failure(self.path):
            urgent_from = min(urgent_from, earlier.urgent_from)
        failure = synced.Failure(message, urgent_from)
        self._write_file(self.path / synced.FAILURE_FILE, synced.FAILURE.dump_json(failure).decode())
        return failure

    def clear_failure(self) -> None:
        """Forget the last failure."""
        (self.path / synced.FAILURE_FILE).unlink(missing_ok=True)

    def _read_post(self, file: Path) -> SavedPost | None:
        """Return the post that sync wrote in this file. None for any other file, even a copy of one."""
        try:
            header, _ = headers.parse(headers.read_text(file))
        except headers.Unreadable:
            return None
        address = synced.read_file_address(header) or resolve_url(header.text("publishedurl"))
        has_own_name = bool(address) and file.name == self.locate_post(page_key(address)).name
        if header.text("writtenby") != synced.WRITTEN_BY or not has_own_name or file.is_symlink():
            return None
        return SavedPost(
            file=file,
            address=address,
            title=header.text("title"),
            date=header.text("date"),
            genre=synced.read_genre(header),
            is_withdrawn=file.parent != self.path,
            is_held_back=bool(synced.find_hold_flag(header)),
            is_taken_in=flags.is_set(header, "clone"),
        )

    def _write_file(self, file: Path, text: str) -> None:
        (self.path / synced.WITHDRAWN).mkdir(parents=True, exist_ok=True)  # now, so that a full disk cannot stop a move
        with open_atomic(file) as opened:
            opened.write(text.encode())


def format_post(post: Post, *, is_taken_in: bool = False) -> str:
    """Return the post as Markdown under a YAML header."""
    is_local = post.address.startswith(synced.FILE_SCHEME)
    header = {
        "file" if is_local else "published_url": get_path(post.address) if is_local else post.address,
        "title": post.metadata.title,
        "date": post.metadata.date,
        "updated": post.metadata.updated,
        "lang": post.metadata.language,
        "kind": "" if post.genre == "post" else post.genre,
        "authors": list(post.metadata.authors),
        "description": post.metadata.description,
        "languages": list(post.metadata.categories),
        "tags": list(post.metadata.tags),
        "translations": list(post.metadata.translations),
        "written_by": synced.WRITTEN_BY,
        "clone": is_taken_in,
    }
    filled = {key: value for key, value in header.items() if value}
    header_text = yaml.safe_dump(filled, allow_unicode=True, sort_keys=False, width=10_000)
    return f"---\n{header_text}---\n\n{post.markdown}\n"
