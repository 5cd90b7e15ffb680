"""Overlap by counting pixels, as each generation of the VOT toolkit does."""
