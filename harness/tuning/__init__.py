"""Searching a tracker's parameters."""
