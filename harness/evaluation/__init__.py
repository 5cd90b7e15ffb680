"""Scores a live tracker in the caller's process, as during training."""
