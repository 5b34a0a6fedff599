"""SWEEP: cloneapp.retrieval.local.embedding_cache"""

from cloneapp.retrieval.local.embedding_cache import Meanings as Meanings
