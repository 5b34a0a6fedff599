"""SWEEP: cloneapp.corpus.links"""

from cloneapp.corpus.links import BY_NAME as BY_NAME
from cloneapp.corpus.links import PostFinder as PostFinder
