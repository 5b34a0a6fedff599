"""A server's background work on its library: follows the files, fetches the local model, and builds its vectors."""

import logging
import threading
import time

from filelock import FileLock, Timeout

from cloneapp.background import spawn
from cloneapp.retrieval.build import Progress, build_locale, build_lock
from cloneapp.retrieval.health import are_posts_missing
from cloneapp.retrieval.library import Library
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.local.model_files import DownloadFailed

log = logging.getLogger(__name__)
_SCAN_SECONDS = 0.5
_FILES_PER_SECOND = 1500  # a large blog takes longer to scan, so it is scanned less often
POLL_SECONDS = 1.0
RETRY_SECONDS = 300.0
_DOWNLOAD_STEPS = 4  # lines of progress in the log


def watch_files(library: Library, stopped: threading.Event) -> None:
    """Refresh `library` now, and then in the background until `stopped` is set."""

    def poll() -> None:
        while not stopped.wait(_SCAN_SECONDS + len(library.corpus.blog.stamps) / _FILES_PER_SECOND):
            _refresh(library)

    _refresh(library)  # a worker forked long after the start inherits old posts
    spawn(poll)


def _refresh(library: Library) -> None:
    try:
        library.refresh()
    except Exception:
        log.exception("The posts could not be read again; the last good version is served.")


class _Stopped(Exception):
    """Ends a build when the process is closing."""


class VectorUpkeep:
    """Keeps the local model's vectors up to date. It uses no other embedder, so it never spends.

    Every worker runs one. The worker that holds the lock downloads and builds; the others only load the model.
    """

    def __init__(self, library: Library, stopped: threading.Event) -> None:
        self._library, self._stopped = library, stopped
        self._lock = FileLock(library.folder / ".upkeep.lock", timeout=0, thread_local=False)
        self._next_try = 0.0
        self._last_warning = ""

    def run(self) -> None:
        """Work until `stopped` is set."""
        try:
            while not self._stopped.is_set():
                self.step()
                self._stopped.wait(POLL_SECONDS)
        finally:
            self.close()

    def close(self) -> None:
        """Leave the work to another process."""
        self._lock.release()

    def step(self) -> None:
        """Do whatever is due: download, load, embed."""
        embedder = self._library.embedder
        if not isinstance(embedder, LocalEmbedder):
            return
        is_ready = embedder.load()
        if embedder.fault or time.monotonic() < self._next_try or not self._take_lock():
            return
        try:
            if not is_ready:
                self._download(embedder)
            if embedder.load() and self._find_outdated_locales():
                with build_lock(self._library.folder):
                    self._build(embedder)
        except (Timeout, _Stopped):
            pass  # `cloneapp index` is at work, or this process is ending
        except DownloadFailed as error:
            self._retry_later(f"Searching by keywords alone: {embedder.model} was not downloaded, since {error}.")
        except OSError as error:
            self._retry_later(f"The vectors are not kept up to date: {self._library.folder}: {error.strerror}.")
        except Exception:
            self._next_try = time.monotonic() + RETRY_SECONDS
            log.exception("The vectors could not be built.")

    def _take_lock(self) -> bool:
        """Return whether this process is the one to do the work. It keeps the lock until it closes."""
        try:
            if not self._lock.is_locked:
                self._lock.acquire()
        except Timeout:
            return False
        except OSError:
            pass  # a read-only site still needs the model, for the vectors that it has
        return True

    def _download(self, embedder: LocalEmbedder) -> None:
        last_step = -1

        def report(done: int, total: int) -> None:
            nonlocal last_step
            if (step := done * _DOWNLOAD_STEPS // total) > last_step:
                last_step = step
                log.info("Downloading %s, once: %d of %d MB.", embedder.model, done // 10**6, total // 10**6)

        embedder.download(report)
        self._library.health.warn()

    def _find_outdated_locales(self) -> list[str]:
        if are_posts_missing(self._library.index()):
            self._warn_once(f"{self._library.settings.posts} holds no posts, so their vectors are left as they are.")
            return []
        left_alone = self._library.current.site_vectors.of_other_models
        outdated = [state.locale for state in self._library.health.states() if state.state != "fresh"]
        return [locale for locale in outdated if locale not in left_alone]

    def _build(self, embedder: LocalEmbedder) -> None:
        library = self._library
        library.refresh()  # `cloneapp index` may have just changed the model
        if library.embedder is not embedder:
            return
        for locale in self._find_outdated_locales():
            started = time.monotonic()
            count = build_locale(library.index(), locale, embedder, meter=None, report=self._check_running)
            if count:
                log.info("Embedded %d passages for the %s index in %.0f s.", count, locale, time.monotonic() - started)
            library.refresh()
        self._last_warning = ""

    def _check_running(self, _: Progress) -> None:
        if self._stopped.is_set():
            raise _Stopped

    def _retry_later(self, message: str) -> None:
        self._next_try = time.monotonic() + RETRY_SECONDS
        self._warn_once(f"{message} It is tried again every {RETRY_SECONDS / 60:.0f} minutes.")

    def _warn_once(self, message: str) -> None:
        if message != self._last_warning:
            log.warning("%s", message)
        self._last_warning = message
