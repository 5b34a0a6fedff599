"""SWEEP: cloneapp.markup"""

from cloneapp.markup import split_finished as split_finished
