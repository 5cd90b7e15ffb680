"""Regions drawn on frames: stored results, and a tracker on any video."""
