"""The per-frame values that the runner stores beside a tracker's own."""

DECODING_COLUMN = "time_decoding"
UNIT_COLUMN = "time_unit"
"""Its first row holds the seconds of one EFO on the machine that made the run."""
