"""Speed and cost measurements. docs/performance.md has the method and the figures."""
