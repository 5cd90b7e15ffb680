"""Which frame comes next, and when to restart."""
