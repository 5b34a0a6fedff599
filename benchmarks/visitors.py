"""Visitors for the load test: raw HTTP over asyncio, which leaves most of the processor to the server."""

import asyncio
import itertools
import socket
import time
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

Kind = Literal["answer", "quotes", "page", "failed"]
_FIRST_WORDS = b"Yes, I have done that"
_PAGE_EVERY_SECONDS = 0.1
_addresses = itertools.count()


@dataclass(frozen=True)
class Seen:
    """What one visitor got, and how long it took. With no words from the model, `first_ms` is `whole_ms`."""

    kind: Kind
    first_ms: float
    whole_ms: float
    question: str


async def fetch(port: int, question: str = "", *, whole: bool = True, locale: str = "en") -> Seen:
    """Asks as the page does, each time as another visitor. With no question, gets the about page."""
    loop = asyncio.get_running_loop()
    started, first_words, received = time.perf_counter(), None, b""
    try:
        with socket.socket() as connection:
            connection.connect(("127.0.0.1", port))  # on loopback, the kernel accepts at once
            connection.sendall(_request(question, locale))
            connection.setblocking(False)
            async with asyncio.timeout(120):
                while (whole or not first_words) and (chunk := await loop.sock_recv(connection, 65_536)):
                    received += chunk
                    if not first_words and _FIRST_WORDS in received:
                        first_words = time.perf_counter()
    except (OSError, TimeoutError):
        received = b""
    ended = time.perf_counter()
    first_ms, whole_ms = ((first_words or ended) - started) * 1000, (ended - started) * 1000
    return Seen(_kind_of(received, question), first_ms, whole_ms, question)


def _kind_of(response: bytes, question: str) -> Kind:
    status = response[9:12]
    if status != b"200":
        return "failed"
    if not question:
        return "page"
    if b"cut short" in response:
        return "failed"
    return "answer" if _FIRST_WORDS in response else "quotes"


async def crowd(port: int, questions: list[str], seconds: float, *, with_pages: bool) -> tuple[list[Seen], list[Seen]]:
    """Asks the questions evenly over `seconds`. Returns what they got, and the pages that were read meanwhile."""

    async def ask(number: int, question: str) -> Seen:
        await asyncio.sleep(seconds * number / len(questions))
        return await fetch(port, question)

    answers = asyncio.gather(*(ask(number, question) for number, question in enumerate(questions)))
    pages = []
    while with_pages and not answers.done():
        pages.append(asyncio.create_task(fetch(port)))
        await asyncio.sleep(_PAGE_EVERY_SECONDS)
    return await answers, await asyncio.gather(*pages)


def _request(question: str, locale: str) -> bytes:
    body = urlencode({"question": question}) if question else ""
    target = f"POST /{locale}/ask" if question else f"GET /{locale}/about"
    return (
        f"{target} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n"
        f"HX-Request: true\r\nAuthorization: Bearer token\r\nX-Forwarded-For: 2001:db8:{next(_addresses):x}::1\r\n"
        f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()
