"""From a question to a reviewed answer, as a stream of events."""
