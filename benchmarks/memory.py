"""The server's memory with the local model, also while it indexes: `python -m benchmarks.memory`.

Embedding a large blog takes long, so the index starts as random vectors for all but the last passages. The server
embeds those, and saves and reloads the whole index, which is when indexing takes the most memory.
"""

import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchmarks.local_site import Server, local_site, read_options, serving, write_random_vectors
from benchmarks.sites import questions
from cloneapp.corpus.blog import scan_files
from cloneapp.retrieval.library import Library
from cloneapp.settings import load_settings
from tests.support import eventually

_LEFT_TO_EMBED = 200
_QUESTIONS, _AT_ONCE = 200, 10
_SAMPLE_SECONDS = 0.1
_SETTLING_SECONDS = 8  # for every worker to see a changed file
_LONGEST_WAIT = 600


@contextmanager
def _measuring(label: str, server: Server) -> Iterator[None]:
    """Print the most memory that the server takes during the block, and what it takes afterwards."""
    ended = threading.Event()

    def find_peak() -> int:
        peak = server.megabytes()
        while not ended.wait(_SAMPLE_SECONDS):
            peak = max(peak, server.megabytes())
        return peak

    with ThreadPoolExecutor(1) as pool:
        peak = pool.submit(find_peak)
        try:
            yield
        finally:
            ended.set()
    print(f"  {label}: at most {peak.result()} MB, then {server.megabytes()} MB", flush=True)


def _ask_all(server: Server, asked: list[str]) -> None:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(server.ask, asked))


@contextmanager
def _until_indexed(library: Library) -> Iterator[None]:
    """After the block, wait until the server has replaced the index files and its workers have read them."""
    before = scan_files(library.folder, (".bin",))
    yield
    eventually(lambda: scan_files(library.folder, (".bin",)) != before, _LONGEST_WAIT)
    while True:
        time.sleep(_SETTLING_SECONDS)
        library.refresh(warn=False)
        if all(state.state == "fresh" for state in library.health.states()):
            return


def main(site: Path) -> None:
    library = Library(load_settings())
    print(f"{len(library.corpus.blog.posts)} posts, {len(library.index().passages)} passages")
    asked = questions(library, _QUESTIONS)
    write_random_vectors(library, left_to_embed=_LEFT_TO_EMBED)
    shutil.rmtree(site / "data/cache")
    with serving() as server:
        with _measuring("Starting with no cache, and indexing", server), _until_indexed(library):
            server.ask(asked[0])
        with _measuring(f"{_QUESTIONS} questions, {_AT_ONCE} at once", server):
            _ask_all(server, asked)
        with _measuring("Taking in a new post", server), _until_indexed(library):
            new_post = site / "data/synced/bench/new.md"  # the blog's own folder is left alone
            new_post.parent.mkdir(parents=True)
            new_post.write_text("---\npublished_url: https://example.org/new\n---\n# New\n\nA new post.")
    with serving() as server, _measuring(f"Starting from the cache, and {_QUESTIONS} questions", server):
        _ask_all(server, asked)


if __name__ == "__main__":
    with local_site(read_options(__doc__, default_posts=300)) as folder:
        main(folder)
