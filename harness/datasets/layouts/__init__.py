"""A file for each arrangement of a dataset on disk."""
