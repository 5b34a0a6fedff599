"""Finds the local model's files: in a folder, in the Hugging Face cache, or on the hub."""

import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from cloneapp.retrieval.local.encoder import NEEDED_FILES, OPTIONAL_FILES, Encoder, UnusableModel, check_architecture

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
# Vectors on disk name their model, so the name must go on meaning the same weights.
_REVISIONS = {DEFAULT_MODEL: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"}
_UNKNOWN_NAME = "it is neither a folder nor a public model on the Hugging Face hub"
_LEAST_REPORTED_BYTES = 20_000_000  # only the weights are larger; the other files take no time
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class DownloadFailed(Exception):
    """The hub could not be reached, or the files could not be kept. Trying later may work."""


def load_encoder(name: str, site: Path) -> Encoder | None:
    """Return the model, or None when it has yet to be downloaded. Use no network. Raises UnusableModel."""
    folder = find(name, site)
    return _open_encoder(folder) if folder else None


def download(name: str, report: Callable[[int, int], None]) -> None:
    """Fetch a model into the Hugging Face cache, reporting the bytes done and the bytes in all."""
    import httpx2
    from huggingface_hub import errors, hf_hub_download
    from huggingface_hub.utils import tqdm

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs each retry, and the caller says one line

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float = 1) -> None:
            self.n += int(n)
            if self.total and self.total > _LEAST_REPORTED_BYTES:
                report(self.n, self.total)

    # One file at a time: `snapshot_download` reports no single count of bytes, and starts threads of its own.
    def fetch(file: str) -> Path | None:
        try:
            return Path(hf_hub_download(name, file, revision=_REVISIONS.get(name), tqdm_class=Reporter))
        except errors.RemoteEntryNotFoundError:
            return None
        except errors.LocalEntryNotFoundError as error:
            # A mirror's bare 404 arrives as the cause of this error.
            if isinstance(error.__cause__, errors.HfHubHTTPError) and error.__cause__.response.status_code == 404:
                return None
            raise

    try:
        if not (config := fetch("config.json")):
            raise UnusableModel(_UNKNOWN_NAME)
        for file in OPTIONAL_FILES:
            fetch(file)
        check_architecture(config.parent)  # before the large files
        for file in NEEDED_FILES:  # these come last, since they are the sign of a whole download
            if not fetch(file):
                raise UnusableModel(f"the hub has no {file} for it")
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise UnusableModel(_UNKNOWN_NAME) from None
    except errors.HfHubHTTPError as error:
        raise DownloadFailed(f"the Hugging Face hub answered {error.response.status_code}") from None
    except (errors.LocalEntryNotFoundError, httpx2.HTTPError):
        raise DownloadFailed("the Hugging Face hub cannot be reached") from None
    except OSError as error:
        raise DownloadFailed(f"{error}; HF_HOME sets where it is kept") from None


def find(name: str, site: Path) -> Path | None:
    """Return the model's folder, or None when it has yet to be downloaded. Raises UnusableModel."""
    folder = site / Path(name).expanduser()
    if folder.is_dir():
        if missing := [file for file in NEEDED_FILES if not (folder / file).is_file()]:
            raise UnusableModel(f"{folder} has no {' and no '.join(missing)}")
        return folder
    if not _HUB_NAME.fullmatch(name):
        raise UnusableModel(f"{folder} is not a folder, and a Hugging Face name is written owner/model")
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(name, file, revision=_REVISIONS.get(name)) for file in NEEDED_FILES]
    return Path(found[0]).parent if all(isinstance(path, str) for path in found) else None


@cache
def _open_encoder(folder: Path) -> Encoder:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    try:
        encoder = Encoder(folder, Path(HF_ASSETS_CACHE) / "cloneapp")
        encoder.encode(["A missing or misshapen layer shows here, and not at a visitor's question."])
    except UnusableModel:
        raise
    except Exception as error:  # tokenizers raises a bare Exception
        raise UnusableModel(f"the files in {folder} cannot be read: {error}") from None
    return encoder
