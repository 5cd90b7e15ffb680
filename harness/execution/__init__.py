"""Jobs, workers, frame supply and timing."""
