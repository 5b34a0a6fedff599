"""SWEEP: cloneapp.corpus.pages"""

from cloneapp.corpus.pages import post_at as post_at
