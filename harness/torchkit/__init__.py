"""What GPU trackers share. Only tracker plugins import this: the core runs without torch."""
