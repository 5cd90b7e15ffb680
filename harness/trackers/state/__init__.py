"""What a tracker holds in memory, and ways to copy it."""
