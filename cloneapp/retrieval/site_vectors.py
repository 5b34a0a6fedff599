"""A site's index files as last read, with the embedder that searches them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cloneapp.corpus.blog import Stamp, scan
from cloneapp.retrieval.embedders import Embedder
from cloneapp.retrieval.model_choice import (
    ModelUnavailable,
    how_to_change,
    make_embedder,
    model_to_build_with,
    with_runtime,
)
from cloneapp.retrieval.vector_file import BadIndex, EmbeddingModel, VectorFile, read_vectors
from cloneapp.settings import Settings


@dataclass(frozen=True, eq=False)
class SiteVectors:
    """Every vector file of a site at one moment."""

    model: EmbeddingModel | None = None  # that of the index; with no index, the one that would build it
    embedder: Embedder | None = None
    files: Mapping[str, VectorFile] = field(default_factory=dict)  # by locale: those that can be searched
    faults: Mapping[str, str] = field(default_factory=dict)  # by locale: why the others cannot, and what to do
    of_other_models: frozenset[str] = frozenset()  # locales that only `cloneapp index` may replace
    stamps: Mapping[str, Stamp] | None = None
    post_slugs: frozenset[str] = frozenset()  # of every file that may hold posts, whatever its model


def vectors_folder(settings: Settings) -> Path:
    """Where a site keeps its index files."""
    return settings.data / "embeddings"


def read_site_vectors(settings: Settings, before: SiteVectors) -> SiteVectors:
    """Map the index files and choose their embedder. Returns `before` itself when no file has changed."""
    folder = vectors_folder(settings)
    stamps = scan(folder, (".json", ".bin"))
    if stamps == before.stamps:
        return before
    files, faults, built_with = {}, {}, {}
    for locale in sorted({name.rpartition(".")[0] for name in stamps}):
        try:
            files[locale] = read_vectors(folder, locale)
            built_with[locale] = with_runtime(settings, files[locale].model)
        except BadIndex as error:
            faults[locale] = f"{error}; run cloneapp index."
            if error.model:  # damage is no reason to change the model
                built_with[locale] = with_runtime(settings, error.model)
    post_slugs = frozenset(slug for file in files.values() if file.posts != 0 for slug in file.slugs)

    model = _model_in_use(settings, list(built_with.values()))
    if not model:
        return SiteVectors(faults=faults, stamps=stamps)
    try:
        embedder = _embedder_for(model, settings, before)
    except ModelUnavailable as error:
        is_turned_off = model.runtime == "local" and model_to_build_with(settings, None) in (None, model)
        fault = f"it was built with {model.name}, and {error}. {how_to_change(settings, model)}".strip()
        return SiteVectors(
            model=model,
            faults={} if is_turned_off else dict.fromkeys(built_with, fault),
            stamps=stamps,
            post_slugs=post_slugs,
        )
    others = frozenset(locale for locale in built_with if built_with[locale] != model)
    for locale in others:
        files.pop(locale, None)
        faults[locale] = f"it was built with {built_with[locale].name}, not {model.name}; run cloneapp index."
    return SiteVectors(
        model=model,
        embedder=embedder,
        files=files,
        faults=faults,
        of_other_models=others,
        stamps=stamps,
        post_slugs=post_slugs,
    )


def _embedder_for(model: EmbeddingModel, settings: Settings, before: SiteVectors) -> Embedder:
    """The embedder that is already loaded, unless the model has changed. Raises ModelUnavailable."""
    if before.embedder and before.model == model:
        return before.embedder
    return make_embedder(settings, model)


def _model_in_use(settings: Settings, built: list[EmbeddingModel]) -> EmbeddingModel | None:
    """The model of the index. Its locales differ only while a change is half done, and then the new one wins."""
    commonest = max(built, key=built.count, default=None)
    wanted = model_to_build_with(settings, commonest)
    return wanted if wanted in built or not built else commonest
