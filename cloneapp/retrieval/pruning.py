"""SWEEP: cloneapp.retrieval.build"""

from cloneapp.retrieval.build import needs_pruning as needs_pruning
from cloneapp.retrieval.build import prune_index as prune_index
