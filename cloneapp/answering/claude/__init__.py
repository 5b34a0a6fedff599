"""The prompt, and the writer that words answers with Claude."""
