"""SWEEP: cloneapp.corpus.folders"""

from cloneapp.corpus.folders import record_opt_in as record_opt_in
