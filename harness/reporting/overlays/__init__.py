"""Regions drawn on frames, for the report and for videos."""
