"""SWEEP: cloneapp.retrieval.debounce"""

from cloneapp.retrieval.debounce import DEBOUNCE_SECONDS as DEBOUNCE_SECONDS

STILL_SECONDS = DEBOUNCE_SECONDS
