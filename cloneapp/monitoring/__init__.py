"""The record of a question, traces and alerts."""
