"""`cloneapp index`: builds the vectors in the foreground."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cloneapp import SetupError
from cloneapp.cli.output import echo
from cloneapp.cli.site import checked_locale, open_clone
from cloneapp.languages.plurals import counted

if TYPE_CHECKING:
    from cloneapp.clone import Clone
    from cloneapp.retrieval.embedders import Embedder, EmbeddingFailed
    from cloneapp.retrieval.library import Library
    from cloneapp.retrieval.local.embedder import LocalEmbedder


@click.command()
@click.argument("locales", nargs=-1)
def index(locales: tuple[str, ...]) -> None:
    """Embed what has changed, for search by meaning. Ctrl-C keeps the work done."""
    from cloneapp.retrieval.index_health import are_posts_away
    from cloneapp.retrieval.model_choice import how_to_change
    from cloneapp.retrieval.vector_file import EmbeddingModel

    clone = open_clone()
    library = clone.library
    chosen = [checked_locale(clone, locale) for locale in locales]
    embedder = _ready_embedder(library)
    try:
        with _holding_build_lock(library.folder):
            library.refresh(warn=False)  # the wait may have been long
            if are_posts_away(library.current):
                raise SetupError(
                    f"{clone.settings.posts} holds no posts, so their vectors are left as they are. "
                    f"Put them back or check posts_dir. If they are gone for good, delete {library.folder}."
                )
            for locale in chosen or _all_locales(library):
                _build(clone, locale, embedder)
    except OSError as error:
        raise SetupError(f"{library.folder} cannot be written ({error.strerror}).") from None
    if advice := how_to_change(clone.settings, EmbeddingModel(embedder.model, embedder.runtime)):
        echo(f"The index keeps its model. {advice}", err=True)


def _all_locales(library: Library) -> list[str]:
    """The locales that have passages, and those that only have an index left."""
    written = {passage.document.locale for passage in library.current.passages}
    indexed = {path.stem for path in library.folder.glob("*.json")}
    return sorted(written | indexed)


def _ready_embedder(library: Library) -> Embedder:
    """The embedder to build with, downloaded if need be. Raises SetupError when none can run."""
    from cloneapp.retrieval.local.embedder import LocalEmbedder
    from cloneapp.retrieval.model_choice import ModelUnavailable, how_to_change, make_embedder, model_to_build_with

    settings = library.settings
    model = model_to_build_with(settings, library.current.site_vectors.model)
    if not model:
        raise SetupError("Nothing can embed, since local_model is empty. Set it, VOYAGE_API_KEY or embeddings_url.")
    try:
        embedder = make_embedder(settings, model)
    except ModelUnavailable as error:
        message = f"The index's model is {model.name}, and {error}. {how_to_change(settings, model)}"
        raise SetupError(message.strip()) from None
    if isinstance(embedder, LocalEmbedder):
        if not embedder.load() and not embedder.fault:
            _download(embedder)
        if embedder.fault:
            raise SetupError(embedder.fault)
    return embedder


def _download(embedder: LocalEmbedder) -> None:
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    from cloneapp.retrieval.local.model_files import DownloadFailed

    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Downloading", total=None)
        echo(f"Downloading {embedder.model}, once.", err=True)
        try:
            embedder.download(lambda done, total: bar.update(task, completed=done, total=total))
        except DownloadFailed as error:
            raise SetupError(
                f"{embedder.model} was not downloaded, since {error}. Keywords still work. "
                "Try again later, or set local_model to a folder that holds the model."
            ) from None


@contextmanager
def _holding_build_lock(folder: Path) -> Iterator[None]:
    """Hold the index's lock, after waiting for any other process that builds it."""
    from filelock import Timeout

    from cloneapp.retrieval.build import build_lock

    lock = build_lock(folder)
    try:
        lock.acquire()
    except Timeout:
        echo("Another process is building this index. Waiting for it to finish.", err=True)
        lock.acquire(timeout=-1)
    try:
        yield
    finally:
        lock.release()


def _build(clone: Clone, locale: str, embedder: Embedder) -> None:
    from rich import progress
    from rich.console import Console

    from cloneapp.retrieval.build import Progress, build_locale
    from cloneapp.retrieval.embedders import EmbeddingFailed

    passages = [passage for passage in clone.library.current.passages if passage.document.locale == locale]
    with progress.Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(locale, total=None)

        def report(step: Progress) -> None:
            bar.update(task, completed=step.done, total=step.total)
            if step.note:
                bar.console.print(step.note)

        try:
            count = build_locale(clone.library.current, locale, embedder, clone.spending().meter, report)
        except EmbeddingFailed as error:
            raise SetupError(f"Stopped: {error}. Check {_what_to_check(error)}, then run it again to go on.") from None
    echo(f"{locale}: {counted(len(passages), 'passage')}, {count} newly embedded with {embedder.model}.")


def _what_to_check(error: EmbeddingFailed) -> str:
    from cloneapp.retrieval.embedders import EmbeddingNotAffordable

    if isinstance(error, EmbeddingNotAffordable):
        return "monthly_budget_usd"
    if error.status == HTTPStatus.UNAUTHORIZED:
        return "VOYAGE_API_KEY"
    if error.status == HTTPStatus.PAYMENT_REQUIRED:
        return "the account's credit"
    return "embeddings_url and embeddings_model"
