"""Compares the vectors on disk with the writing that they stand for."""

from dataclasses import dataclass
from typing import Literal

from cloneapp.corpus.synced import is_synced
from cloneapp.languages.plurals import counted
from cloneapp.retrieval.model_choice import model_to_build_with
from cloneapp.retrieval.search import Index


@dataclass(frozen=True)
class IndexState:
    """How one locale's vectors stand. As text, it is a sentence for the owner."""

    locale: str
    state: Literal["fresh", "stale", "missing", "unusable", "superseded"]
    detail: str = ""

    def __str__(self) -> str:
        start = f"The {self.locale} index is {self.state}"
        if self.state == "fresh":
            return f"{start}."
        if self.state == "unusable":
            return f"{start}: {self.detail}"
        if self.detail:
            return f"{start}: {self.detail}; run cloneapp index."
        return f"{start}; run cloneapp index."


def index_states(index: Index) -> list[IndexState]:
    """The state of each locale that has passages or vectors."""
    locales = {passage.document.locale for passage in index.passages} | set(index.vectors)
    return [_state(index, locale) for locale in sorted(locales)]


def pending_change(index: Index) -> list[IndexState]:
    """One state for each locale while `embeddings_model` names another model than the one in use; else none."""
    built = index.site_vectors.model
    wanted = model_to_build_with(index.corpus.settings, built)
    if not built or not wanted or wanted == built:
        return []
    detail = f"it was built with {built.name}, and embeddings_model is {wanted.name}"
    return [IndexState(locale, "superseded", detail) for locale in sorted(index.vectors)]


def are_posts_away(index: Index) -> bool:
    """Whether the vectors hold posts while the blog's folder has none, as when a disk is not mounted."""
    files = [file for file in index.corpus.blog.files if file.status in ("published", "draft")]
    settings = index.corpus.settings
    if settings.posts.resolve() != (settings.site.resolve() / "posts"):  # which a site that only syncs leaves empty
        files = [file for file in files if not is_synced(file.path)]
    if files:
        return False
    return not index.site_vectors.post_slugs <= {passage.document.slug for passage in index.passages}


def _state(index: Index, locale: str) -> IndexState:
    file = index.vectors.get(locale)
    if not file:
        fault = index.site_vectors.faults.get(locale)
        return IndexState(locale, "unusable", fault) if fault else IndexState(locale, "missing")
    rows = [file.exact_row(passage) for passage in index.passages if passage.document.locale == locale]
    gone = len({*file.by_text.values(), *file.by_hash.values()} - file.kept - set(rows))
    if None in rows or gone:
        return IndexState(locale, "stale", f"{counted(rows.count(None), 'passage')} to embed, {gone} to drop")
    return IndexState(locale, "fresh")
