"""The owner's studio: what they see and change from a browser."""
