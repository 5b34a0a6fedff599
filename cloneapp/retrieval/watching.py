"""SWEEP: cloneapp.retrieval.upkeep"""

from cloneapp.retrieval.upkeep import watch_files as watch_files
