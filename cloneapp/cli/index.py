"""`cloneapp index`: builds the vectors in the foreground."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

import click
from filelock import Timeout

from cloneapp import SetupError
from cloneapp.cli.output import echo, show_progress
from cloneapp.cli.site import open_clone, resolve_locale
from cloneapp.clone import Clone
from cloneapp.languages.plurals import format_count
from cloneapp.retrieval.build import Progress, build_locale, build_lock
from cloneapp.retrieval.embedders import Embedder, EmbeddingFailed, EmbeddingNotAffordable
from cloneapp.retrieval.health import are_posts_missing
from cloneapp.retrieval.library import Library
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.local.model_files import DownloadFailed
from cloneapp.retrieval.model_choice import ModelUnavailable, choose_build_model, explain_model_change, make_embedder
from cloneapp.retrieval.vector_file import EmbeddingModel


@click.command()
@click.argument("locales", nargs=-1)
def index(locales: tuple[str, ...]) -> None:
    """Embed what has changed, for search by meaning. Ctrl-C keeps the work done."""
    clone = open_clone()
    library = clone.library
    chosen = [resolve_locale(clone, locale) for locale in locales]
    embedder = _prepare_embedder(library)
    try:
        with _hold_build_lock(library.folder):
            library.refresh(warn=False)  # the wait may have been long
            if are_posts_missing(library.current):
                raise SetupError(
                    f"{clone.settings.posts} holds no posts, so their vectors are left as they are. "
                    f"Put them back or check posts_dir. If they are gone for good, delete {library.folder}."
                )
            for locale in chosen or _list_locales(library):
                _build(clone, locale, embedder)
    except OSError as error:
        raise SetupError(f"{library.folder} cannot be written ({error.strerror}).") from None
    if advice := explain_model_change(clone.settings, EmbeddingModel(embedder.model, embedder.runtime)):
        echo(f"The index keeps its model. {advice}", err=True)


def _list_locales(library: Library) -> list[str]:
    """Return the locales that have passages, and those that only have an index left."""
    written = {passage.document.locale for passage in library.current.passages}
    indexed = {path.stem for path in library.folder.glob("*.json")}
    return sorted(written | indexed)


def _prepare_embedder(library: Library) -> Embedder:
    """Return the embedder to build with, downloading its model if need be. Raises SetupError when none can run."""
    settings = library.settings
    model = choose_build_model(settings, library.current.site_vectors.model)
    if not model:
        raise SetupError("Nothing can embed, since local_model is empty. Set it, VOYAGE_API_KEY or embeddings_url.")
    try:
        embedder = make_embedder(settings, model)
    except ModelUnavailable as error:
        message = f"The index's model is {model.name}, and {error}. {explain_model_change(settings, model)}"
        raise SetupError(message.strip()) from None
    if isinstance(embedder, LocalEmbedder):
        if not embedder.load() and not embedder.fault:
            _download(embedder)
        if embedder.fault:
            raise SetupError(embedder.fault)
    return embedder


def _download(embedder: LocalEmbedder) -> None:
    echo(f"Downloading {embedder.model}, once.", err=True)
    with show_progress("Downloading (MB)") as update:
        try:
            embedder.download(lambda done, total: update(done // 10**6, total // 10**6))
        except DownloadFailed as error:
            raise SetupError(
                f"{embedder.model} was not downloaded, since {error}. Keywords still work. "
                "Try again later, or set local_model to a folder that holds the model."
            ) from None


@contextmanager
def _hold_build_lock(folder: Path) -> Iterator[None]:
    """Hold the index's lock, after waiting for any other process that builds it."""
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
    passages = [passage for passage in clone.library.current.passages if passage.document.locale == locale]
    with show_progress(locale) as update:

        def report(step: Progress) -> None:
            update(step.done, step.total)
            if step.note:
                echo(step.note, err=True)

        try:
            count = build_locale(clone.library.current, locale, embedder, clone.spending().meter, report)
        except EmbeddingFailed as error:
            raise SetupError(f"Stopped: {error}. Check {_suggest_cause(error)}, then run it again to go on.") from None
    echo(f"{locale}: {format_count(len(passages), 'passage')}, {count} newly embedded with {embedder.model}.")


def _suggest_cause(error: EmbeddingFailed) -> str:
    if isinstance(error, EmbeddingNotAffordable):
        return "monthly_budget_usd"
    if error.status == HTTPStatus.UNAUTHORIZED:
        return "VOYAGE_API_KEY"
    if error.status == HTTPStatus.PAYMENT_REQUIRED:
        return "the account's credit"
    return "embeddings_url and embeddings_model"
