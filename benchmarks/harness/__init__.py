"""What the benchmarks share: worlds, timing and reports."""
