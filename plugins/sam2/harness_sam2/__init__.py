"""SAM 2 as a tracker: as published, and on a small window around the target."""
