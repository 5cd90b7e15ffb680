"""TraX, the protocol between the VOT toolkit and its trackers, from either side."""
