"""Sequences, benchmarks, and one loader for each layout on disk."""
