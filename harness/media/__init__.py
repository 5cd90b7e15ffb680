"""Frames from image folders and videos, and writing video."""
