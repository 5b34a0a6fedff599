"""One source's folder under `data/synced`: the posts that were written, and what the last run learned."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError

from cloneapp.corpus import headers
from cloneapp.corpus.synced import WRITTEN_BY, synced_folder
from cloneapp.corpus.urls import absolute, page_key, safe_name
from cloneapp.settings import Settings, Source
from cloneapp.sync.page.reading import LeftOut, Post

_STATE = ".state.json"


@dataclass(frozen=True, slots=True)
class Visit:
    """What an address gave when it was last read."""

    address: str
    checked: float = 0  # when, in seconds since the epoch
    modified: str = ""  # as its sitemap or feed said
    conditions: dict[str, str] = field(default_factory=dict)  # the reply's `cache_headers`
    left_out: LeftOut | None = None
    had_page: bool = False  # False for a text that only a feed held


class State(BaseModel):
    """What the last run learned. Losing it only costs time, since the files say which posts are held."""

    recipe: str = ""  # the version and settings with which the pages were read
    has_sitemap: bool = False
    visits: dict[str, Visit] = {}


class SourceFolder:
    """Reads and writes one source's files."""

    def __init__(self, settings: Settings, source: Source) -> None:
        address = absolute(source.source)
        name = page_key(address) if address else source.source
        self.path = synced_folder(settings) / safe_name(name)

    def post_addresses(self) -> dict[str, str]:
        """The address of each post that sync wrote here, by its key."""
        addresses = filter(None, map(self._written_address, sorted(self.path.glob("*.md"))))
        return {page_key(address): address for address in addresses}

    def post_file(self, key: str) -> Path:
        """Where the post with this `page_key` is written."""
        _, _, path = key.partition("/")
        return self.path / f"{safe_name(path or key)}.md"

    def write_post(self, key: str, text: str) -> None:
        """Write or replace a post's file."""
        self._write_atomically(self.post_file(key), text)

    def read_state(self) -> State:
        """The last run's state, or an empty one if it is missing or damaged."""
        with suppress(FileNotFoundError, ValidationError):
            return State.model_validate_json((self.path / _STATE).read_bytes())
        return State()

    def write_state(self, state: State) -> None:
        """Save the state for the next run."""
        self._write_atomically(self.path / _STATE, state.model_dump_json())

    def _written_address(self, file: Path) -> str:
        """The address of the post that sync wrote in this file. Empty for any other file, even a copy of one."""
        with suppress(headers.Unreadable):
            header, _ = headers.parse(headers.read_text(file))
            address = absolute(header.text("publishedurl"))
            is_ours = header.text("writtenby") == WRITTEN_BY and file == self.post_file(page_key(address))
            return address if is_ours and not file.is_symlink() else ""
        return ""

    def _write_atomically(self, file: Path, text: str) -> None:
        """Replace the file in one step, so that a running server never reads half of it."""
        self.path.mkdir(parents=True, exist_ok=True)
        partial = self.path / f".partial-{os.getpid()}"
        partial.write_bytes(text.encode())
        partial.replace(file)


def file_text(post: Post) -> str:
    """The post as Markdown under a YAML header."""
    header = {
        "published_url": post.address,
        "title": post.metadata.title,
        "date": post.metadata.date,
        "lang": post.metadata.language,
        "kind": "page" if post.is_page else "",
        "description": post.metadata.description,
        "tags": list(post.metadata.tags),
        "translations": list(post.metadata.translations),
        "written_by": WRITTEN_BY,
    }
    filled = {key: value for key, value in header.items() if value}
    header_text = yaml.safe_dump(filled, allow_unicode=True, sort_keys=False, width=10_000)
    return f"---\n{header_text}---\n\n{post.markdown}\n"
