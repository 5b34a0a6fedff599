"""The local model as a site's embedder, from before its files arrive until it is loaded."""

import threading
from collections.abc import Callable, Sequence

from cloneapp.background import offload
from cloneapp.retrieval.embedders import USUAL_MIN_SIMILARITY, EmbeddingFailed, InputType, Meter
from cloneapp.retrieval.local import model_files
from cloneapp.retrieval.local.embedding_cache import EmbeddingCache
from cloneapp.retrieval.local.encoder import Encoder, UnusableModel
from cloneapp.retrieval.vector_file import Matrix, Runtime
from cloneapp.settings import Settings

_MIN_SIMILARITY = {model_files.DEFAULT_MODEL.rpartition("/")[2]: 0.6}


class LocalEmbedder:
    """Embeds on this machine, at no cost. It cannot until its files have been downloaded."""

    runtime: Runtime = "local"
    is_free = True
    batch_size = 16  # about a second's work

    def __init__(self, settings: Settings, model: str) -> None:
        self.model = model
        self.min_similarity = _find_min_similarity(model)
        self.fault = ""  # why the model can never run
        self._settings = settings
        self._encoder: Encoder | None = None
        self._embedding_cache: EmbeddingCache | None = None
        self._has_tried = False
        self._loading = threading.Lock()

    @property
    def embedding_cache(self) -> EmbeddingCache | None:
        """The vectors of short texts, or None while the model is not on this machine. The first use loads it."""
        if not self._has_tried:
            self.load()
        return self._embedding_cache

    def load(self) -> bool:
        """Load the model if its files are on this machine by now, and return whether it is ready."""
        with self._loading:
            if not self._encoder and not self.fault:
                offload(self._load)
            self._has_tried = True
        return self._encoder is not None

    def download(self, report: Callable[[int, int], None]) -> None:
        """Fetch and load the model. Raises DownloadFailed; an unusable model sets `fault`."""
        offload(lambda: self._download(report))
        self.load()

    def embed(self, texts: Sequence[str], input_type: InputType, meter: Meter | None) -> Matrix:
        """Return one unit vector for each text. Raises EmbeddingFailed while the model is not loaded."""
        embedding_cache, encoder = self.embedding_cache, self._encoder
        if not embedding_cache or not encoder:
            raise EmbeddingFailed(self.fault or f"the model {self.model} is not on this machine", status=404)
        if input_type == "query":
            return embedding_cache.embed(texts)
        return offload(lambda: encoder.encode([encoder.passage_prefix + text for text in texts]))

    def _load(self) -> None:
        try:
            if encoder := model_files.load_encoder(self.model, self._settings.site):
                self._encoder, self._embedding_cache = encoder, EmbeddingCache(encoder, self._settings.data / "cache")
                self.min_similarity = _find_min_similarity(self.model, encoder.saved_name)
        except UnusableModel as error:
            self._record_error(error)

    def _download(self, report: Callable[[int, int], None]) -> None:
        try:
            model_files.download(self.model, report)
        except UnusableModel as error:
            self._record_error(error)

    def _record_error(self, error: UnusableModel) -> None:
        self.fault = f"The local model {self.model} cannot be used: {error}. Check local_model and embeddings_model."


def _find_min_similarity(*names: str) -> float:
    """Return the threshold of the first known model among `names`, whatever owner or folder it is under."""
    last_parts = [name.rstrip("/").rpartition("/")[2] for name in names]
    return next((_MIN_SIMILARITY[part] for part in last_parts if part in _MIN_SIMILARITY), USUAL_MIN_SIMILARITY)
