"""SWEEP: cloneapp.corpus.snapshot"""

from cloneapp.corpus.snapshot import fitting as fitting
from cloneapp.corpus.snapshot import title_line as title_line
from cloneapp.corpus.snapshot import topic_counts as topic_counts
