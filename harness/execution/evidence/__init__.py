"""What a tracker depends on, and whether stored results are still its own."""
