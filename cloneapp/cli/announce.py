"""Makes the app inside `cloneapp serve`'s gunicorn, and prints how to reach the site."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cloneapp import SetupError, create_app
from cloneapp.answering.status import current_status
from cloneapp.answering.suggestions import list_examples
from cloneapp.clone import Clone
from cloneapp.cv.drafts import describe_waiting_draft
from cloneapp.files import make_cache_folder
from cloneapp.languages.plurals import format_count
from cloneapp.owner.setup import needs_setup
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.search import Index
from cloneapp.settings import Settings
from cloneapp.web.login import make_login_path

if TYPE_CHECKING:
    from flask import Flask


def create_and_announce(bind: str) -> "Flask":
    """Make the app, and print how to reach it."""
    try:
        app = create_app()
    except SetupError as error:
        raise SystemExit(f"Error: {error}") from None
    clone = app.extensions["cloneapp"]
    base = "http://" + bind.replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]")
    _record_address(clone.settings, base)
    click.echo(_describe_site(clone, base) + _invite_to_setup(clone, base))
    clone.store.close()  # connections must not cross the fork
    return app


def _record_address(settings: Settings, base: str) -> None:
    """Note where this process listens, for `cloneapp login`."""
    with suppress(OSError):
        make_cache_folder(_locate_address_file(settings).parent)
        _locate_address_file(settings).write_text(f"{os.getpid()} {base}")


def find_served_address(settings: Settings) -> str:
    """Return the address of the site's running `cloneapp serve`, or an empty string."""
    try:
        pid, address = _locate_address_file(settings).read_text().split()
        with suppress(PermissionError):  # it runs, as another user
            os.kill(int(pid), 0)
    except (OSError, ValueError):
        return ""
    return address


def _locate_address_file(settings: Settings) -> Path:
    return settings.data / "cache" / "address"


def _invite_to_setup(clone: Clone, base: str) -> str:
    """Say how to finish a site that is not ready. The link signs in, so it goes to a terminal and never to a log."""
    if not needs_setup(clone.library.corpus):
        return ""
    if not sys.stdout.isatty():
        return "\n  Your page is not ready. To set it up in a browser, run cloneapp login and open its link.\n"
    link = base + make_login_path(clone.settings)
    return f"\n  Your page is not ready. To set it up, open this link within 15 minutes:\n\n    {link}\n"


def _describe_site(clone: Clone, base: str) -> str:
    """Return the site's address, what writes and searches, and a curl command to try."""
    corpus = clone.library.corpus
    index = clone.library.current
    locale = corpus.written_locales[0]
    question = next(iter(list_examples(index, locale)), "Hello")
    question = question.replace("'", "’")  # it goes between the shell's single quotes
    body = json.dumps({"locale": locale, "messages": [{"role": "user", "content": question}]}, ensure_ascii=False)
    status = current_status(clone)
    lines = [
        f"{corpus.name(locale)}, {format_count(len(corpus.blog.posts), 'post')}: {base}/{locale}/about",
        f"Writer: {'Claude' if status.is_on else 'quotes'}",
        status.sentence,
        *status.warnings,
        *filter(None, [describe_waiting_draft(clone.settings)]),
        f"Search: {_describe_search(index)}",
        f"curl -N {base}/api/chat -H 'Content-Type: application/json' -d '{body}'",
    ]
    return "\n" + "".join(f"  {line}\n" for line in lines)


def _describe_search(index: Index) -> str:
    embedder = index.site_vectors.embedder
    if not embedder or (isinstance(embedder, LocalEmbedder) and embedder.fault):
        return "keywords"
    if isinstance(embedder, LocalEmbedder) and not (index.embedding_cache and index.vectors):
        return f"keywords now, and {embedder.model} once its vectors are ready"
    return f"keywords and {embedder.model}" if index.vectors else "keywords (cloneapp index adds vectors)"
