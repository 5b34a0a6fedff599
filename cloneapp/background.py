"""Runs work beside a request, under gevent or plain threads alike."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Generic, TypeVar

import gevent
import gevent.monkey

T = TypeVar("T")


def has_gevent() -> bool:
    """Return whether threads are greenlets, as they are under the shipped gunicorn settings."""
    return gevent.monkey.is_module_patched("threading")


def spawn(work: Callable[[], object]) -> None:
    """Start work that mostly waits, in a daemon thread. Under gevent that thread is a greenlet."""
    threading.Thread(target=work, daemon=True).start()


def offload(work: Callable[[], T]) -> T:
    """Run CPU-bound work in a real thread and return its result. In a greenlet it would stall every stream."""
    if not has_gevent():
        return work()
    result: Future[T] = Future()  # the pool would print a traceback even for an error that the caller handles
    gevent.get_hub().threadpool.apply(_resolve, (result, work))
    return result.result()


def run_with_timeout(seconds: float, work: Callable[[], T]) -> T:
    """Return the result of `work`, or raise TimeoutError. HTTP timeouts bound each read, not the whole call."""
    result: Future[T] = Future()
    spawn(lambda: _resolve(result, work))
    return result.result(seconds)


def _resolve(result: Future[T], work: Callable[[], T]) -> None:
    try:
        result.set_result(work())
    except Exception as error:
        result.set_exception(error)


class PerProcess(Generic[T]):
    """A value made on first use in each process, for what must not cross a fork."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._made: dict[int, T] = {}
        self._lock = threading.Lock()

    def get(self) -> T:
        """Return this process's value, making it on the first call."""
        pid = os.getpid()
        if pid not in self._made:
            with self._lock:
                if pid not in self._made:
                    self._made[pid] = self._make()
        return self._made[pid]


class IdleQueue:
    """Lets greenlets go on one at a time, each when the event loop has nothing more urgent. Threads do not wait."""

    def __init__(self, priority: int, most_seconds: float) -> None:
        self._priority, self._most_seconds = priority, most_seconds
        self._lock = threading.Lock()

    def wait(self) -> None:
        """Return after those who came before. In a worker that is never idle, one goes every `most_seconds`."""
        if has_gevent():
            with self._lock, suppress(TimeoutError), gevent.Timeout(self._most_seconds, TimeoutError):
                gevent.idle(self._priority)


# Under a crowd, pages go first. Then a visitor who has seen nothing yet goes before one who is reading.
NEW_QUESTIONS = IdleQueue(priority=0, most_seconds=0.1)
LATER_SENTENCES = IdleQueue(priority=-1, most_seconds=0.2)
