"""Interface strings, example questions, and telling a text's language."""
