"""Fetching and unpacking benchmarks."""
