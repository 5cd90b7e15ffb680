"""The trackers on a GPU, in a folder that a machine with no network can run."""
