"""`cloneapp container`: the image's main process. It starts a site on the volume, serves it and keeps it up to date.

The supervisor lives as long as the container and must stay small, so what only its children need is imported late.
"""

from __future__ import annotations

import io
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cloneapp import SetupError
from cloneapp.cli.output import echo

if TYPE_CHECKING:
    from flask import Flask

UPDATE_SECONDS = 3600
MOUNTS = Path("/proc/self/mountinfo")
_STEP_SECONDS = 3000
_STOP_SECONDS = 10
_CLONEAPP = (sys.executable, "-m", "cloneapp")


@click.command()
@click.option("--step", type=click.Choice(["prepare", "index"]), hidden=True)
def container(step: str | None) -> None:
    """Serve on PORT, and run sync and index every hour. This is what the image runs.

    CLONE_SITE must be on a lasting volume. An empty one gets a starter site, from SITE_URL if that is set.
    """
    site = Path(os.environ.get("CLONE_SITE") or ".").resolve()
    if step == "prepare":
        _prepare_site(site, _read_site_url())
    elif step == "index":
        _index_with_service()
    else:
        port = _read_port()
        _check_volume(site)
        sys.exit(_Supervisor().run(port))


def _read_port() -> str:
    port = os.environ.get("PORT") or "8000"
    if not port.isdecimal() or not 0 < int(port) < 65536:
        raise SetupError(f"Bad PORT {port!r}. Write a number, like 8000.")
    return port


def _check_volume(site: Path) -> None:
    """Raise SetupError unless the site's folder outlives the container, and can be written."""
    mounts = {}
    for line in MOUNTS.read_text(encoding="utf-8").splitlines():
        fields = line.split(" ")
        point = re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), fields[4])
        mounts[Path(point)] = fields[fields.index("-") + 1]
    nearest = next((folder for folder in (site, *site.parents[:-1]) if folder in mounts), None)
    if not nearest or mounts[nearest] in ("tmpfs", "ramfs"):
        raise SetupError(
            f"{site} is not on a lasting volume, so every restart would lose your leads and reset the month's spend. "
            f"Mount one at {site.parent}."
        )
    folder = next(folder for folder in (site, *site.parents) if folder.exists())
    if not os.access(folder, os.W_OK | os.X_OK):
        raise SetupError(f"{folder} cannot be written. Make the volume writable, and give it to user {os.getuid()}.")


class _Supervisor:
    """Runs the server and one command beside it, and passes signals on. Each is a process, so this one stays small."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._server: subprocess.Popen[bytes] | None = None

    def run(self, port: str) -> int:
        """Return the server's exit status, once it has ended."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda number, _: self._forward_signal(number))
        status = self._run_command("container", "--step=prepare")
        if status or self._stopping.is_set():
            return 0 if self._stopping.is_set() else 1
        # Not `serve`: at a terminal that prints a sign-in link, and a container's terminal is its log.
        options = ("-c", "python:cloneapp.gunicorn_conf", "--bind", f"0.0.0.0:{port}", f"{__name__}:make_app()")
        self._server = subprocess.Popen([sys.executable, "-m", "gunicorn", *options], start_new_session=True)
        if self._stopping.is_set():
            self._server.terminate()
        updates = threading.Thread(target=self._keep_updating)
        updates.start()
        status = self._server.wait()
        was_asked_to_stop = self._stopping.is_set()
        self._stopping.set()
        updates.join()
        return 0 if was_asked_to_stop else abs(status)

    def _forward_signal(self, number: int) -> None:
        if number != signal.SIGHUP:
            self._stopping.set()
        if self._server:
            # gunicorn lets open answers finish on SIGTERM, but not on SIGINT.
            self._server.send_signal(signal.SIGHUP if number == signal.SIGHUP else signal.SIGTERM)

    def _keep_updating(self) -> None:
        pause: float = min(30, UPDATE_SECONDS)  # the server loads first
        while not self._stopping.wait(pause):
            pause = UPDATE_SECONDS
            self._run_command("sync")
            if not self._stopping.is_set():  # after a failed sync too: one page may be all that failed
                self._run_command("container", "--step=index")

    def _run_command(self, *arguments: str) -> int:
        """Run a command until it ends, hangs, or the container stops. It gives way to the server in CPU and memory."""
        process = subprocess.Popen([*_CLONEAPP, *arguments], stdin=subprocess.DEVNULL, start_new_session=True)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, 19)
        with suppress(OSError):
            Path(f"/proc/{process.pid}/oom_score_adj").write_text("1000")
        for _ in range(_STEP_SECONDS):
            if self._stopping.is_set():
                break
            with suppress(subprocess.TimeoutExpired):
                return process.wait(1)
        process.send_signal(signal.SIGINT)  # as Ctrl-C, which keeps the work done
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_STOP_SECONDS)
        process.kill()
        return process.wait()


