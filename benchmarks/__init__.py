"""Speed and cost measurements. docs/measurements.md has the method and the figures."""
