"""What the clone remembers: limits, spend, questions, leads and alerts."""