def make_app() -> Flask:
    """Make the app for gunicorn. A bad setting ends the process with its message."""
    from cloneapp import create_app

    try:
        return create_app()
    except SetupError as error:
        raise SystemExit(f"Error: {error}") from None


def _index_with_service() -> None:
    """Run `index` if a service embeds. The server keeps a local model's vectors, and a second copy may not fit."""
    from cloneapp.cli.index import index
    from cloneapp.settings import VOYAGE_URL, load_settings

    settings = load_settings()
    if settings.voyage_api_key.get_secret_value().strip() or settings.embeddings_url != VOYAGE_URL:
        index.main([], standalone_mode=False)


def _read_site_url() -> str:
    """Return the owner's site as a full address, or an empty string."""
    address = os.environ.get("SITE_URL", "").strip()
    if address and "://" not in address:
        address = f"https://{address}"
    if address and not re.fullmatch(r"https?://[\w.-]+(:\d+)?(/\S*)?", address):
        raise SetupError("Bad SITE_URL. Write your site's address, like https://example.org.")
    return address


def _prepare_site(site: Path, address: str) -> None:
    from cloneapp import starter

    try:
        site.mkdir(parents=True, exist_ok=True)
        is_new = not (site / "content").exists()
        is_untouched = not any(starter.list_changes(site))
        if is_new:
            _start_site(site, address)
        if address:
            _connect_site(site, address)
        if is_untouched:
            starter.record(site)
    except OSError as error:
        raise SetupError(f"The site cannot be prepared: {error}.") from None
    if is_untouched:
        echo("The site is waiting to be set up. For a sign-in link, run this in the container: cloneapp login")


def _start_site(site: Path, address: str) -> None:
    from cloneapp.cli.init import init

    def run_init(*options: str) -> None:
        with redirect_stdout(io.StringIO()):  # its next steps are for someone with an editor
            init.main([str(site), *options], standalone_mode=False)

    if address:
        echo(f"Reading {address}. This happens once, and can take a few minutes.")
        try:
            run_init("--from", address)
            return
        except SetupError as error:
            echo(f"{address} could not be read, and will be tried every hour: {error}", err=True)
    run_init()


def _connect_site(site: Path, address: str) -> None:
    """Let the owner's site frame the bubble. Make it a source too, unless the site has its posts in another way."""
    from urllib.parse import urlsplit

    import tomlkit

    from cloneapp.corpus.urls import is_web_address
    from cloneapp.settings import load_settings
    from cloneapp.sync.sources import parse_source, remember_source, save_settings

    settings, parts = load_settings(site), urlsplit(address)
    has_posts = settings.posts.is_dir() and any(settings.posts.iterdir())
    if not has_posts and not any(is_web_address(source.source) for source in settings.sources):
        remember_source(settings, parse_source(settings, address, url=None, selector=None))
    path = settings.content / "site.toml"
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    origin = f"{parts.scheme}://{parts.netloc.lower()}"
    if origin in settings.embed_origins:
        return
    if "CLONE_EMBED_ORIGINS" in os.environ:
        echo(f"CLONE_EMBED_ORIGINS lacks {origin}, so the bubble will not show there.", err=True)
        return
    document["embed_origins"] = [*settings.embed_origins, origin]
    save_settings(path, tomlkit.dumps(document))
