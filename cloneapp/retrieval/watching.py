"""Follows the posts and the index files while a process serves."""

import logging
import threading

from cloneapp.background import spawn
from cloneapp.retrieval.library import Library

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.5
_FILES_PER_SECOND = 1500  # a large blog takes longer to scan, so it is scanned less often


def watch_files(library: Library, stopped: threading.Event) -> None:
    """Refresh `library` now, and then in the background until `stopped` is set."""

    def poll() -> None:
        while not stopped.wait(_POLL_SECONDS + len(library.corpus.blog.stamps) / _FILES_PER_SECOND):
            _refresh(library)

    _refresh(library)  # a worker forked long after the start inherits old posts
    spawn(poll)


def _refresh(library: Library) -> None:
    try:
        library.refresh()
    except Exception:
        log.exception("The posts could not be read again; the last good version is served.")
