"""Turns a published site, a built folder or a feed into Markdown posts. Only the command line imports it."""
