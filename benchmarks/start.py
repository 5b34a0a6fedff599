"""From `cloneapp serve` to the first answer, without and with the cache of posts: `python -m benchmarks.start`."""

import shutil
import statistics
import time
from pathlib import Path

from benchmarks.local_site import local_site, read_options, serving, write_random_vectors
from cloneapp.retrieval.library import Library
from cloneapp.settings import load_settings

_RUNS = 3


def _time_start() -> tuple[float, float]:
    """The seconds until the first answer is complete: on the clock, and of the processor."""
    started = time.perf_counter()
    with serving() as server:
        server.ask("What have you written about queues?")
        return time.perf_counter() - started, server.cpu_seconds()


def _report(label: str, runs: list[tuple[float, float]]) -> None:
    passed, used = zip(*runs, strict=True)
    each = ", ".join(f"{seconds:.1f}" for seconds in passed)
    print(f"  {label}: {statistics.median(passed):.1f} s ({each}); CPU {statistics.median(used):.1f} s", flush=True)


def main(site: Path) -> None:
    library = Library(load_settings())
    print(f"{len(library.corpus.blog.posts)} posts, {len(library.index().passages)} passages")
    write_random_vectors(library)
    shutil.rmtree(site / "data/cache")
    _report("With no cache", [_time_start()])
    _report("From the cache", [_time_start() for _ in range(_RUNS)])
    print(f"  The cache of posts: {(site / 'data/cache/posts.zip').stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    with local_site(read_options(__doc__, default_posts=3000)) as folder:
        main(folder)
