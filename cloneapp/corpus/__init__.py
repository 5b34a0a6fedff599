"""The owner's files, read into one immutable snapshot."""
