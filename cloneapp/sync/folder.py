"""One source's folder under `data/synced`: the posts that were written, and what the last run learned."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError

from cloneapp.corpus import headers
from cloneapp.corpus.synced import WRITTEN_BY, synced_folder
from cloneapp.settings import Settings, Source
from cloneapp.sync.addresses import absolute, key_of, safe_name
from cloneapp.sync.page.reading import LeftOut, Post

_STATE = ".state.json"


@dataclass(frozen=True, slots=True)
class Visit:
    """What an address gave when it was last read."""

    address: str
    checked: float = 0
    modified: str = ""  # as its sitemap or feed said
    conditions: dict[str, str] = field(default_factory=dict)
    left_out: LeftOut | None = None
    had_page: bool = False  # False for a text that only a feed held


class State(BaseModel):
    """It only saves work. The files themselves say which posts are held."""

    recipe: str = ""  # what else a post's file depends on
    has_sitemap: bool = False
    visits: dict[str, Visit] = {}


class SourceFolder:
    def __init__(self, settings: Settings, source: Source) -> None:
        name = key_of(address) if (address := absolute(source.source)) else source.source
        self.path = synced_folder(settings) / safe_name(name)

    def held(self) -> dict[str, str]:
        """The address of each post that sync wrote here, by its key."""
        addresses = filter(None, map(self._written_address, sorted(self.path.glob("*.md"))))
        return {key_of(address): address for address in addresses}

    def file_of(self, key: str) -> Path:
        return self.path / f"{safe_name(key.partition('/')[2] or key)}.md"

    def write(self, key: str, text: str) -> None:
        self._replace(self.file_of(key), text)

    def read_state(self) -> State:
        with suppress(FileNotFoundError, ValidationError):
            return State.model_validate_json((self.path / _STATE).read_bytes())
        return State()

    def write_state(self, state: State) -> None:
        self._replace(self.path / _STATE, state.model_dump_json())

    def _written_address(self, file: Path) -> str:
        """Empty for a file that sync did not write. A copy of one has another name than its address gives."""
        with suppress(headers.Unreadable):
            header, _ = headers.parse(headers.read_text(file))
            address = absolute(header.text("publishedurl"))
            is_ours = header.text("writtenby") == WRITTEN_BY and file == self.file_of(key_of(address))
            return address if is_ours and not file.is_symlink() else ""
        return ""

    def _replace(self, file: Path, text: str) -> None:
        """A running server never reads half a file."""
        self.path.mkdir(parents=True, exist_ok=True)
        partial = self.path / f".partial-{os.getpid()}"
        partial.write_bytes(text.encode())
        partial.replace(file)


def file_text(post: Post) -> str:
    """The post as Markdown under a YAML header."""
    header = {
        "published_url": post.address,
        "title": post.about.title,
        "date": post.about.date,
        "lang": post.about.language,
        "kind": "page" if post.is_page else "",
        "description": post.about.description,
        "tags": list(post.about.tags),
        "translations": list(post.about.translations),
        "written_by": WRITTEN_BY,
    }
    filled = {key: value for key, value in header.items() if value}
    return f"---\n{yaml.safe_dump(filled, allow_unicode=True, sort_keys=False, width=10_000)}---\n\n{post.markdown}\n"
