"""What the tests of import and export compare."""

import re

import harness


def scores(**arguments):
    """Without speeds, which some formats hold only roughly or not at all."""
    rows = harness.report(json=True, **arguments)
    return {
        (row["tracker"], row["protocol"], key): value and round(value, 7)
        for row in rows
        for key, value in row["metrics"].items()
        if not re.search("fps|efo|_ms|latency|decod", key)
    }
