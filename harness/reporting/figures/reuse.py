"""Keeps a report from drawing again what the last one drew."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from harness import files
from harness.digests import text_digest
from harness.reporting.figures.chart import Chart

RECORD = ".drawn.json"
Drawn = dict[str, bytes]
"""A figure's files, by suffix."""


def fingerprints(charts: dict[str, Chart]) -> dict[str, str]:
    """Of all that decides a figure: its data, its look, and the code that draws it."""
    code = [metadata.version("matplotlib"), *map(files.digest, sorted(Path(__file__).parent.glob("*.py")))]
    return {
        stem: text_digest(json.dumps([code, asdict(chart)], default=lambda array: array.tolist()))
        for stem, chart in charts.items()
    }


def record(prints: dict[str, str], drawn: dict[str, Drawn]) -> bytes:
    return json.dumps({stem: [prints[stem], _digests(own)] for stem, own in drawn.items()}, sort_keys=True).encode()


def already_drawn(root: Path, prints: dict[str, str]) -> dict[str, Drawn]:
    """The figures in `root` that have these fingerprints, and whose files nobody has changed."""
    found = {}
    with suppress(OSError, ValueError, TypeError, AttributeError):
        for stem, (fingerprint, digests) in json.loads((root / RECORD).read_bytes()).items():
            if prints.get(stem) == fingerprint:
                with suppress(OSError):
                    if (
                        _digests(own := {suffix: (root / f"{stem}.{suffix}").read_bytes() for suffix in digests})
                        == digests
                    ):
                        found[stem] = own
    return found


def _digests(drawn: Drawn) -> dict[str, str]:
    return {suffix: hashlib.sha256(content).hexdigest() for suffix, content in drawn.items()}
