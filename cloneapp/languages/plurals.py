"""Counts things in the English of the command line and the owner's pages."""


def format_count(number: int, noun: str) -> str:
    """Return the number with its regular noun, such as `1 post` or `2 posts`."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
