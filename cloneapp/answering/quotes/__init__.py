"""The writer that needs no key."""
