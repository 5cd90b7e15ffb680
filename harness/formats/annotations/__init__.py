"""The files that annotation tools write, with a reader for each."""
