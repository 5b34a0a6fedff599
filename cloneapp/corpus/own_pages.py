"""SWEEP: cloneapp.corpus.pages"""

from cloneapp.corpus.pages import among_pages_of as among_pages_of
from cloneapp.corpus.pages import document_at as document_at
from cloneapp.corpus.pages import own_path as own_path
from cloneapp.corpus.pages import translations_of as translations_of
