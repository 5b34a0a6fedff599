"""The question, read once: locally, and by the router."""
