"""Trajectories on disk: the workspace's store, and other toolkits' formats."""
