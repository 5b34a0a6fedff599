"""Chooses a site's one embedding model. An index keeps its model until `embeddings_model` names another.

The exception is an index that fastembed built. Nothing can search it, so the local model replaces it, for free.
"""

from collections.abc import Sequence

from cloneapp.retrieval.embedders import Embedder, RemoteEmbedder
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.vector_file import EmbeddingModel
from cloneapp.settings import VOYAGE_URL, Settings

_USUAL_FASTEMBED_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class ModelUnavailable(Exception):
    """This site cannot run the model. The message says what it needs."""


def infer_runtime(settings: Settings, model: EmbeddingModel) -> EmbeddingModel:
    """Return `model` with a runtime. Where the index records none, infer it from the name and the settings."""
    if model.runtime:
        return model
    is_named = _get_named_model(settings) == model.name
    may_be_served = settings.embeddings_url != VOYAGE_URL and (is_named or model.name != _USUAL_FASTEMBED_MODEL)
    is_hub_name = "/" in model.name  # fastembed ran no other
    return EmbeddingModel(model.name, "fastembed" if is_hub_name and not may_be_served else "service")


def choose_build_model(settings: Settings, built: EmbeddingModel | None) -> EmbeddingModel | None:
    """Return the model that `cloneapp index` uses, given that of the existing index. Return None when all are off."""
    named = _get_named_model(settings)
    local = EmbeddingModel(settings.local_model, "local") if settings.local_model else None
    if built and built.name == named and not built.is_retired:
        return built
    if named and named == settings.local_model:
        return local
    if named and _has_service(settings, named):
        return EmbeddingModel(named, "service")
    if built:
        return local if built.is_retired and local else built  # a key alone is no choice to pay for a rebuild
    if _has_service(settings, settings.embeddings_model):
        return EmbeddingModel(settings.embeddings_model, "service")
    return local


def choose_search_model(settings: Settings, built: Sequence[EmbeddingModel]) -> EmbeddingModel | None:
    """Return the model that embeds questions, given the model of each locale's index.

    Locales differ only while a change of model is half done, and then the new model wins. With no index that can be
    searched, return the model that would build one.
    """
    searchable = [model for model in built if not model.is_retired]
    commonest = max(searchable or built, key=built.count, default=None)
    wanted = choose_build_model(settings, commonest)
    return wanted if wanted in searchable or not searchable else commonest


def make_embedder(settings: Settings, model: EmbeddingModel) -> Embedder:
    """Return the embedder that runs `model`. Raises ModelUnavailable when the site lacks what that takes."""
    if model.is_retired:
        raise ModelUnavailable("fastembed is no longer supported. Set local_model to build it again for free")
    if model.runtime == "local":
        if not settings.local_model:
            raise ModelUnavailable("local_model is empty, which turns it off")
        return LocalEmbedder(settings, model.name)
    if not _has_service(settings, model.name):
        raise ModelUnavailable(f"it needs {_name_missing_setting(model.name)}")
    return RemoteEmbedder(settings, model.name)


def explain_model_change(settings: Settings, model: EmbeddingModel) -> str:
    """Return a sentence for an owner whose settings ask for another model than `model`, or else an empty string."""
    named = _get_named_model(settings)
    if named and named != settings.local_model and not _has_service(settings, named):
        if model.runtime == "service" or (named == model.name and not model.is_retired):
            return ""
        return f"embeddings_model is {named}, which needs {_name_missing_setting(named)}. Set that, or remove the line."
    other = choose_build_model(settings, None)
    if named == model.name or not other or other.name == model.name:
        return ""
    return f'To move to {other.name}, set embeddings_model = "{other.name}" and run cloneapp index.'


def _get_named_model(settings: Settings) -> str:
    """Return `embeddings_model` if the owner has set it, or else an empty string."""
    return settings.embeddings_model if "embeddings_model" in settings.model_fields_set else ""


def _has_service(settings: Settings, name: str) -> bool:
    """Return whether the site is set up for a service that may run the model. Voyage runs only its own."""
    has_key = bool(settings.voyage_api_key.get_secret_value().strip())
    return settings.embeddings_url != VOYAGE_URL or (has_key and _is_voyage(name))


def _name_missing_setting(model_name: str) -> str:
    return "VOYAGE_API_KEY" if _is_voyage(model_name) else "embeddings_url"


def _is_voyage(name: str) -> bool:
    return name.startswith("voyage")
