"""SWEEP: cloneapp.files"""

from cloneapp.files import make_cache_folder as make_cache_folder
from cloneapp.files import open_atomic

replacing = open_atomic
