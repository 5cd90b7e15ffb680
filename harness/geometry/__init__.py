"""Boxes, rotated boxes, conversions and overlap."""
