"""A real site behind a fake Claude, whose router picks the posts that it is told to."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from cloneapp.clone import Clone
from cloneapp.retrieval.catalogue import build_catalogue
from cloneapp.settings import load_settings
from tests.fakes import KEY, FakeClaude


@contextmanager
def faked(site: str) -> Iterator[tuple[Clone, FakeClaude]]:
    """The site with its own vectors, but a store that is thrown away. The environment passes it on to servers."""
    with tempfile.TemporaryDirectory() as folder, closing(FakeClaude()) as claude:
        os.environ.update(
            CLONE_SITE=site,
            CLONE_DATABASE_URL=f"sqlite:///{folder}/clone.db",
            CLONE_MONTHLY_BUDGET_USD="100000",
            CLONE_NOTIFY_URLS="",
            ANTHROPIC_API_KEY=KEY,
            ANTHROPIC_BASE_URL=claude.url,
        )
        with closing(Clone(load_settings())) as clone:
            clone.library.queries.warm_up()
            yield clone, claude


def numbers(clone: Clone, paths: Sequence[str]) -> list[int]:
    """The catalogue's numbers for the posts at these paths, in their order."""
    entries = build_catalogue(clone.library.corpus).entries.values()
    by_path = {version.path: entry.number for entry in entries for version in entry.versions}
    return [by_path[path.partition("#")[0]] for path in paths]
