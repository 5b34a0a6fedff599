"""Calls to Claude: the client, the models, their errors and prices, and the budget that bounds them."""
