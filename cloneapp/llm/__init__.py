"""Requests to a language model, and the client that sends them."""
