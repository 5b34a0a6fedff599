"""SWEEP: cloneapp.retrieval.debounce"""

from cloneapp.retrieval.debounce import STILL_SECONDS as STILL_SECONDS
from cloneapp.retrieval.debounce import read_when_still as read_when_still
