"""The server under load, beside a bare relay: `python -m benchmarks.load [POSTS_DIR]`."""

import asyncio
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import psutil

from benchmarks.services import DISAGREE
from benchmarks.sites import ROOT, add_vectors, make_site, percentile, questions
from cloneapp.retrieval.library import Library
from cloneapp.settings import load_settings
from tests.support import free_port, running

_visitors = itertools.count()


@dataclass(frozen=True)
class Seen:
    kind: str  # answer, quotes, page, 503 or failed
    first_ms: float


async def fetch(port: int, question: str = "", *, whole: bool = True, locale: str = "en") -> Seen:
    """Asks as the page does, each time as another visitor; with no question, gets the about page."""
    body, number = urlencode({"question": question}) if question else "", next(_visitors)
    target = f"POST /{locale}/ask" if question else f"GET /{locale}/about"
    head = (
        f"{target} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n"
        f"HX-Request: true\r\nAuthorization: Bearer token\r\nX-Forwarded-For: 2001:db8:{number:x}::1\r\n"
        f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    started, first, data = time.perf_counter(), 0.0, b""
    try:
        async with asyncio.timeout(120):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write((head + body).encode())
            while (whole or not first) and (chunk := await reader.read(65_536)):
                data += chunk
                first = first or (time.perf_counter() if b"Yes" in data else 0)
            writer.close()
    except (OSError, TimeoutError):
        return Seen("failed", 0)
    ms = ((first or time.perf_counter()) - started) * 1000
    if data[9:12] != b"200":
        return Seen("503" if data[9:12] == b"503" and b"Retry-After" in data else "failed", ms)
    kind = "page" if not question else "quotes" if not first else "failed" if b"cut short" in data else "answer"
    return Seen(kind, ms)


async def crowd(port: int, asked: list[str], seconds: float, *, with_pages: bool) -> tuple[list[Seen], list[Seen]]:
    async def later(delay: float, request: Awaitable[Seen]) -> Seen:
        await asyncio.sleep(delay)
        return await request

    streams = asyncio.gather(*(later(seconds * n / len(asked), fetch(port, q)) for n, q in enumerate(asked)))
    pages = []
    while with_pages and not streams.done():
        pages.append(asyncio.create_task(fetch(port)))
        await asyncio.sleep(0.1)
    return await streams, await asyncio.gather(*pages)


def family(server: subprocess.Popen[bytes]) -> list[psutil.Process]:
    return [psutil.Process(server.pid), *psutil.Process(server.pid).children()]


def megabytes(server: subprocess.Popen[bytes]) -> int:
    return round(sum(process.memory_full_info().pss for process in family(server)) / 1e6)


def times(seen: list[Seen]) -> list[float]:
    return [one.first_ms for one in seen]


async def measure(server: subprocess.Popen[bytes], port: int, asked: Iterator[str], is_clone: bool) -> dict[str, float]:
    def take(count: int) -> list[str]:
        return list(itertools.islice(asked, count))

    def cpu_ms() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in family(server)) * 1000

    await crowd(port, take(20), 1, with_pages=is_clone)
    kept = statistics.median(times([await fetch(port, q, whole=False) for q in take(20)]))
    cancelled = statistics.median(times([await fetch(port, f"{q}{DISAGREE}", whole=False) for q in take(10)]))
    await asyncio.sleep(2)
    before = cpu_ms()
    streams, pages = await crowd(port, take(200), 5, with_pages=is_clone)
    cpu = (cpu_ms() - before) / 200
    print(f"  200 streams: {dict(Counter(seen.kind for seen in streams))}; memory {megabytes(server)} MB")
    if is_clone:
        print(f"  About page meanwhile: {percentile(times(pages), 0.95):.0f} ms at p95")
    return {"kept": kept, "cancelled": cancelled, "p95": percentile(times(streams), 0.95), "cpu": cpu}


async def strain(server: subprocess.Popen[bytes], port: int, asked: Iterator[str]) -> None:
    streams, pages = await crowd(port, list(itertools.islice(asked, 1000)), 0, with_pages=True)
    refused = times([seen for seen in streams if seen.kind == "503"])
    print(
        f"  1,000 at once: {dict(Counter(s.kind for s in streams))}; a 503 in {percentile(refused, 0.95):.0f} ms at p95"
    )
    print(f"  Pages meanwhile: {dict(Counter(s.kind for s in pages))}; {percentile(times(pages), 0.95):.0f} ms at p95")
    sizes = [megabytes(server)]
    for _ in range(5):
        for _ in range(100):
            await asyncio.gather(*(fetch(port, f"{q} HURRY") for q in itertools.islice(asked, 10)))
        sizes.append(megabytes(server))
    print(f"  Memory after each 1,000 of 5,000 more questions: {sizes} MB")


def main(site: Path, posts: list[str]) -> None:
    fake = free_port()
    url = f"http://127.0.0.1:{fake}"
    os.environ.update(
        CLONE_SITE=str(make_site(site, 0 if posts else 300)),
        CLONE_POSTS_DIR=str(Path(posts[0]).resolve()) if posts else "posts",
        ANTHROPIC_API_KEY="key",
        ANTHROPIC_BASE_URL=url,
        VOYAGE_API_KEY="key",
        CLONE_EMBEDDINGS_URL=f"{url}/v1",
        OTEL_EXPORTER_OTLP_ENDPOINT=url,
        CLONE_NOTIFY_URLS=f"json://127.0.0.1:{fake}",
        CLONE_BOT_CHECK="true",
        CLONE_API_TOKEN="token",
        CLONE_TRUSTED_PROXIES="1",
        CLONE_MONTHLY_BUDGET_USD="100000",
    )
    library = Library(load_settings())
    add_vectors(library)
    asked, results = iter(questions(library, 6600)), []
    with running([sys.executable, "-m", "benchmarks.services", str(fake)], fake, cwd=ROOT):
        for app in ("benchmarks.relay:app", "wsgi:app"):
            print(app)
            port = free_port()  # the last server's workers may still hold its port
            command = [sys.executable, "-m", "gunicorn", "--bind", f"127.0.0.1:{port}", app]
            with running(command, port, cwd=ROOT, stderr=subprocess.DEVNULL) as server:
                results.append(asyncio.run(measure(server, port, asked, app == "wsgi:app")))
                if app == "wsgi:app":
                    compare(*results)
                    asyncio.run(strain(server, port, asked))
    starts = []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("cloneapp"), "--help"], capture_output=True, check=True)
        starts.append(time.perf_counter() - started)
    print(f"cloneapp --help: {statistics.median(starts):.2f} s")


def compare(bare: dict[str, float], clone: dict[str, float]) -> None:
    labels = {
        "kept": "First words, the early start kept",
        "cancelled": "First words, the early start cancelled",
        "p95": "First words among 200 streams, p95",
        "cpu": "Server CPU per answer",
    }
    for key, label in labels.items():
        ours, theirs = clone[key], bare[key]
        print(f"  {label}: {ours:.0f} ms against {theirs:.0f} ({ours - theirs:+.0f} ms, {ours / theirs:.2f} times)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:])
