"""SWEEP: cloneapp.retrieval.health"""

from cloneapp.retrieval.health import pending_change as pending_change
