"""The local model's speed; search time, start-up and the stall of an edit, by size: `python -m benchmarks.search`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import numpy as np

from benchmarks.load import megabytes
from benchmarks.sites import DIMENSIONS, add_vectors, make_site, percentile, questions
from cloneapp.retrieval.library import Library
from cloneapp.settings import load_settings
from tests.support import chat_body, free_port, running


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def time_search(site: Path) -> None:
    library = Library(load_settings(site))
    add_vectors(library)
    index, asked = library.index(), questions(library, 500)
    vector = np.full(DIMENSIONS, DIMENSIONS**-0.5, np.float32)
    ours = [milliseconds(lambda q=q: index.rank("en", index.vocabulary.terms(q, "en"), 8, vector)) for q in asked]
    bare = [milliseconds(lambda: np.argpartition(index.vectors["en"].matrix @ vector, -8)) for _ in asked]
    print(f"  Search at p95: {percentile(ours, 0.95):.1f} ms; a bare numpy scan: {percentile(bare, 0.95):.1f} ms")


def time_server(site: Path) -> None:
    port, started = free_port(), time.perf_counter()
    command = [sys.executable, "-m", "cloneapp", "serve", "--bind", f"127.0.0.1:{port}"]
    with (
        running(command, port, cwd=site, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client,
    ):

        def ask() -> None:
            client.post("/api/chat", json=chat_body("Where are you based?")).raise_for_status()

        ask()
        print(f"  Ready to answer in {time.perf_counter() - started:.1f} s, in {megabytes(server)} MB")
        (site / "posts/en/new.md").write_text("# New\n\nA new post.")
        edited, shown, waits = time.perf_counter(), 0.0, []
        while not shown or time.perf_counter() < shown + 1:
            waits.append(milliseconds(ask))
            shown = shown or (time.perf_counter() if client.get("/en/posts/new").is_success else 0)
            time.sleep(0.02)
        print(f"  A new post shows in {shown - edited:.1f} s; the longest request meanwhile took {max(waits):.0f} ms")


def time_local_model(site: Path) -> None:
    subprocess.run([sys.executable, "-m", "cloneapp", "index"], cwd=site, check=True, capture_output=True)  # downloads
    library = Library(load_settings(site))
    embedding_cache = library.index().embedding_cache
    times = [milliseconds(lambda q=q: embedding_cache.embed([q])) for q in set(questions(library, 300))]
    print(f"  A question: {percentile(times, 0.5):.1f} ms, and {percentile(times, 0.95):.1f} ms at p95")
    texts = [passage.text for passage in library.index().passages]
    each = milliseconds(lambda: library.embedder.embed(texts, "document", None)) / len(texts)
    print(f"  A passage: {each:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print("The local model")
        time_local_model(make_site(Path(folder), 10))
    fake = free_port()
    os.environ.update(CLONE_EMBEDDINGS_URL=f"http://127.0.0.1:{fake}/v1", CLONE_RATE_LIMIT="9999/minute")
    with running([sys.executable, "-m", "benchmarks.services", str(fake)], fake):
        for posts in (300, 3000):
            with tempfile.TemporaryDirectory() as folder:
                print(f"{posts} posts, {posts * 10} sections")
                time_search(make_site(Path(folder), posts))
                time_server(Path(folder))
