"""SWEEP: cloneapp.corpus.permalinks"""

from cloneapp.corpus.permalinks import published_url as published_url
