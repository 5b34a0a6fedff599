"""Turns a CV into a persona, for `cloneapp init`. The server never imports it."""
