"""Markdown to safe HTML, whole and streamed."""
