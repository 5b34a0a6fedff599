"""gunicorn's settings: gevent workers, forked from a master that has loaded the site once."""

import gc
import os
import sys
import time
from typing import Any

from gevent import monkey

gc.disable()  # until the site is loaded: quicker, and it leaves no holes in the pages that workers share
monkey.patch_all()  # before the app imports ssl and threading
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already fill the cores
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # a plain download holds one chunk in memory at a time

from cloneapp import SetupError  # noqa: E402
from cloneapp.background import spawn  # noqa: E402
from cloneapp.retrieval.allocator import configure_allocator, release_free_memory  # noqa: E402
from cloneapp.settings import load_settings  # noqa: E402

configure_allocator()
try:
    graceful_timeout = int(load_settings().deadline_seconds) + 5  # open answers finish
except SetupError as error:
    sys.exit(f"Error: {error}")

bind = "127.0.0.1:8000"
workers = int(os.environ.get("WEB_CONCURRENCY", "2"))
worker_class = "gevent"
worker_connections = 2000
preload_app = True
keepalive = 5  # also the time that a client has to send its headers
control_socket_disable = True
worker_tmp_dir = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None  # the heartbeat outlives a full disk


def when_ready(server: Any) -> None:
    """Prepare the master to fork, once the app is loaded."""
    _prepare_to_fork(server.app.callable)


def on_reload(server: Any) -> None:
    """Load the app again on SIGHUP. gunicorn would keep a preloaded one, with its old settings."""
    sys.modules.pop("wsgi", None)
    try:
        server.app.callable = server.app.load()
    except (Exception, SystemExit) as error:
        server.log.error("The old settings stay in force. %s", error)
    gc.unfreeze()
    gc.collect()  # the old app
    _prepare_to_fork(server.app.callable)


def post_worker_init(worker: Any) -> None:
    """Start a new worker's background work, without waiting for its first request."""
    # With several workers, gunicorn lets each accept one connection for each turn of its event loop. Under a crowd
    # the turns are long, so pages would wait in the kernel's queue. This changes only the worker's copy of the setting.
    worker.cfg.set("workers", 1)
    sys.setswitchinterval(0.001)  # requests wait less for the thread that rebuilds the index
    clone = getattr(worker.wsgi, "extensions", {}).get("cloneapp")
    if clone and not clone.serving_index().embedding_cache:
        spawn(lambda: _warm_up_with_model(worker.wsgi))


def _warm_up_with_model(app: Any) -> None:
    """Embed the example questions as soon as the local model has been downloaded, so that no visitor waits."""
    from cloneapp.retrieval.local.embedder import LocalEmbedder
    from cloneapp.web import warm_up

    library = app.extensions["cloneapp"].library
    while isinstance(library.embedder, LocalEmbedder) and not library.embedder.fault:
        if library.embedder.embedding_cache:
            warm_up(app)
            return
        time.sleep(0.5)


def _prepare_to_fork(app: Any) -> None:
    """Load what every worker will need, and keep it in pages that they can share."""
    from cloneapp.web import warm_up

    if clone := getattr(app, "extensions", {}).get("cloneapp"):
        with clone.library.queries.before_fork():
            warm_up(app)
    # The collector writes to each object that it visits, which would copy its page into every worker.
    gc.freeze()
    gc.enable()
    release_free_memory()
