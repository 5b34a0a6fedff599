"""Runs question sets through the real pipeline, and scores them."""
