"""A site's index files as last read, with the embedder that searches them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cloneapp.corpus.blog import Stamp, scan_files
from cloneapp.retrieval.embedders import Embedder
from cloneapp.retrieval.model_choice import (
    ModelUnavailable,
    choose_build_model,
    choose_search_model,
    explain_model_change,
    infer_runtime,
    make_embedder,
)
from cloneapp.retrieval.vector_file import BadIndex, EmbeddingModel, VectorFile, read_vectors
from cloneapp.settings import Settings


@dataclass(frozen=True, eq=False)
class SiteVectors:
    """Every vector file of a site at one moment."""

    model: EmbeddingModel | None = None  # that of the index; with none to search, the one that would build it
    embedder: Embedder | None = None
    files: Mapping[str, VectorFile] = field(default_factory=dict)  # by locale: those that can be searched
    errors: Mapping[str, str] = field(default_factory=dict)  # by locale: why the others cannot, and what to do
    of_other_models: frozenset[str] = frozenset()  # locales that only `cloneapp index` may replace
    stamps: Mapping[str, Stamp] | None = None
    post_slugs: frozenset[str] = frozenset()  # of every file that may hold posts, whatever its model


def vectors_folder(settings: Settings) -> Path:
    """Return the folder of a site's index files."""
    return settings.data / "embeddings"


def read_site_vectors(settings: Settings, before: SiteVectors) -> SiteVectors:
    """Map the index files and choose their embedder. Return `before` itself when no file has changed."""
    folder = vectors_folder(settings)
    stamps = scan_files(folder, (".json", ".bin"))
    if stamps == before.stamps:
        return before
    files, errors, built_with = {}, {}, {}
    for locale in sorted({name.rpartition(".")[0] for name in stamps}):
        try:
            files[locale] = read_vectors(folder, locale)
            built_with[locale] = infer_runtime(settings, files[locale].model)
        except BadIndex as error:
            errors[locale] = f"{error}; run cloneapp index."
            if error.model:  # damage is no reason to change the model
                built_with[locale] = infer_runtime(settings, error.model)
    post_slugs = frozenset(slug for file in files.values() if file.posts != 0 for slug in file.slugs)

    model = choose_search_model(settings, list(built_with.values()))
    if not model:
        return SiteVectors(errors=errors, stamps=stamps)
    try:
        embedder = _reuse_or_make_embedder(model, settings, before)
    except ModelUnavailable as error:
        is_turned_off = model.runtime == "local" and choose_build_model(settings, None) in (None, model)
        reason = f"it was built with {model.name}, and {error}. {explain_model_change(settings, model)}".strip()
        return SiteVectors(
            model=model,
            errors={} if is_turned_off else dict.fromkeys(built_with, reason),
            stamps=stamps,
            post_slugs=post_slugs,
        )
    others = {locale: other for locale, other in built_with.items() if other != model}
    for locale, other in others.items():
        files.pop(locale, None)
        made_by = "fastembed, which is no longer supported" if other.is_retired else f"{other.name}, not {model.name}"
        errors[locale] = f"it was built with {made_by}; run cloneapp index."
    return SiteVectors(
        model=model,
        embedder=embedder,
        files=files,
        errors=errors,
        of_other_models=frozenset(locale for locale, other in others.items() if not other.is_retired),
        stamps=stamps,
        post_slugs=post_slugs,
    )


def _reuse_or_make_embedder(model: EmbeddingModel, settings: Settings, before: SiteVectors) -> Embedder:
    """Return the embedder that is already loaded, unless the model has changed. Raises ModelUnavailable."""
    if before.embedder and before.model == model:
        return before.embedder
    return make_embedder(settings, model)
