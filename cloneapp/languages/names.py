"""SWEEP: cloneapp.languages.identify"""

from cloneapp.languages.identify import own_name as own_name
