"""What a tracker reads from outside itself."""
