"""`cloneapp serve`: checks the address, and starts gunicorn in place of this process."""

import errno
import os
import socket
import sys

import click

from cloneapp import SetupError


@click.command()
@click.option("--bind", default="127.0.0.1:8000", show_default=True, metavar="HOST:PORT")
def serve(bind: str) -> None:
    """Serve the site under gunicorn."""
    _check_address(bind)
    # A fresh interpreter, so that gevent patches it before anything else is imported.
    app = f"cloneapp.cli.announce:create_and_announce({bind!r})"
    command = [sys.executable, "-m", "gunicorn", "-c", "python:cloneapp.gunicorn_conf", "--bind", bind, app]
    os.execv(sys.executable, command)


def _check_address(bind: str) -> None:
    """Raise SetupError if the server could not listen there."""
    host, _, port = bind.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise SetupError(f"Bad --bind {bind!r}. Write it like 127.0.0.1:8000.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host.strip("[]"), int(port)), family=family).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise SetupError(f"Cannot listen on {bind} ({error.strerror}). Choose another --bind.") from None
        other = f"{host}:{int(port) + 1}"
        raise SetupError(
            f"Port {port} is busy. Stop what is using it, or choose another: "
            f"cloneapp serve --bind {other}, or make run BIND={other}"
        ) from None
