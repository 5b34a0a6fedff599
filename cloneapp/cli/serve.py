"""`cloneapp serve`: starts gunicorn, and prints how to reach the site."""

from __future__ import annotations

import errno
import json
import os
import socket
import sys
from typing import TYPE_CHECKING

import click

from cloneapp import SetupError
from cloneapp.languages.plurals import counted

if TYPE_CHECKING:
    from flask import Flask

    from cloneapp.clone import Clone
    from cloneapp.retrieval.search import Index


@click.command()
@click.option("--bind", default="127.0.0.1:8000", show_default=True, metavar="HOST:PORT")
def serve(bind: str) -> None:
    """Serve the site under gunicorn."""
    _check_address(bind)
    # A fresh interpreter, so that gevent patches it before anything else is imported.
    app = f"{__name__}:announced_app({bind!r})"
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


def announced_app(bind: str) -> Flask:
    """Make the app, and print how to reach it."""
    from cloneapp import create_app

    try:
        app = create_app()
    except SetupError as error:
        raise SystemExit(f"Error: {error}") from None
    clone = app.extensions["cloneapp"]
    click.echo(_announcement(clone, bind))
    clone.store.close()  # connections must not cross the fork
    return app


def _announcement(clone: Clone, bind: str) -> str:
    """The site's address, what writes and searches, and a curl command to try."""
    from cloneapp.answering.status import current_status
    from cloneapp.answering.suggestions import list_examples
    from cloneapp.cv.drafts import waiting_notice

    corpus = clone.library.corpus
    index = clone.library.current
    locale = corpus.written_locales[0]
    base = "http://" + bind.replace("0.0.0.0", "127.0.0.1")
    question = next(iter(list_examples(index, locale)), "Hello")
    question = question.replace("'", "’")  # it goes between the shell's single quotes
    body = json.dumps({"locale": locale, "messages": [{"role": "user", "content": question}]}, ensure_ascii=False)
    status = current_status(clone)
    lines = [
        f"{corpus.name(locale)}, {counted(len(corpus.blog.posts), 'post')}: {base}/{locale}/about",
        f"Writer: {'Claude' if status.is_on else 'quotes'}",
        status.sentence,
        *status.warnings,
        *filter(None, [waiting_notice(clone.settings)]),
        f"Search: {_describe_search(index)}",
        f"curl -N {base}/api/chat -H 'Content-Type: application/json' -d '{body}'",
    ]
    return "\n" + "".join(f"  {line}\n" for line in lines)


def _describe_search(index: Index) -> str:
    from cloneapp.retrieval.local.embedder import LocalEmbedder

    embedder = index.site_vectors.embedder
    if not embedder or (isinstance(embedder, LocalEmbedder) and embedder.fault):
        return "keywords"
    if isinstance(embedder, LocalEmbedder) and not (index.meanings and index.vectors):
        return f"keywords now, and {embedder.model} once its vectors are ready"
    return f"keywords and {embedder.model}" if index.vectors else "keywords (cloneapp index adds vectors)"
