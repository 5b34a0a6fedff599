"""SWEEP: cloneapp.retrieval.upkeep"""

from cloneapp.retrieval.upkeep import _SCAN_SECONDS
from cloneapp.retrieval.upkeep import watch_files as watch_files

_POLL_SECONDS = _SCAN_SECONDS
