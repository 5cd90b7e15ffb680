"""`sam2-fast`: the same weights on a small window that follows the target."""
