"""Decides a site's one embedding model. An index keeps its model until `embeddings_model` names another."""

from cloneapp.retrieval.embedders import Embedder, RemoteEmbedder
from cloneapp.retrieval.local import onnx
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.retrieval.vector_file import EmbeddingModel
from cloneapp.settings import VOYAGE_URL, Settings


class ModelUnavailable(Exception):
    """This site cannot run the model. The message says what it needs."""


def with_runtime(settings: Settings, model: EmbeddingModel) -> EmbeddingModel:
    """`model` with a runtime. For an index that records none, it is told from the name and the settings."""
    if model.runtime:
        return model
    is_named = _model_named_by_owner(settings) == model.name
    could_be_served = settings.embeddings_url != VOYAGE_URL and (is_named or model.name != onnx.USUAL_MODEL)
    return EmbeddingModel(model.name, "service" if _is_voyage(model.name) or could_be_served else "fastembed")


def model_to_build_with(settings: Settings, built: EmbeddingModel | None) -> EmbeddingModel | None:
    """The model that `cloneapp index` uses, given that of the existing index. None when all are off."""
    named = _model_named_by_owner(settings)
    if not named or (built and built.name == named):
        return built or _for_a_new_index(settings)
    if named == settings.local_model:
        return EmbeddingModel(named, "local")
    if _has_service(settings):
        return EmbeddingModel(named, "service")
    if _is_voyage(named):  # and no key
        return built or _for_a_new_index(settings)
    return EmbeddingModel(named, "fastembed" if onnx.is_installed() else "local")


def make_embedder(settings: Settings, model: EmbeddingModel) -> Embedder:
    """The embedder that runs `model`. Raises ModelUnavailable when the site lacks what that takes."""
    if model.runtime == "local":
        if not settings.local_model:
            raise ModelUnavailable("local_model is empty, which turns it off")
        return LocalEmbedder(settings, model.name)
    if model.runtime == "fastembed":
        if not onnx.is_installed():
            raise ModelUnavailable("it needs cloneapp[local], or the embeddings_url that served it")
        return onnx.OnnxEmbedder(model.name)
    if not _has_service(settings):
        raise ModelUnavailable(f"it needs {'VOYAGE_API_KEY' if _is_voyage(model.name) else 'embeddings_url'}")
    return RemoteEmbedder(settings, model.name)


def how_to_change(settings: Settings, model: EmbeddingModel) -> str:
    """A sentence for an owner whose settings would give a new index another model than `model`; else empty."""
    named = _model_named_by_owner(settings)
    if _is_voyage(named) and not _has_service(settings) and model.runtime != "service":
        return f"embeddings_model is {named}, which needs VOYAGE_API_KEY."
    other = model_to_build_with(settings, None)
    if named == model.name or not other or other.name == model.name:
        return ""
    return f'To move to {other.name}, set embeddings_model = "{other.name}" and run cloneapp index.'


def _for_a_new_index(settings: Settings) -> EmbeddingModel | None:
    if _has_service(settings):
        return EmbeddingModel(settings.embeddings_model, "service")
    return EmbeddingModel(settings.local_model, "local") if settings.local_model else None


def _model_named_by_owner(settings: Settings) -> str:
    """`embeddings_model` if the owner has set it; else empty."""
    return settings.embeddings_model if "embeddings_model" in settings.model_fields_set else ""


def _has_service(settings: Settings) -> bool:
    return bool(settings.voyage_api_key.get_secret_value().strip()) or settings.embeddings_url != VOYAGE_URL


def _is_voyage(name: str) -> bool:
    return name.startswith("voyage")
