"""Gives each run a whole tracker as construction left it."""
