"""From a job offer to a report."""
