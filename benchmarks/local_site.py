"""A site with the local model, served by the documented command, with a stand-in for Claude or with no key."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.services import HURRY
from benchmarks.sites import ROOT, make_site
from cloneapp.retrieval.library import Library
from cloneapp.retrieval.local import model_files
from cloneapp.retrieval.vector_file import write_vectors
from tests.support import chat_body, free_port, running

_DIMENSIONS = 384  # of the default model


@dataclass(frozen=True)
class Server:
    master: psutil.Process
    url: str

    def ask(self, question: str) -> None:
        """Wait for a whole answer. The stand-in sends it at once."""
        httpx.post(f"{self.url}/api/chat", json=chat_body(question + HURRY), timeout=300).raise_for_status()

    def cpu_seconds(self) -> float:
        """What the master and its workers have used."""
        return sum(sum(process.cpu_times()[:2]) for process in (self.master, *self.master.children()))

    def megabytes(self) -> int:
        """The proportional set size of the master and its workers."""
        return round(sum(process.memory_full_info().pss for process in (self.master, *self.master.children())) / 1e6)


def read_options(description: str | None, default_posts: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", nargs="?", type=Path, help="a blog's folder, in place of generated posts")
    parser.add_argument("--posts", type=int, default=default_posts, help="how many posts to generate")
    parser.add_argument("--no-key", action="store_true", help="answer in quotes, without the stand-in for Claude")
    return parser.parse_args()


@contextmanager
def local_site(options: argparse.Namespace) -> Iterator[Path]:
    """A temporary site, which the environment names. The model is downloaded if need be."""
    if not model_files.find(model_files.DEFAULT_MODEL, ROOT):
        model_files.download(model_files.DEFAULT_MODEL, lambda done, total: None)
    port = free_port()
    with (
        tempfile.TemporaryDirectory() as folder,
        running([sys.executable, "-m", "benchmarks.services", str(port)], port, cwd=ROOT),
    ):
        os.environ.update(
            CLONE_SITE=str(make_site(Path(folder), 0 if options.folder else options.posts)),
            CLONE_POSTS_DIR=str(options.folder.resolve()) if options.folder else "posts",
            CLONE_RATE_LIMIT="9999/minute",
            CLONE_MONTHLY_BUDGET_USD="100000",
            ANTHROPIC_API_KEY="" if options.no_key else "key",
            ANTHROPIC_BASE_URL=f"http://127.0.0.1:{port}",
        )
        yield Path(folder)


def write_random_vectors(library: Library, *, left_to_embed: int = 0) -> None:
    """An index in the local model's name and shape. Random vectors take the time and the memory of real ones."""
    passages = library.index().passages[: -left_to_embed or None]
    for locale in {passage.document.locale for passage in passages}:
        own = [passage for passage in passages if passage.document.locale == locale]
        matrix = np.random.default_rng(0).standard_normal((len(own), _DIMENSIONS), np.float32)
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
        write_vectors(library.folder, locale, model_files.DEFAULT_MODEL, own, matrix, "local")


@contextmanager
def serving() -> Iterator[Server]:
    """`cloneapp serve`, from when it listens."""
    port = free_port()
    command = [sys.executable, "-m", "cloneapp", "serve", "--bind", f"127.0.0.1:{port}"]
    with running(command, port, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        yield Server(psutil.Process(process.pid), f"http://127.0.0.1:{port}")
