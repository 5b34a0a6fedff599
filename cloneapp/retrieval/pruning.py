"""Removes withdrawn text from the index files. It needs no embedder, so it never spends."""

from collections.abc import Iterator

from cloneapp.corpus.snapshot import Corpus
from cloneapp.corpus.synced import is_synced
from cloneapp.retrieval.files import remove_unfinished
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.site_vectors import vectors_folder
from cloneapp.retrieval.vector_file import content_of, remove_unpublished_text


def prune_index(index: Index) -> None:
    """Leave in the index files only the text that `index` publishes. Hold the build lock. Raises OSError."""
    folder = vectors_folder(index.corpus.settings)
    for pattern in ("*.json", "*.bin"):
        remove_unfinished(folder / pattern)
    for name in _files_to_prune(index):
        remove_unpublished_text(folder / name, index.passages)


def needs_pruning(index: Index) -> bool:
    """Return whether an index file may hold text that is no longer published."""
    return any(_files_to_prune(index))


def may_posts_return(corpus: Corpus) -> bool:
    """Return whether a synced post is out of use. It may return by itself, and must then cost nothing."""
    return any(is_synced(file.path) and file.status == "draft" for file in corpus.blog.files)


def _files_to_prune(index: Index) -> Iterator[str]:
    """Yield each description that holds unpublished text, or that was not loaded and so may hold some."""
    names = [name for name in index.site_vectors.stamps or () if name.endswith(".json")]
    published = {hash(content_of(passage)) for passage in index.passages} if names else set()
    for name in names:
        file = index.vectors.get(name.removesuffix(".json"))
        if not file or file.edited or not file.by_text.keys() <= published:
            yield name
