"""Trackers that were written for other toolkits."""
