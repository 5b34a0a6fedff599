"""Finds the passages that bear on a question, by keywords and by meaning."""
