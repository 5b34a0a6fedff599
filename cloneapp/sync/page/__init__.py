"""One published page: whether it is a post, what it says of itself, and its text as Markdown."""
