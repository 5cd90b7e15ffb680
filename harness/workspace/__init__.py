"""Stored results: result sets, their manifests and their files."""
