"""SWEEP: cloneapp.corpus.headers"""

from cloneapp.corpus.headers import MARKDOWN as MARKDOWN
