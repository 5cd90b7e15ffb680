"""Simple trackers to compare against."""
