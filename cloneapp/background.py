"""Runs work beside a request, under gevent or plain threads alike."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

import gevent
import gevent.monkey

T = TypeVar("T")


def has_gevent() -> bool:
    """Tell whether threads are greenlets, as they are under the shipped gunicorn settings."""
    return gevent.monkey.is_module_patched("threading")


def spawn(work: Callable[[], object]) -> None:
    """Starts work that mostly waits, in a thread. Under gevent that thread is a greenlet."""
    threading.Thread(target=work, daemon=True).start()


def offload(work: Callable[[], T]) -> T:
    """Returns the result of work that computes, run in a real thread: a greenlet would stop every stream."""
    if not has_gevent():
        return work()
    result: Future[T] = Future()  # the pool would print a traceback even for an error that the caller handles
    gevent.get_hub().threadpool.apply(_settle, (result, work))
    return result.result()


def within(seconds: float, work: Callable[[], T]) -> T:
    """The result of `work`, or TimeoutError. HTTP timeouts bound each read, not the whole call."""
    result: Future[T] = Future()
    spawn(lambda: _settle(result, work))
    return result.result(seconds)


def _settle(result: Future[T], work: Callable[[], T]) -> None:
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
        """This process's value."""
        pid = os.getpid()
        if pid not in self._made:
            with self._lock:
                if pid not in self._made:
                    self._made[pid] = self._make()
        return self._made[pid]
