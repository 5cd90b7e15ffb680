"""The processes that a tracker runs in."""
