"""The server under load, with the router and local vectors, beside its floor: `python -m benchmarks.load`."""

import argparse
import asyncio
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.services import DISAGREE, HURRY
from benchmarks.sites import ROOT, make_site, percentile, sourced_questions
from benchmarks.visitors import Seen, crowd, fetch
from cloneapp.retrieval.catalogue import build_catalogue
from cloneapp.retrieval.library import Library
from cloneapp.settings import load_settings
from cloneapp.store import questions
from cloneapp.store.database import Store
from tests.support import free_port, running

_CROWDS = ((100, 20), (200, 5))  # so many questions, over so many seconds
_LEAK_ROUNDS, _ROUND = 3, 1000


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int


def megabytes(server: subprocess.Popen[bytes]) -> int:
    """The proportional set size of a server's master and workers."""
    return round(sum(process.memory_full_info().pss for process in _family(server)) / 1e6)


def _family(server: subprocess.Popen[bytes]) -> list[psutil.Process]:
    master = psutil.Process(server.pid)
    return [master, *master.children()]


def _cpu_ms(server: Server) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in _family(server.process)) * 1000


def _p95(seen: list[Seen]) -> float:
    return percentile([one.first_ms for one in seen], 0.95)


def _kinds(seen: list[Seen]) -> dict[str, int]:
    return dict(Counter(one.kind for one in seen))


def _take(asked: Iterator[str], count: int) -> list[str]:
    return list(itertools.islice(asked, count))


def _kept_starts() -> set[str]:
    """The questions whose early start was kept, as the server recorded them."""
    with closing(Store(load_settings())) as store:
        records = questions.search(store, words="", outcome="", limit=10_000, offset=0)
    return {
        record.question
        for record in records
        if any(stage["detail"].get("early_start") == "kept" for stage in record.stages)
    }


async def _alone(server: Server, asked: list[str]) -> list[Seen]:
    return [await fetch(server.port, question, whole=False) for question in asked]


async def _measure_floor(server: Server, asked: Iterator[str]) -> float:
    await _alone(server, _take(asked, 4))
    floor = statistics.median(one.first_ms for one in await _alone(server, _take(asked, 10)))
    print(f"The floor: {floor:.0f} ms")
    return floor


async def _measure_clone(server: Server, asked: Iterator[str], floor: float) -> None:
    await crowd(server.port, _take(asked, 20), 4, with_pages=True)
    alone = await _alone(server, [*_take(asked, 20), *(question + DISAGREE for question in _take(asked, 10))])
    await asyncio.sleep(2)
    for label, group in _by_start(alone).items():
        median = statistics.median(one.first_ms for one in group)
        print(f"Alone, {label} ({len(group)}): {median:.0f} ms, {median / floor:.2f} times the floor")
    for count, seconds in _CROWDS:
        before = _cpu_ms(server)
        answers, pages = await crowd(server.port, _take(asked, count), seconds, with_pages=True)
        print(f"{count} questions over {seconds} s: {_kinds(answers)}")
        for label, group in ("all", answers), ("Claude's", [one for one in answers if one.kind == "answer"]):
            print(f"  First words, {label}: {_p95(group):.0f} ms at p95, {_p95(group) / floor:.2f} times the floor")
        print(f"  A whole answer: {percentile([one.whole_ms for one in answers], 0.95):.0f} ms at p95")
        print(f"  The about page meanwhile: {_p95(pages):.0f} ms at p95")
        print(f"  CPU for each: {(_cpu_ms(server) - before) / count:.0f} ms; memory: {megabytes(server.process)} MB")
        await asyncio.sleep(2)


def _by_start(seen: list[Seen]) -> dict[str, list[Seen]]:
    kept = _kept_starts()
    return {
        "early start kept": [one for one in seen if one.question in kept],
        "the rest": [one for one in seen if one.question not in kept],
    }


async def _look_for_leaks(server: Server, asked: Iterator[str]) -> None:
    sizes = []
    for _ in range(_LEAK_ROUNDS):
        for _ in range(_ROUND // 10):
            await asyncio.gather(*(fetch(server.port, question + HURRY) for question in _take(asked, 10)))
        sizes.append(megabytes(server.process))
    print(f"  Memory after each further {_ROUND} questions: {sizes} MB")


@contextmanager
def _serving(app: str) -> Iterator[Server]:
    port = free_port()
    command = [sys.executable, "-m", "gunicorn", "--bind", f"127.0.0.1:{port}", app]
    with running(command, port, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        yield Server(process, port)


def _set_up(site: Path, posts: Path | None, services_port: int) -> None:
    """Makes and indexes the site, unless that is done, and turns on all that costs the server time."""
    if not (site / "content").exists():
        make_site(site, 0 if posts else 300)
    for file in site.glob("data/clone.db*"):
        file.unlink()
    os.environ.update(
        CLONE_SITE=str(site),
        CLONE_POSTS_DIR=str(posts.resolve()) if posts else "posts",
        ANTHROPIC_API_KEY="key",
        ANTHROPIC_BASE_URL=f"http://127.0.0.1:{services_port}",
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{services_port}",
        CLONE_NOTIFY_URLS=f"json://127.0.0.1:{services_port}",
        CLONE_BOT_CHECK="true",
        CLONE_API_TOKEN="token",
        CLONE_TRUSTED_PROXIES="1",
        CLONE_MONTHLY_BUDGET_USD="100000",
    )
    subprocess.run([sys.executable, "-m", "cloneapp", "index"], check=True)


def _write_picks(file: Path, count: int) -> list[str]:
    """Writes down each question's source post for the fake router, and returns the questions."""
    library = Library(load_settings())
    catalogue = build_catalogue(library.corpus)
    picks = {
        question: {"posts": [catalogue.find_entry(post).number], "query": post.title}
        for question, post in sourced_questions(library, count).items()
    }
    file.write_text(json.dumps(picks))
    return list(picks)


def main(site: Path, posts: Path | None, *, is_quick: bool) -> None:
    port, picks = free_port(), site / "picks.json"
    _set_up(site, posts, port)
    asked = iter(_write_picks(picks, 500 + _LEAK_ROUNDS * _ROUND))
    with running([sys.executable, "-m", "benchmarks.services", str(port), str(picks)], port, cwd=ROOT):
        with _serving("benchmarks.relay:app") as server:
            floor = asyncio.run(_measure_floor(server, asked))
        with _serving("wsgi:app") as server:
            asyncio.run(_measure_clone(server, asked, floor))
            if not is_quick:
                asyncio.run(_look_for_leaks(server, asked))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", nargs="?", type=Path, help="a blog's folder; by default 300 generated posts")
    parser.add_argument("--keep", metavar="NAME", help="keep the vectors for the next run, in data/cache/bench-NAME")
    parser.add_argument("--quick", action="store_true", help="do not look for leaks")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = ROOT / f"data/cache/bench-{options.keep}" if options.keep else Path(scratch)
        main(folder.resolve(), options.posts, is_quick=options.quick)
