"""Reads what earlier releases stored as if it were of today's format. Nothing on disk is rewritten for that."""

from typing import Any

FORMAT_VERSION = 2


def current_manifest(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 also has each set's annotations inside it, where `ResultSet` still looks."""
    rules = stored.get("rules")
    if stored["format"] == 1 and isinstance(rules, dict) and rules.get("overlap") == "vot2020":
        stored["rules"] = rules | {"overlap": "vot2023"}  # format 1's name for the rule of today's toolkit
    return stored | {"format": FORMAT_VERSION}
