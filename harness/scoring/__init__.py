"""From stored trajectories to scores that may be compared."""
